//! One text, glob or regular expression that a hook tests a call against.

use std::fmt;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::dialect;
use super::regex_samples::{EDGE, sample_matches};
use crate::text::pattern;

/// How a pattern is compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Syntax {
    Equals,
    Contains,
    Prefix,
    Suffix,
    /// It is one of the words of a command, or one of the folders of a path.
    Word,
    Glob,
    /// The dialect of plain `grep`.
    BasicRegex,
    Regex,
    RegexAtStart,
    WholeRegex,
}

#[derive(Debug, Clone)]
pub struct Pattern {
    pub text: String,
    pub syntax: Syntax,
    /// Compiled when first needed. `None` if we cannot read the pattern.
    regex: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub fn new(text: &str, syntax: Syntax) -> Self {
        Self {
            text: text.to_owned(),
            syntax,
            regex: OnceLock::new(),
        }
    }

    /// Reads a shell's glob, in which a backslash makes the next character plain. One that is only
    /// text between stars, such as `*git\ push*`, is read as that text.
    pub fn from_shell_glob(glob: &str) -> Self {
        let Some(parts) = pattern!(r"(?s)^(\*?)((?:\\.|[^*?\[\\])+)(\*?)$").captures(glob) else {
            return Self::new(glob, Syntax::Glob);
        };
        let syntax = match (&parts[1], &parts[3]) {
            ("*", "*") => Syntax::Contains,
            ("*", _) => Syntax::Suffix,
            (_, "*") => Syntax::Prefix,
            _ => Syntax::Equals,
        };
        Self::new(&pattern!(r"(?s)\\(.)").replace_all(&parts[2], "$1"), syntax)
    }

    /// Whether it matches the subject as its author most likely meant it to, in any letter case.
    pub fn matches(&self, subject: &str) -> bool {
        let regex = self.regex.get_or_init(|| {
            // Without Unicode's tables it compiles many times faster.
            let compile = |is_unicode| {
                RegexBuilder::new(&self.intended_regex())
                    .unicode(is_unicode)
                    .case_insensitive(true)
                    .multi_line(true)
                    .build()
            };
            compile(false).or_else(|_| compile(true)).ok()
        });
        regex
            .as_ref()
            .is_some_and(|regex| regex.is_match(subject.as_bytes()))
    }

    /// Returns texts that it matches, with the placeholders of [`sample_matches`] in them.
    pub fn samples(&self) -> Vec<String> {
        // Letter case is kept as it is written.
        let source = self.intended_regex().replace("(?i)", "");
        match regex_syntax::parse(&source) {
            Ok(regex) => sample_matches(&regex),
            Err(_) => Vec::new(),
        }
    }

    /// Whether it has a choice between the start or end and a separator, as in `(^|/)`.
    pub fn has_optional_separator(&self) -> bool {
        self.samples().iter().any(|sample| sample.contains(EDGE))
    }

    /// Whether [`Self::matches`] leaves out nothing of what the pattern says.
    pub fn is_fully_understood(&self) -> bool {
        !dialect::is_approximated(&self.text)
    }

    /// Whether it is compared as plain text, and not as a glob or a regular expression.
    fn is_plain_text(&self) -> bool {
        use Syntax::{Contains, Equals, Prefix, Suffix, Word};
        matches!(self.syntax, Equals | Contains | Prefix | Suffix | Word)
    }

    /// Returns what the pattern was meant to say, for the `regex` crate.
    fn intended_regex(&self) -> String {
        let text = &self.text;
        // `*.pem` is a glob, and `rm\s+-rf` or `push.*--force` a regex, however they are compared.
        if pattern!(r"^\*\*?/?\*?\.\w+$").is_match(text) && self.syntax != Syntax::Glob {
            return dialect::from_glob(text);
        }
        if self.is_plain_text() && pattern!(r"\\[sb]|[\w ]\.\*[\w -]").is_match(text) {
            return dialect::from_extended(text);
        }

        let plain = regex::escape(text);
        match self.syntax {
            Syntax::Equals => format!("^{plain}$"),
            Syntax::Contains => plain,
            Syntax::Prefix => format!("^{plain}.*"),
            Syntax::Suffix => format!(".*{plain}$"),
            Syntax::Word => format!(r"(^|[\s/]){plain}([\s/]|$)"),
            Syntax::Glob => dialect::from_glob(text),
            Syntax::BasicRegex => dialect::from_basic(text),
            Syntax::Regex => dialect::from_extended(text),
            // A group around a verbose expression could end inside a comment.
            Syntax::RegexAtStart | Syntax::WholeRegex if text.starts_with("(?x)") => {
                dialect::from_extended(text)
            }
            Syntax::RegexAtStart => format!("^(?:{})", dialect::from_extended(text)),
            Syntax::WholeRegex => format!("^(?:{})$", dialect::from_extended(text)),
        }
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.syntax == other.syntax
    }
}

/// Writes it on one line, in backquotes.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_COLUMNS: usize = 80;
        let line = pattern!(r"\s*\n\s*").replace_all(&self.text, " ");
        write!(f, "`{}`", console::truncate_str(&line, MAX_COLUMNS, "…"))
    }
}
