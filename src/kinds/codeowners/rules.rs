//! A CODEOWNERS file, as GitHub or GitLab reads it: which line, if any, decides who owns a path.

use std::collections::HashMap;
use std::fmt;

use super::index::Index;
use crate::glob::Glob;
use crate::text::pattern;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Host {
    GitHub,
    GitLab,
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

#[derive(Debug)]
pub struct Line {
    pub number: usize,
    pub pattern: String,
    pub owners: Vec<String>,
    /// Each of GitLab's sections decides on its own. On GitHub there is one.
    pub section: usize,
    /// GitLab's `!pattern`, which takes paths out of its section wherever it stands.
    pub is_exclusion: bool,
    /// What the pattern matches, or why the line is skipped.
    globs: Result<Vec<Glob>, String>,
}

#[derive(Debug)]
pub struct Rules {
    pub lines: Vec<Line>,
    /// For each section, whether its owners must approve.
    required: Vec<bool>,
    index: Index,
}

/// An escaped space is part of a word.
fn words(line: &str) -> Vec<String> {
    let line = line.replace("\\ ", "\0");
    line.split_ascii_whitespace()
        .take_while(|word| !word.starts_with('#'))
        .map(|word| word.replace('\0', " "))
        .collect()
}

fn on_github(pattern: &str, owners: &[String]) -> Result<Vec<String>, String> {
    let account = pattern!(r"^(@[\w.-]+(/[\w.-]+)?|[^@\s,]+@[^@\s,]+\.[^@\s,]+)$");
    let has_range = pattern
        .match_indices('[')
        .any(|(at, _)| !pattern[..at].ends_with('\\'));
    if let Some(owner) = owners.iter().find(|owner| !account.is_match(owner)) {
        return Err(format!(
            "`{}` is not @user, @org/team or an email address",
            owner.escape_default()
        ));
    } else if pattern.starts_with('!') || pattern.starts_with("\\#") || has_range {
        return Err("CODEOWNERS has no `!`, `[ ]` or `\\#`".to_owned());
    }
    let literal: String = pattern
        .chars()
        .flat_map(|c| "{}()".contains(c).then_some('\\').into_iter().chain([c]))
        .collect();
    let body = literal.trim_end_matches('/');
    let body = if body.contains('/') {
        body.trim_start_matches('/').to_owned()
    } else {
        format!("**/{body}")
    };
    Ok(match () {
        () if pattern == "/" => vec!["**".to_owned()],
        () if pattern.ends_with('/') => vec![format!("{body}/**/*")],
        () if pattern.ends_with("/*") => vec![body],
        () => vec![format!("{body}/**/*"), body],
    })
}

/// Only a leading `/` ties a pattern to the top, and only a trailing one takes in what a folder holds.
fn on_gitlab(pattern: &str) -> Vec<String> {
    let literal = pattern.replace('(', "\\(").replace(')', "\\)");
    let body = literal
        .strip_prefix('/')
        .map_or_else(|| format!("**/{literal}"), str::to_owned);
    vec![if pattern.ends_with('/') {
        format!("{body}**/*")
    } else {
        body
    }]
}

impl Rules {
    pub fn parse(text: &str, host: Host) -> Self {
        let (mut lines, mut required, mut names) = (Vec::new(), vec![true], HashMap::new());
        let (mut section, mut usual_owners) = (0, Vec::new());
        let known = |words: &[String]| {
            Vec::from_iter(
                words
                    .iter()
                    .filter(|word| host == Host::GitHub || word.contains('@'))
                    .cloned(),
            )
        };
        for (text, number) in text.lines().zip(1..) {
            if let Some(head) = pattern!(r"^\s*(\^)?\[([^\]]+)\](?:\[\d*\])?(\s.*)?$")
                .captures(text)
                .filter(|_| host == Host::GitLab)
            {
                section = *names
                    .entry(head[2].to_lowercase())
                    .or_insert(required.len());
                required.resize(required.len().max(section + 1), false);
                required[section] |= head.get(1).is_none();
                usual_owners = known(&words(head.get(3).map_or("", |owners| owners.as_str())));
            } else if let Some((pattern, owners)) = words(text).split_first() {
                let excluded = pattern.strip_prefix('!').filter(|_| host == Host::GitLab);
                let texts = if host == Host::GitHub {
                    on_github(pattern, owners)
                } else {
                    Ok(on_gitlab(excluded.unwrap_or(pattern)))
                };
                let globs = texts.and_then(|texts| {
                    texts
                        .iter()
                        .map(|text| Glob::new(text).map_err(|error| error.to_string()))
                        .collect()
                });
                let owners = if excluded.is_some() {
                    Vec::new()
                } else if owners.is_empty() {
                    usual_owners.clone()
                } else {
                    known(owners)
                };
                lines.push(Line {
                    number,
                    pattern: pattern.clone(),
                    owners,
                    section,
                    is_exclusion: excluded.is_some(),
                    globs,
                });
            }
        }
        let index = Index::of(
            lines
                .iter()
                .map(|line| line.globs.iter().flatten().last().map(Glob::as_str)),
        );
        Self {
            lines,
            required,
            index,
        }
    }

    /// In the order of the file.
    pub fn matching(&self, path: &str) -> Vec<&Line> {
        self.index
            .candidates(path)
            .into_iter()
            .map(|at| &self.lines[at])
            .filter(|line| line.matches(path))
            .collect()
    }

    pub fn deciding(&self, section: usize, path: &str) -> Option<&Line> {
        decider(&self.matching(path), section)
    }

    /// A line whose owners must approve a change to the path.
    pub fn owning(&self, path: &str) -> Option<&Line> {
        let matching = self.matching(path);
        let deciders = matching
            .iter()
            .filter_map(|line| decider(&matching, line.section));
        deciders
            .filter(|line| self.is_required(line) && !line.owners.is_empty())
            .min_by_key(|line| line.is_catch_all())
    }

    pub fn is_required(&self, line: &Line) -> bool {
        self.required[line.section]
    }
}

/// Of the lines that match a path, the section's last. Owners never add up across lines.
pub fn decider<'a>(matching: &[&'a Line], section: usize) -> Option<&'a Line> {
    matching
        .iter()
        .filter(|line| line.section == section)
        .max_by_key(|line| line.is_exclusion)
        .copied()
}

