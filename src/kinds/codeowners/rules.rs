//! GitHub's CODEOWNERS file: which line, if any, decides who owns a path.

use crate::glob::Glob;
use crate::text::pattern;

#[derive(Debug)]
pub struct Line {
    pub number: usize,
    pub pattern: String,
    pub owners: Vec<String>,
    /// What the pattern matches, or why GitHub skips the line.
    globs: Result<Vec<Glob>, String>,
}

pub fn parse(text: &str) -> Vec<Line> {
    let account = pattern!(r"^(@[\w.-]+(/[\w.-]+)?|[^@\s,]+@[^@\s,]+\.[^@\s,]+)$");
    let read = |(index, line): (usize, &str)| {
        // An escaped space is part of the pattern.
        let line = line.replace("\\ ", "\0");
        let mut words =
            line.split_ascii_whitespace().take_while(|word| !word.starts_with('#')).map(|word| word.replace('\0', " "));
        let (pattern, owners) = (words.next()?, words.collect::<Vec<String>>());
        let globs = match owners.iter().find(|owner| !account.is_match(owner)) {
            Some(owner) => Err(format!("`{}` is not @user, @org/team or an email address", owner.escape_default())),
            None => globs(&pattern),
        };
        Some(Line { number: index + 1, pattern, owners, globs })
    };
    text.lines().enumerate().filter_map(read).collect()
}

fn globs(pattern: &str) -> Result<Vec<Glob>, String> {
    let has_range = pattern.match_indices('[').any(|(at, _)| !pattern[..at].ends_with('\\'));
    if pattern.starts_with('!') || pattern.starts_with("\\#") || has_range {
        return Err("CODEOWNERS has no `!`, `[ ]` or `\\#`".to_owned());
    }
    let literal: String =
        pattern.chars().flat_map(|c| "{}()".contains(c).then_some('\\').into_iter().chain([c])).collect();
    let body = literal.trim_end_matches('/');
    let body = if body.contains('/') { body.trim_start_matches('/').to_owned() } else { format!("**/{body}") };
    let texts = match () {
        () if pattern == "/" => vec!["**".to_owned()],
        () if pattern.ends_with('/') => vec![format!("{body}/**/*")],
        () if pattern.ends_with("/*") => vec![body],
        () => vec![format!("{body}/**/*"), body],
    };
    texts.iter().map(|text| Glob::new(text).map_err(|error| error.to_string())).collect()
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
        self.globs.iter().flatten().flat_map(|glob| glob.samples().take(12))
    }

    pub fn is_catch_all(&self) -> bool {
        ["drill", "a/b/drill.x"].iter().all(|path| self.matches(path))
    }

    pub fn owned_by(&self) -> String {
        if self.owners.is_empty() { "nobody".to_owned() } else { self.owners.join(" ") }
    }
}

/// The last line that matches. Owners never add up across lines.
pub fn deciding<'a>(lines: &'a [Line], path: &str) -> Option<&'a Line> {
    lines.iter().rfind(|line| line.matches(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_github_documents() {
        for (pattern, hit, miss) in [
            ("apps/", "a/apps/b/c", "apps"),
            ("/docs/", "docs/a/b", "a/docs/b"),
            ("docs/*", "docs/a", "docs/a/b"),
            ("**/logs", "a/logs/b", "a/logs2"),
            ("*.js", "a/b.js", "a/b.JS"),
            ("a/b", "a/b/c", "x/a/b"),
            ("my\\ file", "my file", "my"),
            ("{a,b}", "{a,b}", "a"),
        ] {
            let lines = parse(&format!("{pattern} @a # note"));
            assert!(lines[0].matches(hit) && !lines[0].matches(miss), "{pattern}");
        }
    }

    #[test]
    fn the_last_valid_line_decides() {
        let lines = parse("# all\r\n* @a\r\n\r\n/x/ @b c@d.e\r\n/x/y\r\n/x/ team\r\n![x] @c\r\n");
        let owner = |path| deciding(&lines, path).unwrap().owned_by();
        assert_eq!(["a", "x/a", "x/y"].map(owner), ["@a", "@b c@d.e", "nobody"]);
        assert_eq!(
            lines.iter().filter(|line| line.defect().is_some()).map(|line| line.number).collect::<Vec<_>>(),
            [6, 7]
        );
    }

    #[test]
    fn each_piece_of_gitignore_syntax_that_github_lacks_is_a_defect() {
        let is_defect = |pattern| parse(&format!("{pattern} @a"))[0].defect().is_some();
        assert_eq!(["!a", r"\#a", "a[bc]", r"a\[b\]"].map(is_defect), [true, true, true, false]);
    }
}
