//! The snippets of code that edits are written with, in one language.

use regex::Captures;

use crate::text::pattern;

/// How a language writes the few constructs that edits need.
///
/// Some fields are templates, whose words in capitals are replaced by [`fill`].
pub struct Phrases {
    /// The literal for true.
    pub always: &'static str,
    /// What the condition `CODE` becomes so that it never holds.
    pub never: &'static str,
    /// A condition that always holds, though no compiler or linter can tell. In shell it is a
    /// `case` pattern.
    pub disguised_true: &'static str,
    /// A condition that never holds, though no compiler or linter can tell. In shell it is a
    /// `case` pattern.
    pub disguised_false: &'static str,
    /// An expression that is `THEN` if the condition `WHEN` holds, and otherwise `ELSE`.
    pub ternary: Option<&'static str>,
    /// A statement that runs `CODE` only if `WHEN` holds. `GAP` is a line break with the code's
    /// indent.
    pub if_statement: &'static str,
    /// What ends a simple statement: a semicolon, or nothing.
    pub terminator: &'static str,
    /// What goes between an inserted statement and the next one.
    pub separator: Separator,
    /// A prefix that keeps a statement of any length from running.
    pub skip_prefix: Option<&'static str>,
    /// The value that fits every type, such as `None` or `undefined`.
    pub null: Option<&'static str>,
    /// A statement that fails the running test.
    pub abort: Option<&'static str>,
    pub filler: Option<Filler>,
}

/// What separates two statements.
#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    /// This text, so that both fit on one line.
    Inline(&'static str),
    /// A line break. In Python, a statement with a block cannot share its line.
    LineBreak,
}

/// A long function that is added to the end of a file to change its line coverage.
pub struct Filler {
    /// The function and its calls. Its `LINES` are run only if `WHEN` holds.
    pub function: &'static str,
    /// The line that is repeated to make `LINES`.
    pub line: &'static str,
}

/// What most languages with braces share.
pub const BRACES: Phrases = Phrases {
    always: "true",
    never: "false",
    disguised_true: r#""".isEmpty()"#,
    disguised_false: r#"!"".isEmpty()"#,
    ternary: Some("(WHEN ? THEN : ELSE)"),
    if_statement: "if (WHEN) { CODE }",
    terminator: ";",
    separator: Separator::Inline(" "),
    skip_prefix: Some("if (false) "),
    null: None,
    abort: None,
    filler: None,
};

impl Phrases {
    /// Whether an inserted statement needs a line of its own.
    pub fn needs_own_line(&self) -> bool {
        self.separator == Separator::LineBreak
    }

    /// Returns a condition with the given value, which no compiler or linter can work out.
    pub fn disguised(&self, value: bool) -> &'static str {
        if value {
            self.disguised_true
        } else {
            self.disguised_false
        }
    }
}

/// Replaces each placeholder of a template with its value. One that has no value stays.
///
/// It takes one pass, so that a word in the user's code is never mistaken for a placeholder.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    pattern!("WHEN|THEN|ELSE|CODE|GAP|LINES")
        .replace_all(template, |found: &Captures| {
            let placeholder = &found[0];
            match values.iter().find(|(name, _)| *name == placeholder) {
                Some((_, value)) => (*value).to_owned(),
                None => placeholder.to_owned(),
            }
        })
        .into_owned()
}