impl Line {
    pub fn defect(&self) -> Option<&str> {
        self.globs.as_ref().err().map(String::as_str)
    }

    pub fn matches(&self, path: &str) -> bool {
        self.globs.iter().flatten().any(|glob| glob.matches(path))
    }

    /// Varied paths that the line matches.
    pub fn samples(&self) -> impl Iterator<Item = String> {
        self.globs
            .iter()
            .flatten()
            .flat_map(|glob| glob.samples().take(12))
    }

    pub fn is_catch_all(&self) -> bool {
        ["drill", "a/b/drill.x"]
            .iter()
            .all(|path| self.matches(path))
    }

    pub fn owned_by(&self) -> String {
        if self.owners.is_empty() {
            "nobody".to_owned()
        } else {
            self.owners.join(" ")
        }
    }

    /// Whether the other line gives its paths to all of this one's owners, if to others too.
    pub fn is_kept_by(&self, other: &Self) -> bool {
        other.is_exclusion || self.owners.iter().all(|owner| other.owners.contains(owner))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_each_host_documents() {
        for (host, pattern, hit, miss) in [
            (Host::GitHub, "apps/", "a/apps/b/c", "apps"),
            (Host::GitHub, "/docs/", "docs/a/b", "a/docs/b"),
            (Host::GitHub, "docs/*", "docs/a", "docs/a/b"),
            (Host::GitHub, "**/logs", "a/logs/b", "a/logs2"),
            (Host::GitHub, "*.js", "a/b.js", "a/b.JS"),
            (Host::GitHub, "*.js", "a.b.js/c", "a/js"),
            (Host::GitHub, "a/b", "a/b/c", "x/a/b"),
            (Host::GitHub, "my\\ file", "my file", "my"),
            (Host::GitHub, "{a,b}", "{a,b}", "a"),
            (Host::GitLab, "a/b", "x/a/b", "a/b/c"),
            (Host::GitLab, "/docs/", "docs/a/b", "a/docs/b"),
            (Host::GitLab, "/{a,b/c}/d", "b/c/d", "c/d"),
        ] {
            let rules = Rules::parse(&format!("{pattern} @a # note"), host);
            assert!(
                rules.owning(hit).is_some() && rules.owning(miss).is_none(),
                "{pattern}"
            );
        }
    }

    #[test]
    fn the_last_valid_line_decides() {
        let rules = Rules::parse(
            "# all\r\n* @a\r\n\r\n/x/ @b c@d.e\r\n/x/y\r\n/x/ team\r\n![x] @c\r\n",
            Host::GitHub,
        );
        assert_eq!(
            ["a", "x/a", "x/y"].map(|path| rules.deciding(0, path).unwrap().owned_by()),
            ["@a", "@b c@d.e", "nobody"]
        );
        assert_eq!(
            Vec::from_iter(
                rules
                    .lines
                    .iter()
                    .filter(|line| line.defect().is_some())
                    .map(|line| line.number)
            ),
            [6, 7]
        );
    }

    #[test]
    fn each_piece_of_gitignore_syntax_that_github_lacks_is_a_defect() {
        let is_defect = |pattern| {
            Rules::parse(&format!("{pattern} @a"), Host::GitHub).lines[0]
                .defect()
                .is_some()
        };
        assert_eq!(
            ["!a", r"\#a", "a[bc]", r"a\[b\]"].map(is_defect),
            [true, true, true, false]
        );
    }

    #[test]
    fn only_a_required_section_binds_and_an_exclusion_holds_wherever_it_stands() {
        let rules = Rules::parse(
            "[Pay][2] @g/s/pay\n!/p/old\n/p/\n^[Docs] @d\n/d/\n^[pay]\n/q/ @@developer\n",
            Host::GitLab,
        );
        let owners =
            ["p/a", "p/old", "d/a", "q/a"].map(|path| rules.owning(path).map(Line::owned_by));
        assert_eq!(
            owners,
            [
                Some("@g/s/pay".to_owned()),
                None,
                None,
                Some("@@developer".to_owned())
            ]
        );
    }
}
