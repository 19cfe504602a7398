//! The bits of code that edits are written with, in one language.

use crate::text::pattern;

/// In a template, the words in capitals are filled in, and `GAP` is a line break with the code's own indent.
/// One that is empty does not exist.
pub struct Phrases {
    pub always: &'static str,
    /// What the condition `CODE` becomes so that it never holds.
    pub never: &'static str,
    /// Conditions that always and never hold, though no compiler or linter can tell.
    pub yes: &'static str,
    pub no: &'static str,
    /// An expression that is `THEN` or `ELSE`, by the condition `WHEN`.
    pub choice: &'static str,
    /// A statement that runs `CODE` only `WHEN`.
    pub guard: &'static str,
    /// What ends a simple statement.
    pub end: &'static str,
    /// What parts a guard from the next statement.
    pub gap: &'static str,
    /// Put before a statement of any length, it keeps that from running.
    pub skip: &'static str,
    /// The value that fits every type.
    pub nothing: &'static str,
    /// A statement that fails the running test.
    pub abort: &'static str,
    /// A function for the end of a file, whose `LINES` are run `WHEN`, and one such line.
    pub filler: [&'static str; 2],
}

pub const BRACES: Phrases = Phrases {
    always: "true",
    never: "false",
    yes: r#""".isEmpty()"#,
    no: r#"!"".isEmpty()"#,
    choice: "(WHEN ? THEN : ELSE)",
    guard: "if (WHEN) { CODE }",
    end: ";",
    gap: " ",
    skip: "if (false) ",
    nothing: "",
    abort: "",
    filler: ["", ""],
};

/// In one pass, so that the user's code is never taken for a placeholder.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let value = |found: &regex::Captures| {
        values
            .iter()
            .find(|(name, _)| *name == &found[0])
            .map_or(&found[0], |(_, value)| value)
            .to_owned()
    };
    pattern!("WHEN|THEN|ELSE|CODE|GAP|LINES")
        .replace_all(template, value)
        .into_owned()
}
