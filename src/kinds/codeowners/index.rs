//! Finding the few globs, of thousands, that may match a path.

use std::collections::BTreeSet;

use foldhash::HashMap;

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
    filed: HashMap<Key, Filed>,
    unfiled: Vec<usize>,
}

#[derive(Debug, Default)]
struct Filed {
    by_text: HashMap<String, Vec<usize>>,
    /// Only parts of a name that are this long need to be looked up.
    lengths: BTreeSet<usize>,
}

fn keys(glob: &str) -> Vec<(Key, &str)> {
    if glob.contains(['{', '[', '\\']) {
        return Vec::new();
    }
    let start = pattern!(r"^[^*?]+(/|$)")
        .find(glob)
        .map(|start| (Key::Start, start.as_str().trim_end_matches('/')));
    let parts =
        glob.split('/').flat_map(
            |name| match (name.find(['*', '?']), name.rfind(['*', '?'])) {
                (Some(first), Some(last)) => vec![
                    (Key::NameStart, &name[..first]),
                    (Key::NameEnd, &name[last + 1..]),
                ],
                _ => vec![(Key::Name, name)],
            },
        );
    let is_odd = glob.split('/').any(|name| ["", ".", ".."].contains(&name));
    start
        .into_iter()
        .chain(parts)
        .filter(|(_, text)| !text.is_empty() && !is_odd)
        .collect()
}

impl Index {
    /// `None` is for a line that matches nothing.
    pub fn of<'a>(globs: impl Iterator<Item = Option<&'a str>>) -> Self {
        let keys: Vec<_> = globs
            .enumerate()
            .filter_map(|(at, glob)| Some((at, keys(glob?))))
            .collect();
        let mut counts: HashMap<(Key, &str), usize> = HashMap::default();
        keys.iter()
            .flat_map(|(_, keys)| keys)
            .for_each(|key| *counts.entry(*key).or_default() += 1);
        let mut index = Self::default();
        for (at, keys) in keys {
            match keys.into_iter().min_by_key(|key| counts[key]) {
                Some((key, text)) => {
                    let filed = index.filed.entry(key).or_default();
                    filed.lengths.insert(text.len());
                    filed.by_text.entry(text.to_owned()).or_default().push(at);
                }
                None => index.unfiled.push(at),
            }
        }
        index
    }

    /// In ascending order.
    pub fn candidates(&self, path: &str) -> Vec<usize> {
        let mut found = self.unfiled.clone();
        let mut start = 0;
        for end in path
            .bytes()
            .enumerate()
            .filter(|(_, byte)| *byte == b'/')
            .map(|(at, _)| at)
            .chain([path.len()])
        {
            let name = &path[std::mem::replace(&mut start, end + 1)..end];
            for (key, Filed { by_text, lengths }) in &self.filed {
                let mut look = |text: &str| found.extend(by_text.get(text).into_iter().flatten());
                let lengths = lengths.iter().take_while(|length| **length <= name.len());
                match key {
                    Key::Start => look(&path[..end]),
                    Key::Name => look(name),
                    Key::NameStart => lengths
                        .filter_map(|length| name.get(..*length))
                        .for_each(look),
                    Key::NameEnd => lengths
                        .filter_map(|length| name.get(name.len() - length..))
                        .for_each(look),
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
