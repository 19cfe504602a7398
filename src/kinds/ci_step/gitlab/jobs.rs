//! Looks up the keys of GitLab jobs, through the ways in which a job can take them from elsewhere: included files,
//! `extends`, YAML's merge key `<<`, and `!reference` tags.

use itertools::Itertools;

use crate::config::outline::Node;
use crate::config::yaml::Document;
use crate::drill::Location;

/// GitLab's limit on the levels of `extends`.
const MAX_EXTENDS_DEPTH: usize = 11;
/// How many definitions of one job are looked at. Jobs that each extend several others multiply.
const MAX_DEFINITIONS: usize = 200;
/// How many nodes are visited to flatten one list. References may form a circle.
const MAX_FLATTEN_VISITS: usize = 2000;

/// The top-level keys that GitLab reserves. Any other key is a job.
const RESERVED_KEYS: [&str; 11] = [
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

/// The keys of a job that our model knows. Any other could change what a failure does.
const JOB_KEYS: &str = "after_script allow_failure artifacts before_script cache coverage dast_configuration \
    dependencies environment except extends hooks id_tokens identity image inherit inputs interruptible \
    manual_confirmation needs only pages parallel release resource_group retry rules run script secrets \
    services stage start_in tags timeout trigger variables when <<";

/// The jobs of a pipeline.
pub struct Jobs {
    /// The main file, and then those that it includes. Where they disagree, the first wins.
    documents: Vec<Document>,
}

/// A YAML value, and where it is written.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    node: &'a Node,
    document: &'a Document,
    line: usize,
}

/// The maps from which a job gets its keys.
struct Definitions<'a> {
    /// The job's own maps and those of the jobs that it extends, with the one that takes precedence first.
    maps: Vec<Located<'a>>,
    /// How many of the jobs that it extends are in no file that was read.
    missing_count: usize,
}

impl<'a> Located<'a> {
    pub fn location(&self) -> Location {
        self.document.location(self.line)
    }

    /// Returns its text, if it is a scalar.
    pub fn text(&self) -> Option<&'a str> {
        self.node.text()
    }

    /// Whether it is a map with at least one key.
    pub fn has_keys(&self) -> bool {
        self.node.entries().next().is_some()
    }

    /// Returns a map's value for a key. If the map lacks the key, the maps that `<<` merges into it are searched.
    pub fn get(self, key: &str) -> Option<Self> {
        if let Some(value) = self.get_unmerged(key) {
            return Some(value);
        }
        self.get_unmerged("<<")?
            .one_or_many()
            .into_iter()
            .find_map(|merged| merged.get(key))
    }

    /// Returns a map's own value for a key, without searching the maps that `<<` merges into it.
    fn get_unmerged(self, key: &str) -> Option<Self> {
        let (line, node) = self.node.get(key)?;
        Some(Self { node, line, ..self })
    }

    /// Returns the items of a list, or else the value alone.
    fn one_or_many(self) -> Vec<Self> {
        let items = self.node.items();
        if items.is_empty() {
            return vec![self];
        }
        items
            .iter()
            .map(|node| Self {
                node,
                line: node.line,
                ..self
            })
            .collect()
    }
}

impl Jobs {
    /// Makes the pipeline's jobs from the main file, followed by those that it includes.
    pub fn new(documents: Vec<Document>) -> Self {
        Self { documents }
    }

    /// Whether the file at this path is one of the pipeline's.
    pub fn has_file(&self, path: &str) -> bool {
        self.documents
            .iter()
            .any(|document| document.text.name == path)
    }

