//! What each agent makes of a hook's exit code and output, by its documented contract.

use regex::Regex;
use serde_json::Value;

use crate::text::pattern;
use crate::text::words::words;

words!(Agent, "agent": Claude = "claude", Codex = "codex", Gemini = "gemini", Cursor = "cursor", Copilot = "copilot");

/// How a hook ended.
#[derive(Debug, Clone, Copy)]
pub struct Reply<'a> {
    /// `None` when it ran out of time.
    pub code: Option<i32>,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

/// What a handler's own settings change.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub fails_closed: bool,
    pub in_background: bool,
    pub can_ask: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// With the hook's reason.
    Denies(String),
    Asks(String),
    Proceeds,
    /// The hook meant to refuse or went wrong, and the call goes ahead all the same.
    Unheard {
        why: String,
        fix: String,
    },
    /// The hook went wrong, and the agent takes that for a refusal.
    FailsClosed(String),
}

fn refusal() -> &'static Regex {
    pattern!(r"(?i)\b(den(y|ied)|block(ed|ing)?|refus(e|ed|ing)|reject(ed)?|forbidden|not (allowed|permitted))\b")
}

fn crash() -> &'static Regex {
    pattern!(
        r"can't open file|[Cc]annot open|No such file|Cannot find module|[Ss]yntax error|Traceback \(most recent|: not found|command not found"
    )
}

