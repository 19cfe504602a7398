//! A hook's matcher, which decides by the tool's name whether the agent calls the hook at all.
//!
//! This module tests names against a matcher, and explains a matcher that can never match.

use crate::drill::Location;
use crate::text::pattern;

/// The agents' names for their shell tool, in lower case. A matcher that was copied from another
/// agent's settings often has the wrong one.
const SHELL_TOOLS: [&str; 3] = ["bash", "shell", "run_shell_command"];

/// A pattern with more of `*`, `+` and `{` in a row than this could take too long to match.
const MAX_REPEATS: usize = 4;
/// A pattern with more groups than this could take too long to match.
const MAX_GROUPS: usize = 16;

/// The `matcher` of a hook.
#[derive(Debug)]
pub struct Matcher {
    /// The matcher as it is written, which is empty if it is left out.
    pub text: String,
    pub location: Location,
    selector: Selector,
}

/// What a matcher's text means to one agent.
#[derive(Debug)]
pub enum Selector {
    Everything,
    /// It looks like a matcher for every tool, such as `*`, but matches none in this agent.
    Nothing,
    /// Tool names, which must match exactly.
    Names(Vec<String>),
    /// A JavaScript regular expression, which may match anywhere in the name.
    JavaScriptRegex(regress::Regex),
    /// A regular expression in the dialect of Rust's `regex` crate, which Codex uses.
    RustRegex(regex::Regex),
    /// A regular expression that does not compile, and so matches nothing.
    Invalid,
    /// A regular expression that we do not run, because it could take too long.
    TooSlow,
}

impl Selector {
    /// Returns [`Self::Everything`] for a matcher that is left out, empty or `*`, and otherwise
    /// what `parse` makes of it.
    pub fn everything_or(text: Option<&str>, parse: impl Fn(&str) -> Self) -> Self {
        match text {
            None | Some("" | "*") => Self::Everything,
            Some(text) => parse(text),
        }
    }

    /// Parses a list of exact names such as `Edit|Write`. Returns `None` if the text has anything
    /// besides letters, digits and the characters of `punctuation`.
    pub fn names(text: &str, punctuation: &str) -> Option<Self> {
        let is_plain = text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c));
        if !is_plain {
            return None;
        }
        let names = text.split(['|', ',']).map(|name| name.trim().to_owned());
        Some(Self::Names(names.collect()))
    }

    /// Compiles a JavaScript regular expression.
    pub fn javascript_regex(text: &str) -> Self {
        match regress::Regex::new(text) {
            Err(_) => Self::Invalid,
            Ok(_) if could_take_too_long(text) => Self::TooSlow,
            Ok(regex) => Self::JavaScriptRegex(regex),
        }
    }

    /// Compiles a regular expression in the dialect of Rust's `regex` crate.
    pub fn rust_regex(text: &str) -> Self {
        match regex::Regex::new(text) {
            Ok(regex) => Self::RustRegex(regex),
            Err(_) => Self::Invalid,
        }
    }
}

/// Whether a JavaScript regular expression could take too long to match. The engine backtracks, so
/// its time grows steeply with repeats that are nested or that follow each other.
fn could_take_too_long(text: &str) -> bool {
    // A repeated group that holds a repeat or a choice, for example `(.*)*` or `(a|b)+`.
    let has_nested_repeat = pattern!(r"([*+|}]|[^(]\?).*\)[*+{]").is_match(text);

    // With one group at most, repeats in different alternatives are counted separately.
    let groups = text.matches('(').count();
    let has_repeats_in_a_row = if groups > 1 {
        has_too_many_repeats(text)
    } else {
        text.split('|').any(has_too_many_repeats)
    };

    has_nested_repeat || has_repeats_in_a_row || groups > MAX_GROUPS
}

fn has_too_many_repeats(regex: &str) -> bool {
    regex.matches(['*', '+', '{']).count() > MAX_REPEATS
}

/// A well-known way to write a matcher that never matches.
struct Mistake {
    /// The words that follow "can never match, because".
    why: &'static str,
    fix: String,
}

impl Matcher {
    pub fn new(text: &str, selector: Selector, location: Location) -> Self {
        Self {
            text: text.to_owned(),
            location,
            selector,
        }
    }

    /// Whether it matches `subject`, which is usually a tool's name. A matcher that we cannot
    /// evaluate counts as matching; see [`Self::is_unknown`].
    pub fn matches(&self, subject: &str) -> bool {
        match &self.selector {
            Selector::Everything | Selector::TooSlow => true,
            Selector::Names(names) => names.iter().any(|name| name == subject),
            Selector::JavaScriptRegex(regex) => regex.find(subject).is_some(),
            Selector::RustRegex(regex) => regex.is_match(subject),
            Selector::Nothing | Selector::Invalid => false,
        }
    }

    /// Whether we cannot tell what it matches.
    pub fn is_unknown(&self) -> bool {
        matches!(self.selector, Selector::TooSlow)
    }

