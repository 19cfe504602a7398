//! Groups mutants whose edits can be made at the same time, and makes those edits.

use std::collections::{BTreeMap, HashMap};

use super::Mutant;
use super::splice::{Change, apply_changes};

/// Groups mutants by the path of their file.
pub fn by_file<'a>(mutants: &[&'a Mutant]) -> BTreeMap<&'a str, Vec<&'a Mutant>> {
    items_by_file(mutants, |mutant| mutant)
}

/// Groups items that each belong to a mutant by the path of that mutant's file.
pub fn items_by_file<'a, T: Copy>(
    items: &[T],
    mutant_of: fn(T) -> &'a Mutant,
) -> BTreeMap<&'a str, Vec<T>> {
    let mut files: BTreeMap<&str, Vec<T>> = BTreeMap::new();
    for &item in items {
        let path = &mutant_of(item).source.path;
        files.entry(path).or_default().push(item);
    }
    files
}

/// Splits mutants into groups in which no two share a line, so that a group's edits cannot overlap.
pub fn rounds<'a>(mutants: &[&'a Mutant]) -> Vec<Vec<&'a Mutant>> {
    let mut rounds: Vec<Vec<&Mutant>> = Vec::new();
    let mut next_round_by_line: HashMap<(&str, usize), usize> = HashMap::new();
    for &mutant in mutants {
        let round = next_round_by_line
            .entry((&mutant.source.path, mutant.line()))
            .or_default();
        if *round == rounds.len() {
            rounds.push(Vec::new());
        }
        rounds[*round].push(mutant);
        *round += 1;
    }
    rounds
}

/// Splits mutants into as few groups as it can, in which no two edits touch.
///
/// Neighbours seldom share a group, because one's bug could make up for the other's.
pub fn disjoint_groups<'a>(mutants: &[&'a Mutant]) -> Vec<Vec<&'a Mutant>> {
    // The first deal only finds how many groups are needed. The second uses them all from the start.
    let groups_needed = deal_into_groups(mutants, 0).len();
    deal_into_groups(mutants, groups_needed)
}

/// Deals mutants to `min_groups` groups in turn, like cards, in the order of the code.
///
/// A mutant passes over any group with an edit that it touches, and opens a new one if it must.
pub fn deal_into_groups<'a>(mutants: &[&'a Mutant], min_groups: usize) -> Vec<Vec<&'a Mutant>> {
    let mut sorted = mutants.to_vec();
    sorted.sort_by_key(|mutant| (&mutant.source.path, mutant.site().range.start));

    let mut groups: Vec<Vec<&Mutant>> = vec![Vec::new(); min_groups];
    let mut turn = 0;
    for mutant in sorted {
        let index = (turn..groups.len())
            .chain(0..turn)
            .find(|index| can_follow(&groups[*index], mutant))
            .unwrap_or(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(mutant);
        turn = index + 1;
    }
    groups
}

/// Whether a mutant's edit is clear of the last edit of a group, which is in the order of the code.
fn can_follow(group: &[&Mutant], mutant: &Mutant) -> bool {
    group.last().is_none_or(|last| {
        last.source.path != mutant.source.path || last.site().range.end < mutant.site().range.start
    })
}

/// Returns the path and the new content of each file of these mutants, with all of their edits
/// made.
pub fn applied_together(round: &[&Mutant]) -> Vec<(String, Vec<u8>)> {
    let changes: Vec<(&Mutant, Change)> = round
        .iter()
        .map(|&mutant| (mutant, mutant.change()))
        .collect();
    changed_together(&changes)
}

/// Returns the path and the new content of each mutant's file, with all of the given changes made.
///
/// A mutant only says which file its change is for. Its own edit is not made.
pub fn changed_together(changes: &[(&Mutant, Change)]) -> Vec<(String, Vec<u8>)> {
    let mut files: BTreeMap<&str, (&[u8], Vec<Change>)> = BTreeMap::new();
    for (mutant, change) in changes {
        let source = &mutant.source;
        let (_, file_changes) = files
            .entry(&source.path)
            .or_insert((&source.bytes, Vec::new()));
        file_changes.push(change.clone());
    }
    files
        .into_iter()
        .map(|(path, (bytes, changes))| (path.to_owned(), apply_changes(bytes, changes)))
        .collect()
}