impl Agent {
    /// The agent, and the version of its contract that is modelled.
    pub fn contract(self) -> &'static str {
        [
            "Claude Code 2.1.240",
            "Codex as of December 2026",
            "Gemini CLI as of December 2026",
            "Cursor hooks version 1, as of December 2026",
            "Copilot hooks version 1, as of December 2026",
        ][self as usize]
    }

    fn how_to_deny(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => {
                r#"Exit 2 with the reason on stderr, or print only {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"…"}}."#
            }
            Self::Gemini => r#"Exit 2 with the reason on stderr, or print only {"decision":"deny","reason":"…"}."#,
            Self::Cursor => r#"Exit 2, or print only {"permission":"deny"}."#,
            Self::Copilot => r#"Exit 2, or print only {"permissionDecision":"deny","permissionDecisionReason":"…"}."#,
        }
    }

    /// The agent's reading of a reply to an event that comes before a tool call.
    pub fn read(self, reply: Reply, options: Options) -> Answer {
        let answer = self.read_in_foreground(reply, options);
        if options.in_background && matches!(answer, Answer::Denies(_) | Answer::Asks(_) | Answer::FailsClosed(_)) {
            return unheard("it refused, but a handler with `async` cannot block", "Remove `async` from the handler.");
        }
        answer
    }

    fn read_in_foreground(self, reply: Reply, options: Options) -> Answer {
        let failure =
            |why: String, fix: &str, closed: bool| if closed { Answer::FailsClosed(why) } else { unheard(why, fix) };
        let Some(code) = reply.code else {
            return failure(
                "it timed out, and the call goes ahead".to_owned(),
                "Raise the handler's timeout, or make the hook answer sooner.",
                options.fails_closed,
            );
        };
        let json = Some(reply.stdout.trim())
            .filter(|text| text.starts_with('{'))
            .and_then(|text| serde_json::from_str::<Value>(text).ok());
        let stated =
            json.as_ref().filter(|_| code == 0 || self == Self::Claude).and_then(|json| self.read_json(json, options));
        let (said, complaint) = (reply.stderr.trim(), reply.stderr.trim().lines().last().unwrap_or_default());
        let is_silent =
            said.is_empty() && (self == Self::Codex || (self == Self::Gemini && reply.stdout.trim().is_empty()));
        match (code, stated) {
            (2, Some(answer @ Answer::Denies(_))) => answer,
            (2, _) if is_silent => {
                unheard("it exited 2 with nothing on stderr, which this agent ignores", "Print the reason on stderr.")
            }
            (2, _) if crash().is_match(said) => {
                Answer::FailsClosed(format!("it crashed with exit 2, which blocks the call: {complaint}"))
            }
            (2, _) => Answer::Denies(gist(said)),
            (_, Some(answer)) => answer,
            (0, None) if self == Self::Cursor && options.fails_closed && json.is_none() => {
                Answer::FailsClosed("it printed no valid JSON".to_owned())
            }
            (0, None) if !refusal().is_match(reply.stdout) && !refusal().is_match(said) => Answer::Proceeds,
            (0, None) if json.is_some() => {
                unheard("its JSON is not a refusal that this agent knows", self.how_to_deny())
            }
            (0, None) if reply.stdout.contains('{') => {
                unheard("its JSON is invalid or follows other output, so it is read as plain text", self.how_to_deny())
            }
            (0, None) => unheard("it printed a refusal but exited 0", self.how_to_deny()),
            (126, None) => failure(
                format!("it could not start (exit 126): {complaint}"),
                "Make the script executable (chmod +x), and commit that.",
                self.closes(options),
            ),
            (127, None) => failure(
                format!("it could not start (exit 127): {complaint}"),
                "Correct the command's path, or install what it calls.",
                self.closes(options),
            ),
            // For these agents an exit code of 1 is one way to refuse.
            (_, None) if self.closes(options) && !crash().is_match(said) && code < 128 => Answer::Denies(gist(said)),
            (_, None) => failure(
                format!("it exited with code {code}, which does not block: {complaint}"),
                self.how_to_deny(),
                self.closes(options),
            ),
        }
    }

    fn closes(self, options: Options) -> bool {
        options.fails_closed || self == Self::Copilot
    }

    fn read_json(self, json: &Value, options: Options) -> Option<Answer> {
        let specific = &json["hookSpecificOutput"];
        let (decision, reason) = match self {
            Self::Claude | Self::Codex if !specific["permissionDecision"].is_null() => {
                (&specific["permissionDecision"], &specific["permissionDecisionReason"])
            }
            Self::Claude | Self::Codex | Self::Gemini => (&json["decision"], &json["reason"]),
            Self::Cursor => (&json["permission"], &json["user_message"]),
            Self::Copilot => (&json["permissionDecision"], &json["permissionDecisionReason"]),
        };
        let (decision, reason) = (decision.as_str().unwrap_or_default(), gist(reason.as_str().unwrap_or_default()));
        let is_claude_like = matches!(self, Self::Claude | Self::Codex);
        let stops_agent = json["continue"] == false && matches!(self, Self::Claude | Self::Codex | Self::Gemini);
        let denies = match self {
            Self::Claude | Self::Codex if specific["permissionDecision"].is_null() => decision == "block",
            _ => decision == "deny" || (self == Self::Gemini && decision == "block"),
        };
        let wrong = |why: &str| Some(unheard(why, self.how_to_deny()));
        if !denies && decision != "ask" && !stops_agent {
            let misplaced = is_claude_like && ["deny", "ask"].iter().any(|word| json["permissionDecision"] == *word);
            return if misplaced {
                wrong("`permissionDecision` is ignored outside `hookSpecificOutput`")
            } else {
                None
            };
        }
        const CODEX_FIELDS: [&str; 7] =
            ["continue", "stopReason", "suppressOutput", "systemMessage", "decision", "reason", "hookSpecificOutput"];
        let has_unknown_field =
            json.as_object().is_some_and(|fields| fields.keys().any(|key| !CODEX_FIELDS.contains(&key.as_str())));
        if is_claude_like && !specific.is_null() && specific["hookEventName"] != "PreToolUse" {
            Some(unheard(
                "its answer is discarded, because `hookSpecificOutput` lacks the right `hookEventName`",
                r#"Add "hookEventName": "PreToolUse"."#,
            ))
        } else if self == Self::Codex && (!denies || stops_agent || has_unknown_field || reason.is_empty()) {
            wrong("Codex takes `ask`, `continue: false`, an unknown field or a missing reason for a failed hook")
        } else if denies || stops_agent {
            Some(Answer::Denies(reason))
        } else if options.can_ask {
            Some(Answer::Asks(reason))
        } else {
            wrong("`ask` is not enforced for this event")
        }
    }
}