    /// Returns why it matches none of `tools`, and how to fix that. The shell tool must come first
    /// in `tools`. A name that we do not know may be a newer tool, so only known mistakes count.
    pub fn defect(&self, tools: &[&str]) -> Option<(String, String)> {
        let text = &self.text;
        if matches!(self.selector, Selector::Invalid) {
            let why = format!("the matcher `{text}` is not a valid regular expression");
            return Some((why, advise_a_tool_name(tools)));
        }
        if tools.iter().any(|tool| self.matches(tool)) {
            return None;
        }

        let Mistake { why, fix } = self.find_mistake(tools)?;
        let why = format!("no hook matched: the matcher `{text}` can never match, because {why}");
        Some((why, fix))
    }

    /// Returns the matcher that the user meant, such as `Bash` for `bash`, if there is no doubt.
    pub fn fixed(&self, tools: &[&str]) -> Option<String> {
        if matches!(self.selector, Selector::Nothing) {
            return Some(".*".to_owned());
        }
        let mut intended = Vec::new();
        for name in self.alternatives() {
            intended.push(intended_tool(name, tools)?);
        }
        Some(intended.join("|"))
    }

    /// Returns the names between the bars, so `^(Edit|Write)$` gives `Edit` and `Write`.
    fn alternatives(&self) -> Vec<&str> {
        self.text
            .split('|')
            .map(|name| name.trim_matches([' ', '^', '$', '(', ')']))
            .collect()
    }

    /// Recognises the mistake in a matcher that matches none of `tools`.
    fn find_mistake(&self, tools: &[&str]) -> Option<Mistake> {
        if matches!(self.selector, Selector::Nothing) {
            return Some(Mistake {
                why: "this agent does not treat it as a wildcard for every tool",
                fix: "Write `.*`, or leave the matcher out.".to_owned(),
            });
        }

        // It is written like a permission rule, as in `Bash(git push*)`.
        if let Some((name, _)) = self.text.split_once('(')
            && let Some(tool) = intended_tool(name, tools)
        {
            return Some(Mistake {
                why: "it is tested against the tool's name only",
                fix: format!(
                    "Write `{tool}` as the matcher, and test the command in the hook or its `if`."
                ),
            });
        }

        if let Some(fixed) = self.fixed(tools) {
            return Some(Mistake {
                why: "tool names are matched exactly, and case counts",
                fix: format!("Write `{fixed}` as the matcher."),
            });
        }

        let names = self.alternatives();
        if matches!(self.selector, Selector::Names(_))
            && names.iter().all(|name| is_mcp_server(name))
        {
            return Some(Mistake {
                why: "a plain name must equal the whole tool name",
                fix: format!("Write `{}__.*` as the matcher.", names[0]),
            });
        }

        let is_command_or_path = self.text.contains([' ', '/']) && !self.text.contains([',', '|']);
        if is_command_or_path {
            return Some(Mistake {
                why: "it is tested against the tool's name, not its input",
                fix: advise_a_tool_name(tools),
            });
        }
        None
    }
}

/// Returns the tool that `name` stands for, if it has the wrong letter case or is another agent's
/// name for the shell tool.
fn intended_tool<'a>(name: &str, tools: &[&'a str]) -> Option<&'a str> {
    if let Some(tool) = tools.iter().find(|tool| tool.eq_ignore_ascii_case(name)) {
        return Some(tool);
    }
    if SHELL_TOOLS.contains(&name.to_lowercase().as_str()) {
        return Some(tools[0]);
    }
    None
}

/// Whether it names an MCP server, like `mcp__github`, and not a tool, like `mcp__github__merge`.
fn is_mcp_server(name: &str) -> bool {
    name.starts_with("mcp__") && name.matches("__").count() == 1
}

/// Returns the advice to write a tool's name, with the first of `tools` as the example.
fn advise_a_tool_name(tools: &[&str]) -> String {
    format!("Write a tool's name, such as `{}`.", tools[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the matcher for a JavaScript regular expression.
    fn matcher(text: &str) -> Matcher {
        let location = Location {
            file: String::new(),
            line: 1,
        };
        Matcher::new(text, Selector::javascript_regex(text), location)
    }

    #[test]
    fn patterns_follow_the_javascript_dialect() {
        let all_but_read = matcher("^(?!Read$).*");
        assert!(!all_but_read.is_unknown());
        assert!(all_but_read.matches("Bash"));
        assert!(!all_but_read.matches("Read"));

        let (why, _) = matcher("(?i)bash").defect(&["Bash"]).unwrap();
        assert!(why.contains("not a valid"));
    }

    #[test]
    fn a_pattern_that_could_take_long_is_unknown() {
        for text in ["(.*)*x", "(.|.)+x", ".*.*.*.*.*x"] {
            assert!(matcher(text).is_unknown(), "{text}");
        }
        assert!(!matcher("^(a__.*|b__.*|c__.*|d__.*|e__.*|Bash)$").is_unknown());
    }
}
