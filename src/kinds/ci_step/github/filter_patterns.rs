//! The patterns of a workflow's `branches` and `paths` filters, and of their `-ignore` forms.
//!
//! GitHub's filter patterns are not ordinary globs: `?` and `+` apply to the character before them, as in a regex, and `**`
//! matches across `/` even inside a name.

use github_actions_models::workflow::event::{BranchFilters, PathFilters};
use regex::{Captures, Regex};

use crate::text::pattern;

/// One filter of a trigger.
pub struct FilterPatterns {
    patterns: Vec<Pattern>,
    mode: Mode,
}

/// What a filter does with the names that its patterns select.
#[derive(Clone, Copy)]
enum Mode {
    /// Only they start the workflow, as under `paths`.
    Include,
    /// All others start the workflow, as under `paths-ignore`.
    Ignore,
}

struct Pattern {
    regex: Regex,
    /// Whether it starts with `!`, and so takes back names that earlier patterns selected.
    is_negated: bool,
}

impl FilterPatterns {
    pub fn for_paths(filters: &PathFilters) -> Self {
        match filters {
            PathFilters::Paths(texts) => Self::new(texts, Mode::Include),
            PathFilters::PathsIgnore(texts) => Self::new(texts, Mode::Ignore),
        }
    }

    pub fn for_branches(filters: &BranchFilters) -> Self {
        match filters {
            BranchFilters::Branches(texts) => Self::new(texts, Mode::Include),
            BranchFilters::BranchesIgnore(texts) => Self::new(texts, Mode::Ignore),
        }
    }

    fn new(texts: &[String], mode: Mode) -> Self {
        Self {
            patterns: texts
                .iter()
                .filter_map(|text| Pattern::parse(text))
                .collect(),
            mode,
        }
    }

    /// Whether this path or branch starts the workflow. As on GitHub, the last pattern that matches decides.
    pub fn admits(&self, name: &str) -> bool {
        let last_match = self
            .patterns
            .iter()
            .rfind(|pattern| pattern.regex.is_match(name));
        let is_selected = last_match.is_some_and(|pattern| !pattern.is_negated);
        match self.mode {
            Mode::Include => is_selected,
            Mode::Ignore => !is_selected,
        }
    }
}

impl Pattern {
    /// Translates a pattern into a regex, token by token. Returns `None` if it is malformed.
    fn parse(text: &str) -> Option<Self> {
        let body = text.strip_prefix('!').unwrap_or(text);
        // A token is `**/`, `**`, a class such as `[0-9]`, an escaped character, or any other character.
        let tokens = pattern!(r"\*\*/|\*\*|\[[\w-]+\]|\\.|.");
        let translated = tokens.replace_all(body, |token: &Captures| token_to_regex(&token[0]));
        Some(Self {
            regex: Regex::new(&format!("^{translated}$")).ok()?,
            is_negated: text.starts_with('!'),
        })
    }
}

fn token_to_regex(token: &str) -> String {
    let is_class = token.starts_with('[') && token.len() > 1;
    match token {
        "**/" => "(?:.*/)?".to_owned(),
        "**" => ".*".to_owned(),
        "*" => "[^/]*".to_owned(),
        // These mean the same in a regex.
        "?" | "+" => token.to_owned(),
        _ if is_class => token.to_owned(),
        _ => regex::escape(token.strip_prefix('\\').unwrap_or(token)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_github_documents() {
        for (patterns, hit, miss) in [
            (&["*.js"][..], "a.js", "a/b.js"),
            (&["**.js"], "a/b.js", "a.jsx"),
            (&["*.jsx?"], "a.js", "a.jsxx"),
            (&["**/docs/**"], "docs/a", "mydocs/a"),
            (&["v[12].[0-9]+"], "v1.10", "v3.1"),
            (&["*.md", "!README.md"], "a.md", "README.md"),
            (&["a/**", "!a/b/**", "a/b/c"], "a/b/c", "a/b/d"),
        ] {
            let texts: Vec<String> = patterns.iter().map(ToString::to_string).collect();
            let filter = FilterPatterns::new(&texts, Mode::Include);
            assert!(filter.admits(hit) && !filter.admits(miss), "{patterns:?}");
        }
    }
}
