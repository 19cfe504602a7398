//! GitLab's jobs, with what they take from `extends`, `<<` and `!reference`.

use crate::config::outline::Node;
use crate::config::yaml::Document;
use crate::drill::Location;

/// GitLab's own limit on `extends`.
const DEEPEST: usize = 11;
/// Jobs that extend several others multiply, so a search looks at only so many.
const MAX_VISITS: usize = 200;
const KEYWORDS: [&str; 11] = [
    "default",
    "include",
    "stages",
    "variables",
    "workflow",
    "image",
    "services",
    "cache",
    "before_script",
    "after_script",
    "spec",
];

/// The main file, and then those that it includes.
pub struct Jobs(pub Vec<Document>);

/// A value, and where it is written.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub node: &'a Node,
    document: &'a Document,
    line: usize,
}

impl<'a> Found<'a> {
    pub fn location(&self) -> Location {
        self.document.location(self.line)
    }

    pub fn text(&self) -> Option<&'a str> {
        self.node.text()
    }

    /// A list's items, or the value alone.
    fn items(self) -> Vec<Self> {
        let item = |node: &'a Node| Self {
            node,
            line: node.line,
            ..self
        };
        if self.node.items().is_empty() {
            vec![self]
        } else {
            self.node.items().iter().map(|node| item(node)).collect()
        }
    }

    /// A map's value, also from the maps that `<<` merges into it.
    pub fn get(self, key: &str) -> Option<Self> {
        let own = |key| {
            self.node
                .get(key)
                .map(|(line, node)| Self { node, line, ..self })
        };
        own(key).or_else(|| {
            own("<<")?
                .items()
                .into_iter()
                .find_map(|merged| merged.get(key))
        })
    }
}

impl Jobs {
    pub fn top(&self, name: &str) -> impl Iterator<Item = Found<'_>> {
        self.0.iter().filter_map(move |document| {
            Found {
                node: &document.root,
                document,
                line: 1,
            }
            .get(name)
        })
    }

    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (name, ..) in self.0.iter().flat_map(|document| document.root.entries()) {
            names.extend(
                (!name.starts_with('.') && !KEYWORDS.contains(&name) && !names.contains(&name))
                    .then_some(name),
            );
        }
        names
    }

    /// The job's maps, the one that prevails first. `None` stands for one that it extends and that is elsewhere.
    pub fn layers(&self, job: &str) -> Vec<Option<Found<'_>>> {
        let (mut layers, mut pending) = (Vec::new(), vec![(job.to_owned(), 0)]);
        while let Some((name, depth)) = pending.pop().filter(|_| layers.len() < MAX_VISITS) {
            let own: Vec<Found> = self.top(&name).collect();
            let parents = own
                .iter()
                .find_map(|it| it.get("extends"))
                .map(Found::items)
                .unwrap_or_default();
            pending.extend(
                parents
                    .iter()
                    .filter(|_| depth < DEEPEST)
                    .filter_map(|it| Some((it.text()?.to_owned(), depth + 1))),
            );
            layers.extend(
                own.iter()
                    .copied()
                    .map(Some)
                    .chain(own.is_empty().then_some(None)),
            );
        }
        layers
    }

    pub fn key(&self, job: &str, key: &str) -> Option<Found<'_>> {
        self.layers(job)
            .into_iter()
            .find_map(|layer| layer?.get(key))
            .filter(|found| !found.node.is_null())
    }

    /// The items of a list at any depth. `None` if one refers to something that is not here.
    pub fn flat<'a>(&'a self, list: Found<'a>) -> Option<Vec<Found<'a>>> {
        let (mut flat, mut pending) = (Vec::new(), vec![list]);
        for _ in 0..MAX_VISITS * 10 {
            let Some(found) = pending.pop() else {
                return Some(flat);
            };
            if found.node.tag.is_some() {
                let path: Vec<&str> = found
                    .node
                    .items()
                    .iter()
                    .filter_map(|key| key.text())
                    .collect();
                let first = self.key(path.first()?, path.get(1)?)?;
                pending.push(
                    path[2..]
                        .iter()
                        .try_fold(first, |found, key| found.get(key))?,
                );
            } else if found.node.items().is_empty() {
                flat.push(found);
            } else {
                pending.extend(found.items().into_iter().rev());
            }
        }
        None
    }

    pub fn texts<'a>(&'a self, list: Found<'a>) -> Option<Vec<&'a str>> {
        Some(self.flat(list)?.iter().filter_map(Found::text).collect())
    }

    /// The job's variables, and then the pipeline's.
    pub fn variables(&self, job: &str) -> Vec<(&str, &str)> {
        let own = self
            .layers(job)
            .into_iter()
            .filter_map(|layer| layer?.get("variables"));
        let entries = own
            .chain(self.top("variables"))
            .flat_map(|variables| variables.node.entries());
        entries
            .filter_map(|(name, _, value)| {
                Some((name, value.text().or_else(|| value.get("value")?.1.text())?))
            })
            .collect()
    }
}