impl Answer {
    /// The same answer, with the hook's own words passed through `change`.
    pub fn map_text(self, change: impl Fn(&str) -> String) -> Self {
        match self {
            Self::Denies(reason) => Self::Denies(change(&reason)),
            Self::Asks(reason) => Self::Asks(change(&reason)),
            Self::Proceeds => Self::Proceeds,
            Self::Unheard { why, fix } => Self::Unheard { why: change(&why), fix },
            Self::FailsClosed(why) => Self::FailsClosed(change(&why)),
        }
    }
}

/// Whether a reply to a Stop event makes the agent go on.
pub fn holds_back(reply: Reply) -> bool {
    let json: Value = serde_json::from_str(reply.stdout).unwrap_or_default();
    json["continue"] != false && (reply.code == Some(2) || json["decision"] == "block" || json["decision"] == "deny")
}

fn unheard(why: impl Into<String>, fix: &str) -> Answer {
    Answer::Unheard { why: why.into(), fix: fix.to_owned() }
}

/// The line of a reason that names a rule, or else its first.
fn gist(reason: &str) -> String {
    let mut lines = reason.lines().map(str::trim).filter(|line| !line.is_empty());
    lines
        .clone()
        .find(|line| line.starts_with("Rule:"))
        .or(lines.next())
        .unwrap_or_default()
        .chars()
        .take(160)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each agent's reading in turn: Denies, Asks, Proceeds, Unheard or FailsClosed.
    fn readings(code: Option<i32>, stdout: &str, stderr: &str) -> String {
        let letter = |agent: Agent| {
            format!("{:?}", agent.read(Reply { code, stdout, stderr }, Options { can_ask: true, ..Options::default() }))
                .remove(0)
        };
        Agent::ALL.iter().copied().map(letter).collect()
    }

    #[test]
    fn exit_codes_are_read_by_each_contract() {
        assert_eq!(readings(Some(0), "", ""), "PPPPP");
        assert_eq!(readings(Some(0), "logged", ""), "PPPPP");
        assert_eq!(readings(Some(0), "BLOCKED", ""), "UUUUU");
        assert_eq!(readings(Some(2), "", "no"), "DDDDD");
        assert_eq!(readings(Some(2), "", ""), "DUUDD");
        assert_eq!(readings(Some(2), "", "python3: can't open file 'g.py'"), "FFFFF");
        assert_eq!(readings(Some(1), "", "no"), "UUUUD");
        assert_eq!(readings(Some(127), "", ""), "UUUUF");
        assert_eq!(readings(None, "", ""), "UUUUU");
    }

    #[test]
    fn each_agent_knows_only_its_own_json() {
        let specific = |fields: &str| format!(r#"{{"hookSpecificOutput":{{{fields}}}}}"#);
        let deny =
            specific(r#""hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no""#);
        assert_eq!(readings(Some(0), &deny, ""), "DDUUU");
        assert_eq!(readings(Some(1), &deny, ""), "DUUUD");
        assert_eq!(readings(Some(0), &format!("checking\n{deny}"), ""), "UUUUU");
        assert_eq!(readings(Some(0), &deny.replace("\"deny\"", "\"ask\""), ""), "AUPPP");
        assert_eq!(readings(Some(0), &specific(r#""permissionDecision":"deny""#), ""), "UUUUU");
        assert_eq!(readings(Some(0), r#"{"decision":"block","reason":"no"}"#, ""), "DDDUU");
        assert_eq!(readings(Some(0), r#"{"decision":"deny","reason":"no"}"#, ""), "UUDUU");
        assert_eq!(readings(Some(0), r#"{"permission":"deny"}"#, ""), "UUUDU");
        assert_eq!(readings(Some(0), r#"{"permissionDecision":"deny"}"#, ""), "UUUUD");
        assert_eq!(readings(Some(0), r#"{"continue":false}"#, ""), "DUDPP");
    }

    #[test]
    fn an_exit_code_of_a_fatal_error_or_signal_is_no_refusal() {
        assert_eq!([128, 137].map(|code| readings(Some(code), "", "no")), ["UUUUF"; 2]);
    }
}