    /// Returns the value of a top-level key from each file that has it.
    pub fn top_level(&self, key: &str) -> impl Iterator<Item = Located<'_>> {
        self.documents.iter().filter_map(move |document| {
            Located {
                node: &document.root,
                document,
                line: 1,
            }
            .get(key)
        })
    }

    /// Returns the names of the jobs. GitLab never runs one whose name starts with a dot, which is only a template.
    pub fn names(&self) -> Vec<&str> {
        self.documents
            .iter()
            .flat_map(|document| document.root.entries())
            .map(|(name, ..)| name)
            .filter(|name| !name.starts_with('.') && !RESERVED_KEYS.contains(name))
            .unique()
            .collect()
    }

    /// Returns the value that a job has for a key, whether that is its own or inherited. As on GitLab, a job removes an
    /// inherited key by setting it to null.
    pub fn job_key(&self, job: &str, key: &str) -> Option<Located<'_>> {
        let value = self
            .definitions(job)
            .maps
            .into_iter()
            .find_map(|map| map.get(key))?;
        if value.node.is_null() {
            None
        } else {
            Some(value)
        }
    }

    /// Returns the first key of the job, or of one that it extends, that our model does not know.
    pub fn unknown_key(&self, job: &str) -> Option<&str> {
        let maps = self.definitions(job).maps;
        maps.iter()
            .flat_map(|map| map.node.entries())
            .map(|(key, ..)| key)
            .find(|key| !JOB_KEYS.split_whitespace().any(|known| known == *key))
    }

    /// Whether the job extends one that is in no file that was read, such as a remote include.
    pub fn extends_missing_job(&self, job: &str) -> bool {
        self.definitions(job).missing_count > 0
    }

    /// Returns the name and value of the job's variables and then of the pipeline's, with those that take precedence first.
    pub fn variables(&self, job: &str) -> Vec<(&str, &str)> {
        let job_maps = self
            .definitions(job)
            .maps
            .into_iter()
            .filter_map(|map| map.get("variables"));
        let mut variables = Vec::new();
        for map in job_maps.chain(self.top_level("variables")) {
            for (name, _line, entry) in map.node.entries() {
                // A variable is written as `NAME: text`, or as `NAME: { value: text, description: … }`.
                let value = entry.get("value").map_or(entry, |(_line, value)| value);
                if let Some(text) = value.text() {
                    variables.push((name, text));
                }
            }
        }
        variables
    }

    /// Collects the maps that define a job, following `extends`.
    fn definitions(&self, job: &str) -> Definitions<'_> {
        let mut definitions = Definitions {
            maps: Vec::new(),
            missing_count: 0,
        };

        // This is a stack, so the last job under `extends` is visited first. On GitLab, that one takes precedence.
        let mut pending = vec![(job, 0)];
        while let Some((name, depth)) = pending.pop() {
            if definitions.maps.len() + definitions.missing_count >= MAX_DEFINITIONS {
                break;
            }
            let maps: Vec<Located> = self.top_level(name).collect();
            if maps.is_empty() {
                definitions.missing_count += 1;
            }
            if depth < MAX_EXTENDS_DEPTH
                && let Some(extends) = maps.iter().find_map(|map| map.get("extends"))
            {
                let parents = extends
                    .one_or_many()
                    .into_iter()
                    .filter_map(|parent| parent.text());
                pending.extend(parents.map(|parent| (parent, depth + 1)));
            }
            definitions.maps.extend(maps);
        }
        definitions
    }

    /// Returns the items of a list, with nested lists and `!reference` tags expanded in place, as GitLab does for `script`
    /// and `rules`. Returns `None` if a reference leads to nothing that was read, or the list is too large.
    pub fn flatten<'a>(&'a self, list: Located<'a>) -> Option<Vec<Located<'a>>> {
        let mut items = Vec::new();
        let mut pending = vec![list];
        for _ in 0..MAX_FLATTEN_VISITS {
            let Some(next) = pending.pop() else {
                return Some(items);
            };
            if next.node.tag.is_some() {
                pending.push(self.resolve_reference(next.node)?);
            } else if next.node.items().is_empty() {
                items.push(next);
            } else {
                pending.extend(next.one_or_many().into_iter().rev());
            }
        }
        None
    }

    /// Like [`Self::flatten`], and returns the text of each item that is a scalar.
    pub fn flatten_to_texts<'a>(&'a self, list: Located<'a>) -> Option<Vec<&'a str>> {
        Some(
            self.flatten(list)?
                .iter()
                .filter_map(Located::text)
                .collect(),
        )
    }

    /// Returns the value that a tag such as `!reference [.setup, script]` stands for.
    fn resolve_reference(&self, reference: &Node) -> Option<Located<'_>> {
        let path: Vec<&str> = reference
            .items()
            .iter()
            .filter_map(|key| key.text())
            .collect();
        let [job, key, inner_keys @ ..] = &path[..] else {
            return None;
        };
        let mut value = self.job_key(job, key)?;
        for inner_key in inner_keys {
            value = value.get(inner_key)?;
        }
        Some(value)
    }
}
