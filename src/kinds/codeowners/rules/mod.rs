//! A CODEOWNERS file as GitHub or GitLab reads it: which line, if any, decides who owns a path.
//!
//! On both hosts the last line that matches a path wins, and owners never add up across lines. GitLab also has sections,
//! each of which decides on its own. All paths here start at the top of the repository.

mod globs;
mod parser;

use std::fmt;

use super::index::Index;
use crate::glob::Glob;

/// How many paths are made up for each glob of a line, to stand for all that it matches.
const MAX_SAMPLES_PER_GLOB: usize = 12;

/// The service that hosts the repository.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Host {
    GitHub,
    GitLab,
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GitHub => "GitHub",
            Self::GitLab => "GitLab",
        })
    }
}

/// A parsed CODEOWNERS file.
#[derive(Debug)]
pub struct Rules {
    /// The lines that have a pattern, in order, including the invalid ones.
    pub lines: Vec<Line>,
    /// For each section, whether its owners must approve.
    is_section_required: Vec<bool>,
    index: Index,
}

/// A line with a pattern.
#[derive(Debug)]
pub struct Line {
    /// Its line number in the file, from 1.
    pub number: usize,
    /// Its pattern as it is written, except that spaces are not escaped.
    pub pattern: String,
    /// A line without owners takes its paths away from the owners of earlier lines.
    pub owners: Vec<String>,
    /// The number of its section. The lines before any heading, and so all lines on GitHub, are in section 0.
    pub section: usize,
    /// Whether it is GitLab's `!pattern`, which takes paths out of its section wherever in the section it stands.
    pub is_exclusion: bool,
    /// What the pattern matches, or why the host skips the line.
    globs: Result<Vec<Glob>, String>,
}

impl Rules {
    pub fn parse(text: &str, host: Host) -> Self {
        let parser::Parsed {
            lines,
            is_section_required,
        } = parser::parse(text, host);
        // A line with two globs has `a/**/*` and then `a`. A path that matches either has the literal parts of the second.
        let index = Index::new(
            lines
                .iter()
                .map(|line| line.valid_globs().last().map(Glob::as_str)),
        );
        Self {
            lines,
            is_section_required,
            index,
        }
    }

    /// Returns the lines that match the path, in the order of the file.
    pub fn matching_lines(&self, path: &str) -> Vec<&Line> {
        self.index
            .candidates(path)
            .into_iter()
            .map(|position| &self.lines[position])
            .filter(|line| line.matches(path))
            .collect()
    }

    /// Returns the line that decides who owns the path within one section. It may name no owners.
    pub fn deciding_line(&self, section: usize, path: &str) -> Option<&Line> {
        winner_in_section(&self.matching_lines(path), section)
    }

    /// Returns a line whose owners must approve a change to the path. If several sections have one, a line that is not a
    /// catch-all is preferred.
    pub fn owning_line(&self, path: &str) -> Option<&Line> {
        let matching = self.matching_lines(path);
        matching
            .iter()
            .filter_map(|line| winner_in_section(&matching, line.section))
            .filter(|line| self.is_in_required_section(line) && !line.owners.is_empty())
            .min_by_key(|line| line.is_catch_all())
    }

    /// Whether the line's owners must approve. In one of GitLab's optional sections they need not.
    pub fn is_in_required_section(&self, line: &Line) -> bool {
        self.is_section_required[line.section]
    }
}

/// Of the lines that match a path, returns the one that decides within a section: an exclusion, or else the last.
pub fn winner_in_section<'a>(matching: &[&'a Line], section: usize) -> Option<&'a Line> {
    // Of equal keys, `max_by_key` returns the last.
    matching
        .iter()
        .filter(|line| line.section == section)
        .max_by_key(|line| line.is_exclusion)
        .copied()
}

impl Line {
    /// Returns why the line is invalid, if it is. The host then skips it, and it matches nothing.
    pub fn error(&self) -> Option<&str> {
        self.globs.as_ref().err().map(String::as_str)
    }

    fn valid_globs(&self) -> &[Glob] {
        self.globs.as_deref().unwrap_or_default()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.valid_globs().iter().any(|glob| glob.matches(path))
    }

    /// Makes up varied paths that the line matches.
    pub fn sample_paths(&self) -> impl Iterator<Item = String> {
        self.valid_globs()
            .iter()
            .flat_map(|glob| glob.samples().take(MAX_SAMPLES_PER_GLOB))
    }

    /// Whether it matches everything, as `*` does. Two arbitrary paths stand for all.
    pub fn is_catch_all(&self) -> bool {
        self.matches("drill") && self.matches("a/b/drill.x")
    }

    /// Returns its owners for a message: "@a @b", or "nobody".
    pub fn describe_owners(&self) -> String {
        if self.owners.is_empty() {
            "nobody".to_owned()
        } else {
            self.owners.join(" ")
        }
    }

    /// Whether one of this line's owners loses a path when `winner` decides it. An exclusion is taken to be deliberate, and
    /// does not count.
    pub fn loses_owners_to(&self, winner: &Self) -> bool {
        !winner.is_exclusion
            && self
                .owners
                .iter()
                .any(|owner| !winner.owners.contains(owner))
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
                rules.owning_line(hit).is_some() && rules.owning_line(miss).is_none(),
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

        let owners =
            ["a", "x/a", "x/y"].map(|path| rules.deciding_line(0, path).unwrap().describe_owners());
        assert_eq!(owners, ["@a", "@b c@d.e", "nobody"]);

        let invalid: Vec<usize> = rules
            .lines
            .iter()
            .filter(|line| line.error().is_some())
            .map(|line| line.number)
            .collect();
        assert_eq!(invalid, [6, 7]);
    }

    #[test]
    fn each_piece_of_gitignore_syntax_that_github_lacks_makes_a_line_invalid() {
        for (pattern, is_invalid) in [
            ("!a", true),
            (r"\#a", true),
            ("a[bc]", true),
            (r"a\[b\]", false),
        ] {
            let rules = Rules::parse(&format!("{pattern} @a"), Host::GitHub);
            assert_eq!(rules.lines[0].error().is_some(), is_invalid, "{pattern}");
        }
    }

    #[test]
    fn only_a_required_section_gives_owners_and_an_exclusion_holds_wherever_it_stands() {
        let rules = Rules::parse(
            "[Pay][2] @g/s/pay\n!/p/old\n/p/\n^[Docs] @d\n/d/\n^[pay]\n/q/ @@developer\n",
            Host::GitLab,
        );
        for (path, expected) in [
            ("p/a", Some("@g/s/pay")),
            ("p/old", None),
            ("d/a", None),
            ("q/a", Some("@@developer")),
        ] {
            let owners = rules.owning_line(path).map(Line::describe_owners);
            assert_eq!(owners.as_deref(), expected, "{path}");
        }
    }
}
