//! Finding the few globs, of thousands, that may match a path.

use std::collections::HashMap;

use crate::text::pattern;

/// What a path must have for a glob to match it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// Whole folders that it starts with.
    Start,
    Name,
    NameStart,
    NameEnd,
}

/// Each glob is filed under the one of its keys that the fewest others have.
#[derive(Debug, Default)]
pub struct Index {
    filed: HashMap<Key, HashMap<String, Vec<usize>>>,
    unfiled: Vec<usize>,
}

fn keys(glob: &str) -> Vec<(Key, &str)> {
    if glob.contains(['{', '[', '\\']) {
        return Vec::new();
    }
    let start = pattern!(r"^[^*?]+(/|$)").find(glob).map(|start| (Key::Start, start.as_str().trim_end_matches('/')));
    let parts = glob.split('/').flat_map(|name| match (name.find(['*', '?']), name.rfind(['*', '?'])) {
        (Some(first), Some(last)) => vec![(Key::NameStart, &name[..first]), (Key::NameEnd, &name[last + 1..])],
        _ => vec![(Key::Name, name)],
    });
    let is_odd = glob.split('/').any(|name| ["", ".", ".."].contains(&name));
    start.into_iter().chain(parts).filter(|(_, text)| !text.is_empty() && !is_odd).collect()
}

impl Index {
    /// `None` is for a line that matches nothing.
    pub fn of<'a>(globs: impl Iterator<Item = Option<&'a str>>) -> Self {
        let keys: Vec<_> = globs.enumerate().filter_map(|(at, glob)| Some((at, keys(glob?)))).collect();
        let mut counts: HashMap<(Key, &str), usize> = HashMap::new();
        keys.iter().flat_map(|(_, keys)| keys).for_each(|key| *counts.entry(*key).or_default() += 1);
        let mut index = Self::default();
        for (at, keys) in keys {
            match keys.into_iter().min_by_key(|key| counts[key]) {
                Some((key, text)) => index.filed.entry(key).or_default().entry(text.to_owned()).or_default().push(at),
                None => index.unfiled.push(at),
            }
        }
        index
    }

    /// In ascending order.
    pub fn candidates(&self, path: &str) -> Vec<usize> {
        let mut found = self.unfiled.clone();
        for (key, filed) in &self.filed {
            let mut look = |text: &str| found.extend(filed.get(text).into_iter().flatten());
            let cuts = |name: &'_ str| Vec::from_iter(name.char_indices().map(|(at, _)| at).chain([name.len()]));
            match key {
                Key::Start => path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]).for_each(look),
                Key::Name => path.split('/').for_each(look),
                Key::NameStart => {
                    path.split('/').for_each(|name| cuts(name).into_iter().for_each(|at| look(&name[..at])))
                }
                Key::NameEnd => {
                    path.split('/').for_each(|name| cuts(name).into_iter().for_each(|at| look(&name[at..])))
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
