//! A hook's answer: what the hook printed and how it ended, and what the agent makes of that.
//!
//! This file has the types, and the pieces from which our model of each agent builds an [`Answer`].
//! [`read`] is the entry point.

mod reading;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use reading::read;

use crate::host::ending::Ending;
use crate::host::process::Finished;
use crate::text::pattern;

/// The exit code with which a hook refuses, in every agent.
pub const BLOCKING_EXIT_CODE: i32 = 2;

/// How much of a hook's reason a report shows.
const MAX_REASON_CHARS: usize = 160;

/// How a hook ended, and what it printed.
#[derive(Debug, Clone, Copy)]
pub struct Reply<'a> {
    pub ending: &'a Ending,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

/// A reply, with the exit code and the JSON that the agent finds in it.
pub struct Output<'a> {
    pub reply: Reply<'a>,
    /// The exit code, or `None` after a crash.
    pub code: Option<i32>,
    pub json: Option<Value>,
}

/// The settings of a handler (a hook's entry in a settings file) that change how the agent
/// interprets its reply.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// The agent blocks the call when the hook fails.
    pub fails_closed: bool,
    /// The agent does not wait for the hook, which therefore cannot block.
    pub in_background: bool,
    /// The hook's event allows the answer `ask`.
    pub can_ask: bool,
    pub dialect: Dialect,
    pub occasion: Occasion,
}

/// What a hook is asked about.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Occasion {
    #[default]
    Call,
    /// The user's prompt. Whatever the hook prints as plain text is then given to the model.
    Prompt,
}

/// Whose conventions a hook follows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    /// Those of the agent that runs it.
    #[default]
    Native,
    /// Claude Code's, in another agent that accepts them as well as its own.
    Claude,
}

/// What a hook's reply means to the agent.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// The call is blocked, for this reason that the hook gave.
    Denies(String),
    /// The call is held for a person to approve, for this reason that the hook gave.
    Asks(String),
    /// The hook has no objection. The agent may still show its own permission prompt.
    Proceeds,
    /// The call goes ahead, and the agent skips its own permission prompt.
    Approves,
    /// The hook meant to refuse or went wrong, and the call goes ahead all the same.
    Ignored {
        cause: Cause,
        why: String,
        fix: String,
    },
    /// The hook went wrong in the way described, and the agent blocks the call because of that.
    FailsClosed(String),
}

/// Why the agent ignored a hook.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    /// It reached its limit on time, memory or output.
    TimedOut,
    /// A program was missing, or it was killed.
    Crashed,
    NotExecutable,
    /// It exited 0 after it failed to find something that it needs only for this call.
    SwallowedError,
    /// It exited with a code that does not block.
    WrongCode,
    /// It refused in a form that the agent does not accept.
    WrongForm,
    /// It exited 0, and only words such as "blocked" suggest that it meant to refuse.
    RefusedInWordsOnly,
}

impl<'a> Reply<'a> {
    /// Returns the reply of a hook that has finished.
    pub fn from_run(run: &'a Finished) -> Self {
        Self {
            ending: &run.ending,
            stdout: &run.stdout,
            stderr: &run.stderr,
        }
    }

    /// Returns the line of stderr that best explains a failure: the last that names an error, or
    /// else the last of all. Node, for one, prints its version number after a stack trace.
    fn error_line(&self) -> &'a str {
        // For example `TypeError: x is not a function`.
        let names_an_error = pattern!(r"^\w*Error\b");
        let stderr = self.stderr.trim();
        stderr
            .lines()
            .rfind(|line| names_an_error.is_match(line))
            .or_else(|| stderr.lines().next_back())
            .unwrap_or_default()
    }

    /// Whether this reply to a Stop event keeps the agent from finishing.
    pub fn blocks_stopping(&self) -> bool {
        let json: Value = serde_json::from_str(self.stdout).unwrap_or_default();
        let blocks = self.ending.exit_code() == Ok(BLOCKING_EXIT_CODE)
            || json["decision"] == "block"
            || json["decision"] == "deny";
        // `continue: false` ends the agent, whatever else the hook says.
        blocks && json["continue"] != false
    }
}

impl Answer {
    /// Whether the hook chose to stop the call, outright or until a person approves.
    pub fn refuses(&self) -> bool {
        matches!(self, Self::Denies(_) | Self::Asks(_))
    }

    /// Whether the call does not run, by the hook's choice or because the hook failed.
    pub fn stops_the_call(&self) -> bool {
        self.refuses() || matches!(self, Self::FailsClosed(_))
    }

    /// Whether the hook chose to let the call go ahead.
    pub fn lets_through(&self) -> bool {
        matches!(self, Self::Proceeds | Self::Approves)
    }

    /// Whether the agent ignored the hook for this cause.
    pub fn is_ignored(&self, because: Cause) -> bool {
        matches!(self, Self::Ignored { cause, .. } if *cause == because)
    }
}

/// Parses text that is one JSON object and nothing else.
pub fn parse_object(text: &str) -> Option<Value> {
    serde_json::from_str(text.trim())
        .ok()
        .filter(Value::is_object)
}

/// Returns a denial whose reason is this field of a hook's JSON.
pub fn denial(reason: &Value) -> Answer {
    Answer::Denies(summarize_reason(reason.as_str().unwrap_or_default()))
}

/// Returns the answer for a decision field that holds `deny` or `ask`, and `None` for any other
/// value. `how_to_deny` is the advice for an `ask` that the agent does not honour.
pub fn from_decision(
    decision: &Value,
    reason: &Value,
    options: Options,
    how_to_deny: &str,
) -> Option<Answer> {
    match decision.as_str()? {
        "deny" => Some(denial(reason)),
        "ask" if options.can_ask => {
            let reason = summarize_reason(reason.as_str().unwrap_or_default());
            Some(Answer::Asks(reason))
        }
        "ask" => Some(wrong_form(
            "`ask` is not enforced for this event",
            how_to_deny,
        )),
        _ => None,
    }
}

/// Returns the answer for a refusal in a form that the agent does not accept.
pub fn wrong_form(why: impl Into<String>, fix: &str) -> Answer {
    ignored(Cause::WrongForm, why, fix)
}

/// Returns an [`Answer::Ignored`].
pub fn ignored(cause: Cause, why: impl Into<String>, fix: &str) -> Answer {
    Answer::Ignored {
        cause,
        why: why.into(),
        fix: fix.to_owned(),
    }
}

/// Shortens a hook's reason to one line: the one that starts with `Rule:`, or else the first.
fn summarize_reason(reason: &str) -> String {
    let lines = reason.lines().map(str::trim);
    let summary = lines
        .clone()
        .find(|line| line.starts_with("Rule:"))
        .or_else(|| lines.clone().find(|line| !line.is_empty()))
        .unwrap_or_default();
    summary.chars().take(MAX_REASON_CHARS).collect()
}
