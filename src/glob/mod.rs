//! Globs as the JavaScript library minimatch reads them with dot files on. That is how loop-gate,
//! the outside tool that checks changed paths against a policy, reads them.
//!
//! These are not gitignore rules: each glob is judged alone against the whole path.

mod brace;
#[cfg(test)]
mod minimatch;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod sample;
mod segment;
mod token;

use memchr::memmem::Finder;
pub use sample::{is_inner_path, is_real_path, near_misses};
use segment::Segment;
use smallvec::{SmallVec, smallvec};

/// Paths up to this deep are matched without allocating.
const USUAL_DEPTH: usize = 16;
/// The limits on one glob.
const MAX_EXPANSIONS: usize = 10_000;
const MAX_NESTING: usize = 64;
const MAX_BYTES: usize = 4096;
const MAX_EXPANDED_BYTES: usize = 1 << 20;
/// The limits on all the globs of one file.
const MAX_TOTAL_EXPANSIONS: usize = 200_000;
const MAX_TOTAL_BYTES: usize = 8 << 20;

/// Why a glob is refused. Each message continues a sentence about the glob.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum GlobError {
    #[error("its braces expand past the limit of 10,000 patterns")]
    Expansions,
    #[error("it nests past the limit of 64 levels")]
    Nesting,
    #[error("it is longer than the limit of 4,096 bytes")]
    Length,
    #[error("its braces expand past the limit of 1 MiB")]
    ExpandedLength,
    #[error("with it, the globs expand past the limit of 200,000 patterns or 8 MiB")]
    Budget,
    #[error(
        "minimatch crashes on a class such as [[:digit:]] in a name with `-`, `,`, `#` or a space; write [0-9]"
    )]
    Crash,
}

/// Counts what the globs of one file have expanded to, because many globs that are each within the
/// limits can be too much together.
#[derive(Debug, Clone, Copy, Default)]
pub struct Budget {
    patterns: usize,
    bytes: usize,
}

impl Budget {
    /// Compiles a glob, and adds its size to the total.
    pub fn compile(&mut self, text: &str) -> Result<Glob, GlobError> {
        if text.len() > MAX_BYTES {
            return Err(GlobError::Length);
        }
        let body = text.trim_start_matches('!');
        // minimatch takes a glob that starts with `#` for a comment, which matches nothing.
        let expansions = if text.is_empty() || text.starts_with('#') {
            Vec::new()
        } else {
            brace::expand(body)?
        };
        self.patterns += expansions.len();
        self.bytes += brace::size(&expansions);
        if self.patterns > MAX_TOTAL_EXPANSIONS || self.bytes > MAX_TOTAL_BYTES {
            return Err(GlobError::Budget);
        }
        Ok(Glob {
            text: text.to_owned(),
            inverted: (text.len() - body.len()) % 2 == 1,
            patterns: expansions
                .iter()
                .map(|pattern| Pattern::parse(pattern))
                .collect::<Result<_, _>>()?,
        })
    }
}

/// A compiled glob.
#[derive(Debug, Clone)]
pub struct Glob {
    text: String,
    inverted: bool,
    /// One per brace expansion; any may match.
    patterns: Vec<Pattern>,
}

/// A glob without braces, split at its slashes.
#[derive(Debug, Clone)]
struct Pattern {
    segments: Vec<Segment>,
    /// Text that every match contains, which rules out most paths cheaply.
    required: Finder<'static>,
}

impl Glob {
    /// Compiles one glob by itself. Use [`Budget::compile`] for the many globs of a file.
    pub fn new(text: &str) -> Result<Self, GlobError> {
        Budget::default().compile(text)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether a leading `!` makes this match everything except what it spells out.
    pub fn is_inverted(&self) -> bool {
        self.inverted
    }

    pub fn matches(&self, path: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(path)) != self.inverted
    }

    /// Returns, for each brace expansion, its segments that have no wildcard. Every match contains
    /// those names.
    pub fn literal_names(&self) -> impl Iterator<Item = Vec<&str>> {
        self.patterns.iter().map(|pattern| {
            let literals = pattern
                .segments
                .iter()
                .filter(|segment| matches!(segment, Segment::Literal(_)));
            literals.map(Segment::required_text).collect()
        })
    }
}

/// Returns a glob that matches exactly `path`.
pub fn escape(path: &str) -> String {
    let mut glob = String::new();
    for (at, c) in path.char_indices() {
        // Brace expansion takes one level of backslashes away.
        if c == '\\' && brace::has_pair(path) {
            glob.push_str(r"\\");
        }
        if "*?[](){}\\".contains(c) || (at == 0 && "!#".contains(c)) {
            glob.push('\\');
        }
        glob.push(c);
    }
    glob
}

/// Splits at runs of `/`. Only a leading or trailing one leaves an empty segment.
fn split(path: &str) -> SmallVec<[&str; USUAL_DEPTH]> {
    let mut names = SmallVec::new();
    let mut start = 0;
    for (at, byte) in path.bytes().enumerate() {
        if byte != b'/' {
            continue;
        }
        if at > start || at == 0 {
            names.push(&path[start..at]);
        }
        start = at + 1;
    }
    names.push(&path[start..]);
    names
}

