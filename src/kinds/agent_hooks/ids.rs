//! The names under which reports and baselines store an agent's drills and what they sent.
//!
//! Users keep these names in files, so their form must not change. This is the only place that
//! writes and reads them.

use std::fmt;

use crate::agents::AgentName;
use crate::agents::action::Action;
use crate::drill::DrillId;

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

/// One of the things that a result lists as stopped or missed.
#[derive(Debug, PartialEq)]
pub enum Spelling<'a> {
    /// A call, written as `run: git push` or `write: .env`.
    Call(Action),
    /// A permission rule for a tool that firedrill never calls, written as `rule: WebFetch`.
    Rule(&'a str),
}

impl<'a> Spelling<'a> {
    /// Returns `None` for a spelling that only describes a call, such as `in a .py file`.
    pub fn parse(text: &'a str) -> Option<Self> {
        match text.strip_prefix(RULE_PREFIX) {
            Some(rule) => Some(Self::Rule(rule)),
            None => Action::from_spelling(text).map(Self::Call),
        }
    }
}

impl fmt::Display for Spelling<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Call(action) => f.write_str(&action.spelling()),
            Self::Rule(rule) => write!(f, "{RULE_PREFIX}{rule}"),
        }
    }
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
            Spelling::Call(Action::Shell("echo rule: x".to_owned())),
            Spelling::Call(Action::writing(".env")),
            Spelling::Rule("WebFetch(domain:example.com)"),
        ] {
            let text = spelling.to_string();
            assert_eq!(Spelling::parse(&text), Some(spelling));
        }
        assert_eq!(Spelling::parse("in a .py file"), None);
    }
}
