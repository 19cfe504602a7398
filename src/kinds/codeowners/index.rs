//! Finds the few globs, of thousands, that may match a path, so that not every line has to be tried on every file.
//!
//! A glob's literal parts are clues: `/src/**/*.sql` can match only a path that starts with the folder `src`, and that has
//! a name which ends in `.sql`. Each glob is filed under its rarest clue, and a path is looked up by all the clues that it
//! shows.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::text::pattern;

const WILDCARDS: [char; 2] = ['*', '?'];

/// Where in a path the text of a clue has to be. A *name* is that of a file or of a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Position {
    /// The path starts with it, in whole names.
    PathStart,
    WholeName,
    NameStart,
    NameEnd,
}

/// Something that a path must have for a glob to match it.
type Clue<'a> = (Position, &'a str);

/// An index of globs, each of which is known by its number in the list that it was built from.
#[derive(Debug, Default)]
pub struct Index {
    tables: HashMap<Position, Table>,
    /// The globs that give no clue, and so may match any path.
    without_clue: Vec<usize>,
}

/// The globs whose clues have one position.
#[derive(Debug, Default)]
struct Table {
    globs_by_text: HashMap<String, Vec<usize>>,
    /// The lengths of those texts. Only starts and ends of a name that are this long need to be looked up.
    lengths: BTreeSet<usize>,
}

impl Index {
    /// Builds the index. `None` stands for an entry that matches nothing, and keeps the numbers of the others right.
    pub fn new<'a>(globs: impl Iterator<Item = Option<&'a str>>) -> Self {
        let clues_by_glob: Vec<(usize, Vec<Clue>)> = globs
            .enumerate()
            .filter_map(|(number, glob)| Some((number, clues(glob?))))
            .collect();

        let mut counts: HashMap<Clue, usize> = HashMap::default();
        for clue in clues_by_glob.iter().flat_map(|(_, clues)| clues) {
            *counts.entry(*clue).or_default() += 1;
        }

        let mut index = Self::default();
        for (number, clues) in clues_by_glob {
            let Some((position, text)) = clues.into_iter().min_by_key(|clue| counts[clue]) else {
                index.without_clue.push(number);
                continue;
            };
            let table = index.tables.entry(position).or_default();
            table.lengths.insert(text.len());
            table
                .globs_by_text
                .entry(text.to_owned())
                .or_default()
                .push(number);
        }
        index
    }

    /// Returns the numbers of the globs that may match the path, in ascending order.
    pub fn candidates(&self, path: &str) -> Vec<usize> {
        let mut candidates = self.without_clue.clone();
        let mut name_start = 0;
        for name in path.split('/') {
            let name_end = name_start + name.len();
            name_start = name_end + 1;

            for (position, table) in &self.tables {
                match position {
                    Position::PathStart => candidates.extend(table.get(&path[..name_end])),
                    Position::WholeName => candidates.extend(table.get(name)),
                    Position::NameStart => {
                        let starts = table
                            .lengths_within(name)
                            .filter_map(|length| name.get(..length));
                        candidates.extend(starts.flat_map(|start| table.get(start)));
                    }
                    Position::NameEnd => {
                        let ends = table
                            .lengths_within(name)
                            .filter_map(|length| name.get(name.len() - length..));
                        candidates.extend(ends.flat_map(|end| table.get(end)));
                    }
                }
            }
        }
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }
}

impl Table {
    /// Returns the numbers of the globs that are filed under this text.
    fn get(&self, text: &str) -> &[usize] {
        self.globs_by_text
            .get(text)
            .map(Vec::as_slice)
            .unwrap_or_default()
    }

    /// Returns the lengths of the texts that are no longer than the name.
    fn lengths_within(&self, name: &str) -> impl Iterator<Item = usize> {
        self.lengths
            .iter()
            .copied()
            .take_while(|length| *length <= name.len())
    }
}

/// Returns the clues that a glob gives. It gives none if its text cannot be taken literally, because it has braces, a
/// class, an escape, or a name that is empty, `.` or `..`.
fn clues(glob: &str) -> Vec<Clue<'_>> {
    let mut clues = Vec::new();
    if glob.contains(['{', '[', '\\'])
        || glob.split('/').any(|name| ["", ".", ".."].contains(&name))
    {
        return clues;
    }

    // Matches the names before the first one with a wildcard: `src/db/` in `src/db/*.sql`.
    if let Some(start) = pattern!(r"^[^*?]+(/|$)").find(glob) {
        clues.push((Position::PathStart, start.as_str().trim_end_matches('/')));
    }
    for name in glob.split('/') {
        if let (Some(first), Some(last)) = (name.find(WILDCARDS), name.rfind(WILDCARDS)) {
            clues.push((Position::NameStart, &name[..first]));
            clues.push((Position::NameEnd, &name[last + 1..]));
        } else {
            clues.push((Position::WholeName, name));
        }
    }
    clues.retain(|(_, text)| !text.is_empty());
    clues
}
