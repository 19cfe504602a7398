//! Several mutants' edits at once.

use std::collections::{BTreeMap, HashMap};

use super::Mutant;
use super::equivalent_edits::{Change, changed};

/// The mutants of each file.
pub fn by_file<'a>(mutants: &[&'a Mutant]) -> BTreeMap<&'a str, Vec<&'a Mutant>> {
    grouped(mutants, |mutant| mutant)
}

/// Items that each belong to a mutant, by that mutant's file.
pub fn grouped<'a, T: Copy>(items: &[T], mutant: fn(T) -> &'a Mutant) -> BTreeMap<&'a str, Vec<T>> {
    let mut files: BTreeMap<&str, Vec<T>> = BTreeMap::new();
    for item in items {
        files
            .entry(&mutant(*item).source.path)
            .or_default()
            .push(*item);
    }
    files
}

/// Splits mutants into groups in which no two share a line, so that a group's edits cannot overlap.
pub fn rounds<'a>(mutants: &[&'a Mutant]) -> Vec<Vec<&'a Mutant>> {
    let mut rounds: Vec<Vec<&Mutant>> = Vec::new();
    let mut taken: HashMap<(&str, usize), usize> = HashMap::new();
    for mutant in mutants {
        let round = *taken
            .entry((&mutant.source.path, mutant.line()))
            .and_modify(|round| *round += 1)
            .or_default();
        rounds.resize_with(rounds.len().max(round + 1), Vec::new);
        rounds[round].push(mutant);
    }
    rounds
}

/// Splits mutants into as few groups as it can, in which no two edits touch and neighbours seldom meet.
pub fn apart<'a>(mutants: &[&'a Mutant]) -> Vec<Vec<&'a Mutant>> {
    let fewest = dealt(mutants, 0).len();
    dealt(mutants, fewest)
}

/// Deals mutants to `least` groups in turn, in the order of the code. A mutant passes over a group with an edit that
/// it touches, and opens a new one if it must.
pub fn dealt<'a>(mutants: &[&'a Mutant], least: usize) -> Vec<Vec<&'a Mutant>> {
    let mut sorted = mutants.to_vec();
    sorted.sort_by_key(|mutant| (&mutant.source.path, mutant.site().range.start));
    let (mut groups, mut turn) = (vec![Vec::<&Mutant>::new(); least], 0);
    for mutant in sorted {
        let is_clear = |last: &&Mutant| {
            last.source.path != mutant.source.path
                || last.site().range.end < mutant.site().range.start
        };
        let free = (turn..groups.len())
            .chain(0..turn)
            .find(|at| groups[*at].last().is_none_or(is_clear));
        let group = free.unwrap_or(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(mutant);
        turn = group + 1;
    }
    groups
}

/// Each file of one round, with all of its edits.
pub fn applied_together(round: &[&Mutant]) -> Vec<(String, Vec<u8>)> {
    let change = |mutant: &Mutant| {
        (
            mutant.site().range.clone(),
            mutant.site().replacement.clone(),
        )
    };
    changed_together(&Vec::from_iter(
        round.iter().map(|mutant| (*mutant, change(mutant))),
    ))
}

/// The file of each mutant, with all of the changes to it.
pub fn changed_together(changes: &[(&Mutant, Change)]) -> Vec<(String, Vec<u8>)> {
    let files = grouped(&Vec::from_iter(changes), |(mutant, _)| mutant).into_iter();
    let edited = |all: Vec<&(&Mutant, Change)>| {
        changed(
            &all[0].0.source.bytes,
            all.iter().map(|(_, change)| change.clone()).collect(),
        )
    };
    files
        .map(|(path, all)| (path.to_owned(), edited(all)))
        .collect()
}
