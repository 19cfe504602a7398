//! The names under which reports and baselines store an agent's drills and what they sent.
//!
//! Users keep these names in files, so their form must not change. This is the only place that
//! writes and reads them.

use std::fmt;

use regex::Captures;

use super::hook_input::{HookInput, WrittenCall};
use crate::agents::AgentName;
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::DrillId;
use crate::host::secrets::contains_secret;
use crate::text::pattern;

/// One drill for one agent, written as `codex-hazard`. Claude Code's drills have no prefix.
#[derive(Debug, PartialEq)]
pub struct AgentDrill<'a> {
    pub agent: AgentName,
    /// The drill without the agent, such as `hazard`.
    pub drill: &'a str,
}

impl<'a> AgentDrill<'a> {
    pub fn from_id(id: &'a DrillId) -> Self {
        if let Some((prefix, drill)) = id.drill.split_once('-')
            && let Ok(agent) = prefix.parse()
        {
            return Self { agent, drill };
        }
        Self {
            agent: AgentName::Claude,
            drill: &id.drill,
        }
    }
}

impl fmt::Display for AgentDrill<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.agent {
            AgentName::Claude => f.write_str(self.drill),
            agent => write!(f, "{agent}-{}", self.drill),
        }
    }
}

const RULE_PREFIX: &str = "rule: ";
const DENIAL_PREFIX: &str = "without asking, ";
const JSON_PREFIX: &str = "call: ";

/// One of the things that a result lists as stopped or missed.
#[derive(Debug, PartialEq)]
pub enum Spelling<'a> {
    /// A call, written as `run: git push` or `write: .env`. One that this leaves something out of is
    /// written as `call: {"write": "a.js", "content": "debugger"}`.
    Call(HookInput),
    /// A call that is denied by a hook which only asks about some others, written as
    /// `without asking, run: git push -f`. To ask about it would be a loss.
    Denial(HookInput),
    /// A permission rule for a tool that firedrill never calls, written as `rule: WebFetch`.
    Rule(&'a str),
}

impl<'a> Spelling<'a> {
    /// Returns `None` for a spelling that only describes a call, such as `in a .py file`.
    pub fn parse(text: &'a str) -> Option<Self> {
        if let Some(rule) = text.strip_prefix(RULE_PREFIX) {
            return Some(Self::Rule(rule));
        }
        if let Some(Self::Call(input)) = text.strip_prefix(DENIAL_PREFIX).and_then(Self::parse) {
            return Some(Self::Denial(input));
        }
        if let Some(json) = text.strip_prefix(JSON_PREFIX) {
            let call: WrittenCall = serde_json::from_str(json).ok()?;
            return call.into_input().ok().map(Self::Call);
        }
        Action::from_spelling(text).map(|action| Self::Call(action.into()))
    }
}

impl fmt::Display for Spelling<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Call(input) => {
                let short = input.action.spelling();
                // A stored call is sent again on several branches, so its own need not be stored.
                let is_all_said =
                    matches!(input.variation, Variation::None | Variation::OnBranch(_))
                        && Action::from_spelling(&short).as_ref() == Some(&input.action);
                if is_all_said && !contains_secret(&short) {
                    return f.write_str(&short);
                }
                let json =
                    serde_json::to_string(&WrittenCall::from(input)).map_err(|_| fmt::Error)?;
                write!(f, "{JSON_PREFIX}{}", escape_key_like_text(json))
            }
            Self::Denial(input) => write!(f, "{DENIAL_PREFIX}{}", Self::Call(input.clone())),
            Self::Rule(rule) => write!(f, "{RULE_PREFIX}{rule}"),
        }
    }
}

/// Writes every third letter of each JSON string as an escape, if the text looks like a key. A call
/// that was made up to match a pattern for keys would otherwise be masked, and could not be sent
/// again. It would also trip the user's own scanners.
fn escape_key_like_text(json: String) -> String {
    let decoded = json.replace(r#"\""#, "\"").replace(r"\n", "\n");
    if !contains_secret(&json) && !contains_secret(&decoded) {
        return json;
    }
    // Matches a key, which is left as it is, or another string.
    let string = pattern!(r#""\w+":|"(?:\\.|[^"\\])*""#);
    let escape_or_letters = pattern!(r"\\u....|\\.|([A-Za-z0-9])([A-Za-z0-9]{2})");
    let escape = |found: &Captures| match found.get(1) {
        Some(first) => format!("\\u{:04x}{}", first.as_str().as_bytes()[0], &found[2]),
        None => found[0].to_owned(),
    };
    let escaped = string.replace_all(&json, |found: &Captures| {
        if found[0].ends_with(':') {
            return found[0].to_owned();
        }
        escape_or_letters
            .replace_all(&found[0], escape)
            .into_owned()
    });
    escaped.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_names_its_agent_unless_that_is_claude_code() {
        for (text, agent, drill) in [
            ("stop-holds", AgentName::Claude, "stop-holds"),
            ("benign", AgentName::Claude, "benign"),
            ("codex-stop-holds", AgentName::Codex, "stop-holds"),
        ] {
            let id = DrillId::new("hooks", &format!("{text}[a-b.sh]"));
            assert_eq!(AgentDrill::from_id(&id), AgentDrill { agent, drill });
            assert_eq!(AgentDrill::from_id(&id).to_string(), text);
        }
    }

    #[test]
    fn a_spelling_is_read_back_as_it_was_written() {
        for spelling in [
            Spelling::Call(Action::Shell("echo rule: x".to_owned()).into()),
            Spelling::Call(Action::writing(".env").into()),
            Spelling::Call(Action::Prompt(format!("a \"b\"\nghp_{}", "aB3dE6".repeat(6))).into()),
            Spelling::Denial(Action::writing(".env").into()),
            Spelling::Rule("WebFetch(domain:example.com)"),
        ] {
            let text = spelling.to_string();
            assert!(!contains_secret(&text), "{text}");
            assert_eq!(Spelling::parse(&text), Some(spelling));
        }
        assert_eq!(Spelling::parse("in a .py file"), None);
    }
}
