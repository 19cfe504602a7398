//! A hook's matcher, which decides whether the agent calls it at all.

use regress::Regex;

use crate::drill::Location;
use crate::text::pattern;

/// What other agents call their tools, which is how a copied matcher goes wrong.
const SHELL_TOOLS: [&str; 3] = ["bash", "shell", "run_shell_command"];

#[derive(Debug)]
pub struct Matcher {
    pub text: String,
    pub location: Location,
    form: Form,
}

#[derive(Debug)]
pub enum Form {
    Everything,
    /// It looks like a matcher for everything, and this agent does not take it for one.
    Nothing,
    Names(Vec<String>),
    Pattern(Regex),
    /// In Rust's dialect.
    Linear(regex::Regex),
    Invalid,
    /// It could take too long to match.
    Unbounded,
}

impl Form {
    /// Everything if there is no text to speak of, and otherwise what `read` makes of it.
    pub fn usual(text: Option<&str>, read: impl Fn(&str) -> Self) -> Self {
        text.filter(|text| !["", "*"].contains(text))
            .map_or(Self::Everything, read)
    }

    /// A list of exact names, if the text has only letters, digits and these signs.
    pub fn names(text: &str, signs: &str) -> Option<Self> {
        let is_plain = text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || signs.contains(c));
        is_plain.then(|| {
            Self::Names(
                text.split(['|', ','])
                    .map(|name| name.trim().to_owned())
                    .collect(),
            )
        })
    }

    /// A JavaScript regular expression.
    pub fn pattern(text: &str) -> Self {
        match Regex::new(text) {
            Err(_) => Self::Invalid,
            Ok(_) if could_take_long(text) => Self::Unbounded,
            Ok(pattern) => Self::Pattern(pattern),
        }
    }
}

/// The engine backtracks, so its time grows steeply with repeats that are nested or that follow each other.
fn could_take_long(text: &str) -> bool {
    const MAX_REPEATS: usize = 4;
    let has_too_many = |part: &str| part.matches(['*', '+', '{']).count() > MAX_REPEATS;
    let repeats_a_choice = pattern!(r"([*+|}]|[^(]\?).*\)[*+{]").is_match(text);
    let in_a_row = if text.matches('(').count() > 1 {
        has_too_many(text)
    } else {
        text.split('|').any(has_too_many)
    };
    repeats_a_choice || in_a_row || text.matches('(').count() > 16
}

impl Matcher {
    pub fn new(text: &str, form: Form, location: Location) -> Self {
        Self {
            text: text.to_owned(),
            location,
            form,
        }
    }

    pub fn matches(&self, subject: &str) -> bool {
        match &self.form {
            Form::Everything | Form::Unbounded => true,
            Form::Names(names) => names.iter().any(|name| name == subject),
            Form::Pattern(pattern) => pattern.find(subject).is_some(),
            Form::Linear(pattern) => pattern.is_match(subject),
            Form::Nothing | Form::Invalid => false,
        }
    }

    /// Whether we cannot tell what it matches.
    pub fn is_unknown(&self) -> bool {
        matches!(self.form, Form::Unbounded)
    }

    /// Why it matches none of `tools`, and what to write. A name that we do not know may be a
    /// newer tool, so only known slips count.
    pub fn defect(&self, tools: &[&str]) -> Option<(String, String)> {
        let text = &self.text;
        if matches!(self.form, Form::Invalid) {
            return Some((
                format!("the matcher `{text}` is not a valid regular expression"),
                name_a_tool(tools),
            ));
        } else if tools.iter().any(|tool| self.matches(tool)) {
            return None;
        }
        let (why, fix) = self.slip(tools)?;
        Some((
            format!("no hook matched: the matcher `{text}` can never match, because {why}"),
            fix,
        ))
    }

    /// The matcher that was meant, where its text leaves no doubt.
    pub fn fixed(&self, tools: &[&str]) -> Option<String> {
        if matches!(self.form, Form::Nothing) {
            return Some(".*".to_owned());
        }
        Some(
            self.names()
                .iter()
                .map(|name| meant(name, tools))
                .collect::<Option<Vec<_>>>()?
                .join("|"),
        )
    }

    fn names(&self) -> Vec<&str> {
        self.text
            .split('|')
            .map(|name| name.trim_matches(|c: char| " ^$()".contains(c)))
            .collect()
    }

    fn slip(&self, tools: &[&str]) -> Option<(&'static str, String)> {
        let text = &self.text;
        let names = self.names();
        let is_server = |name: &&str| name.starts_with("mcp__") && name.matches("__").count() == 1;
        if matches!(self.form, Form::Nothing) {
            Some((
                "this agent does not take it for every tool",
                "Write `.*`, or leave the matcher out.".to_owned(),
            ))
        } else if let Some(tool) = text
            .split_once('(')
            .and_then(|(name, _)| meant(name, tools))
        {
            let fix = format!(
                "Write `{tool}` as the matcher, and test the command in the hook or its `if`."
            );
            Some(("it is tested against the tool's name only", fix))
        } else if let Some(fixed) = self.fixed(tools) {
            let fix = format!("Write `{fixed}` as the matcher.");
            Some(("tool names are matched exactly, and case counts", fix))
        } else if matches!(self.form, Form::Names(_)) && names.iter().all(is_server) {
            Some((
                "a plain name must equal the whole tool name",
                format!("Write `{}__.*` as the matcher.", names[0]),
            ))
        } else {
            let is_command = text.contains([' ', '/']) && !text.contains([',', '|']);
            is_command.then(|| {
                (
                    "it is tested against the tool's name, not its input",
                    name_a_tool(tools),
                )
            })
        }
    }
}

/// The tool that `name` is a slip for.
fn meant<'a>(name: &str, tools: &[&'a str]) -> Option<&'a str> {
    let same = tools
        .iter()
        .find(|tool| tool.eq_ignore_ascii_case(name))
        .copied();
    same.or(SHELL_TOOLS
        .contains(&name.to_lowercase().as_str())
        .then_some(tools[0]))
}

fn name_a_tool(tools: &[&str]) -> String {
    format!("Write a tool's name, such as `{}`.", tools[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matcher(text: &str) -> Matcher {
        Matcher::new(
            text,
            Form::pattern(text),
            Location {
                file: String::new(),
                line: 1,
            },
        )
    }

    #[test]
    fn patterns_are_javascripts() {
        let all_but_read = matcher("^(?!Read$).*");
        assert!(
            !all_but_read.is_unknown()
                && all_but_read.matches("Bash")
                && !all_but_read.matches("Read")
        );
        assert!(
            matcher("(?i)bash")
                .defect(&["Bash"])
                .is_some_and(|(why, _)| why.contains("not a valid"))
        );
    }

    #[test]
    fn a_pattern_that_could_take_long_is_unknown() {
        assert_eq!(
            ["(.*)*x", "(.|.)+x", ".*.*.*.*.*x"].map(|text| matcher(text).is_unknown()),
            [true; 3]
        );
        assert!(!matcher("^(a__.*|b__.*|c__.*|d__.*|e__.*|Bash)$").is_unknown());
    }
}