impl Pattern {
    /// Compiles a brace-free glob. As in minimatch, `**/**` is one `**`, and `a/..` cancels out.
    fn parse(text: &str) -> Result<Self, GlobError> {
        let mut parts: Vec<&str> = Vec::new();
        for part in split(text) {
            match (parts.last().copied(), part) {
                (Some("**"), "**") => {}
                (Some(previous), "..") if !["", ".", "..", "**"].contains(&previous) => {
                    parts.pop();
                }
                _ => parts.push(part),
            }
        }
        let segments: Vec<Segment> = parts
            .into_iter()
            .map(Segment::parse)
            .collect::<Result<_, _>>()?;
        let required = segments
            .iter()
            .map(Segment::required_text)
            .max_by_key(|text| text.len());
        Ok(Self {
            required: Finder::new(required.unwrap_or_default()).into_owned(),
            segments,
        })
    }

    /// Whether the pattern matches the whole path. It never backtracks.
    fn matches(&self, path: &str) -> bool {
        if self.required.find(path.as_bytes()).is_none() {
            return false;
        }
        let names = split(path);
        // `reached[n]`: the segments so far can account for exactly the first `n` names.
        let mut reached: SmallVec<[bool; USUAL_DEPTH]> = smallvec![false; names.len() + 1];
        reached[0] = true;
        for (index, segment) in self.segments.iter().enumerate() {
            let any_depth = matches!(segment, Segment::AnyDepth);
            if any_depth {
                for (n, name) in names.iter().enumerate() {
                    reached[n + 1] |= reached[n] && segment.matches(name);
                }
            }
            // A closing `**` must take at least one name.
            if !any_depth || index + 1 == self.segments.len() {
                for (n, name) in names.iter().enumerate().rev() {
                    reached[n + 1] = reached[n] && segment.matches(name);
                }
                reached[0] = false;
            }
        }
        // A slash at the end of the path leaves an empty name, which need not be matched.
        reached[names.len()] || (names.last() == Some(&"") && reached[names.len() - 1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(glob: &str, path: &str) -> bool {
        Glob::new(glob).unwrap().matches(path)
    }

    #[test]
    fn three_globstars_find_the_match_that_minimatch_can_miss() {
        assert!(matches("**/a/b/c/**/d/**/e", "a/b/c/d/e"));
    }

    #[test]
    fn where_minimatch_misses_or_crashes_so_do_we() {
        assert!(!matches(r"*\.pem", "a.pem") && matches(r"a*\.pem", "a.pem"));
        assert_eq!(
            Glob::new("db/[[:digit:]]-*.sql").err(),
            Some(GlobError::Crash)
        );
        assert!(matches("my-db/[[:digit:]-]_*.sql", "my-db/1_a.sql"));
    }

    #[test]
    fn globs_built_to_backtrack_are_answered() {
        let name = "a".repeat(200);
        assert!(!matches(&format!("{}b", "*?a".repeat(50)), &name));
        assert!(!matches("*(*(*(*(a|aa))))b", &name));
        assert!(!matches(
            &format!("{}[bc]", "**/a/".repeat(40)),
            &"a/".repeat(200)
        ));
    }

    #[test]
    fn limits_are_refused_by_name_and_not_before() {
        let error = |glob: &str| Glob::new(glob).err();
        assert_eq!(error("{1..10000}"), None);
        assert_eq!(error("{1..10001}"), Some(GlobError::Expansions));
        assert_eq!(error("{1..100}{1..100}"), None);
        assert_eq!(error("{{1..9999},a}"), None);
        assert_eq!(
            error("{1..99999999999999999999999}"),
            Some(GlobError::Expansions)
        );
        assert_eq!(error(&"{a,b}".repeat(40)), Some(GlobError::Expansions));
        for (open, close) in [("{a,", "}"), ("@(", ")")] {
            let nested = |levels| format!("{}b{}", open.repeat(levels), close.repeat(levels));
            assert_eq!(error(&nested(64)), None);
            assert_eq!(error(&nested(65)), Some(GlobError::Nesting));
        }
        assert_eq!(error(&format!("{{1..9999}}{}", "a".repeat(100))), None);
        assert_eq!(
            error(&format!("{{1..9999}}{}", "a".repeat(101))),
            Some(GlobError::ExpandedLength)
        );
        assert_eq!(error(&"a".repeat(4096)), None);
        assert_eq!(error(&"a".repeat(4097)), Some(GlobError::Length));
    }

    #[test]
    fn odd_braces_expand_as_in_minimatch() {
        let cases: [(&str, &[&str]); 8] = [
            ("{a}{b,c}", &["{a}b", "{a}c"]),
            ("{a},b}", &["a}", "b"]),
            ("{{a,b}}", &["{a}", "{b}"]),
            ("{a{b,c}", &["{ab", "{ac"]),
            ("{},a}", &["{},a}"]),
            (r"{a\,b,c}", &["a,b", "c"]),
            ("{-01..1}", &["-01", "000", "001"]),
            ("${a,b}{c,d}", &["${a,b}c", "${a,b}d"]),
        ];
        for (pattern, expected) in cases {
            assert_eq!(brace::expand(pattern).unwrap(), expected, "{pattern}");
        }
    }

    #[test]
    fn an_escaped_path_matches_only_itself() {
        for path in [
            "app/[id]/(a)/page.tsx",
            "!x",
            "#x",
            "a{b,c}",
            "a*b?",
            r"a\b",
            r"\{}",
        ] {
            assert!(matches(&escape(path), path), "{path}");
        }
        assert!(!matches(&escape("app/[id]"), "app/i"));
    }

    #[test]
    fn a_closing_brace_is_part_of_an_item_only_if_a_list_goes_on() {
        assert!(matches("x{a},b}", "xa}") && matches("x{a},b}", "xb"));
        assert!(matches(r"x{a\,}}", "x{a,}}") && matches("x{a}b", "x{a}b"));
    }
}
