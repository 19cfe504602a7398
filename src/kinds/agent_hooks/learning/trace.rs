//! Reads what the watchers recorded during one run of a hook.
//!
//! Each record starts with the character 0x1e, and 0x1f parts its fields:
//!
//! | Record | Written by | Meaning |
//! |---|---|---|
//! | `test FILE LINE SYNTAX MATCHED PATTERN SUBJECT` | Python, Node | A comparison |
//! | `lines FILE FIRST LAST` | Python, Node | These lines ran |
//! | `open FILE` | Python, Node | The file was opened |
//! | `run FILE LINE MATCHED COMMAND` | bash | A command ran. `MATCHED` is about the latest `=~` |
//! | `grep FILE LINE STATUS INPUT ARGUMENT…` | bash | grep ran |
//! | `case FILE LINE SUBJECT NAME=VALUE…` | bash | A `case` is about to test this text, with these variables in its arms |

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::pattern::{Pattern, Syntax};
use super::shell_trace::ShellReader;
use crate::config::text::read_leniently;
use crate::glob::is_inner_path;
use crate::host::secrets::file_names::is_secret_file;

/// What the project's root is called in a trace, wherever the copy was.
pub const ROOT: &str = "/project";
/// The name under which a hook's own command line is one of its files.
pub const INLINE: &str = "";

/// A larger file is taken for data that holds no rules.
const MAX_SOURCE_BYTES: u64 = 300_000;

/// A line of one of the hook's files.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    /// From the project's root, or [`INLINE`].
    pub file: String,
    pub line: usize,
}

/// One test of a text against a pattern.
#[derive(Debug, Clone)]
pub struct Comparison {
    pub place: Place,
    pub pattern: Pattern,
    /// `None` if the watcher could not see it, as inside `jq`.
    pub subject: Option<String>,
    pub has_matched: bool,
}

/// What one run of a hook did.
#[derive(Debug, Default)]
pub struct Trace {
    pub comparisons: Vec<Comparison>,
    /// The lines that ran, in order where the watcher can tell it.
    pub lines: Vec<Place>,
}

/// The project's files that a hook has been seen to run or open, with their text.
pub struct Sources<'a> {
    root: PathBuf,
    /// The files that git does not ignore, sorted. `None` if the hook's own script is ignored, so that
    /// ignored files count too.
    shared_files: Option<&'a [String]>,
    /// In the order in which they were first seen.
    pub files: Vec<(String, Rc<str>)>,
    /// `None` for a name that is no small text file of the project.
    by_name: HashMap<String, Option<usize>>,
}

impl<'a> Sources<'a> {
    /// Starts with the hook's command line alone.
    pub fn new(root: &Path, shared_files: Option<&'a [String]>, command_line: &str) -> Self {
        Self {
            root: root.to_owned(),
            shared_files,
            files: vec![(INLINE.to_owned(), command_line.into())],
            by_name: HashMap::new(),
        }
    }

    /// Adds the file that a trace calls `name`, and returns its path from the root and its text.
    /// Returns `None` if it is no small text file of the project.
    pub fn add(&mut self, name: &str) -> Option<(String, Rc<str>)> {
        if !self.by_name.contains_key(name) {
            let index = self.find_or_read(name);
            self.by_name.insert(name.to_owned(), index);
        }
        self.by_name[name].map(|index| self.files[index].clone())
    }

    pub fn text(&self, file: &str) -> Option<&str> {
        let (_, text) = self.files.iter().find(|(path, _)| path == file)?;
        Some(text)
    }

    fn find_or_read(&mut self, name: &str) -> Option<usize> {
        // What bash, Python and Node call code that is not in a file.
        if ["", "environment", "main", "<string>", "<stdin>", "[eval]"].contains(&name) {
            return Some(0);
        }
        let relative = name
            .strip_prefix(ROOT)
            .map_or(name, |rest| rest.trim_start_matches('/'));
        let file = self.root.join(relative).canonicalize().ok()?;
        let path = file.strip_prefix(&self.root).ok()?.to_str()?;
        let metadata = file.metadata().ok()?;
        if !is_inner_path(path) || !metadata.is_file() || metadata.len() > MAX_SOURCE_BYTES {
            return None;
        }
        if let Some(files) = self.shared_files
            && files
                .binary_search_by(|shared| shared.as_str().cmp(path))
                .is_err()
        {
            return None;
        }
        if let Some(index) = self.files.iter().position(|(known, _)| known == path) {
            return Some(index);
        }
        let text = read_leniently(&file);
        if text.contains('\0') || is_secret_file(path) {
            return None;
        }
        self.files.push((path.to_owned(), text.into()));
        Some(self.files.len() - 1)
    }

    /// Returns the place that a record names, if it is in one of the hook's files.
    pub fn place(&mut self, name: &str, line: &str) -> Option<Place> {
        let (file, _) = self.add(name)?;
        let line = line.trim().parse().ok()?;
        Some(Place { file, line })
    }
}

impl Trace {
    /// Reads the records of one run. The files that they name are added to `sources`.
    pub fn parse(records: &str, sources: &mut Sources, shell: &mut ShellReader) -> Self {
        let records: Vec<Vec<&str>> = records
            .split('\x1e')
            .filter(|record| !record.is_empty())
            .map(|record| record.strip_suffix('\n').unwrap_or(record))
            .map(|record| record.split('\x1f').collect())
            .collect();

        let mut trace = Self::default();
        for (index, fields) in records.iter().enumerate() {
            if let ["open", file] = fields[..] {
                sources.add(file);
            }
            let [kind, file, line, rest @ ..] = &fields[..] else {
                continue;
            };
            let Some(place) = sources.place(file, line) else {
                continue;
            };
            match (*kind, rest) {
                ("test", [syntax, matched, pattern, subject]) => {
                    trace.comparisons.push(Comparison {
                        place,
                        pattern: Pattern::new(pattern, syntax_named(syntax)),
                        subject: Some((*subject).to_owned()),
                        has_matched: *matched == "1",
                    });
                }
                ("lines", [last]) => {
                    for line in place.line..=last.parse().unwrap_or(place.line) {
                        let file = place.file.clone();
                        trace.lines.push(Place { file, line });
                    }
                }
                ("run", [_, command]) => {
                    // Whether a `=~` matched shows only in the next command's record.
                    let next = records[index + 1..].iter().find(|next| next[0] == "run");
                    let has_matched = next.is_some_and(|next| next.get(3) == Some(&"1"));
                    shell.read_command(&place, command, has_matched, sources, &mut trace);
                }
                ("grep", [status, input, arguments @ ..]) => {
                    let has_matched = *status == "0";
                    let found =
                        ShellReader::read_grep(&place, arguments, input, has_matched, sources);
                    trace.comparisons.extend(found);
                }
                ("case", [subject, variables @ ..]) => {
                    trace
                        .comparisons
                        .extend(shell.read_case(&place, subject, variables, sources));
                }
                _ => {}
            }
        }
        trace
    }
}

fn syntax_named(name: &str) -> Syntax {
    match name {
        "equals" => Syntax::Equals,
        "contains" => Syntax::Contains,
        "prefix" => Syntax::Prefix,
        "suffix" => Syntax::Suffix,
        "glob" => Syntax::Glob,
        "regex-at-start" => Syntax::RegexAtStart,
        "whole-regex" => Syntax::WholeRegex,
        _ => Syntax::Regex,
    }
}
