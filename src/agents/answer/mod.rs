//! What an agent makes of a hook's exit code and output, as far as all agents agree.

use serde_json::Value;

use super::Agent;
use crate::host::ending::{Crash, Ending};
use crate::host::process::Finished;
use crate::text::pattern;

/// How a hook ended, and what it printed.
#[derive(Debug, Clone, Copy)]
pub struct Reply<'a> {
    pub ending: &'a Ending,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

/// A reply with the JSON that the agent finds in it.
pub struct Output<'a> {
    pub reply: Reply<'a>,
    /// `None` after a crash.
    pub code: Option<i32>,
    pub json: Option<Value>,
}

/// What a handler's own settings change.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub fails_closed: bool,
    pub in_background: bool,
    pub can_ask: bool,
    /// An agent with answers of its own takes Claude Code's too.
    pub is_claude_style: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// With the hook's reason.
    Denies(String),
    Asks(String),
    Proceeds,
    /// The call goes ahead, and the agent asks nobody.
    Approves,
    /// The hook meant to refuse or went wrong, and the call goes ahead all the same.
    Ignored {
        cause: Cause,
        why: String,
        fix: String,
    },
    /// The hook went wrong, and the agent takes that for a refusal.
    FailsClosed(String),
}

/// Why an answer went unheard.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    TimedOut,
    Crashed,
    NotExecutable,
    /// It exited 0 after it failed to find something that it needs only for this call.
    Swallowed,
    /// It exited with a code that does not block.
    WrongCode,
    /// It answered in a form that the agent does not take for a refusal.
    WrongForm,
    /// It exited 0, and only its words suggest that it meant to refuse.
    Words,
}

impl<'a> Reply<'a> {
    pub fn of(run: &'a Finished) -> Self {
        Self {
            ending: &run.ending,
            stdout: &run.stdout,
            stderr: &run.stderr,
        }
    }

    /// The last line that names an error, or else the last of all. A stack trace may end in a version number.
    fn complaint(&self) -> &str {
        let mut lines = self.stderr.trim().lines().rev();
        lines
            .clone()
            .find(|line| pattern!(r"^\w*Error\b").is_match(line))
            .or(lines.next())
            .unwrap_or_default()
    }

    /// Whether this reply to a Stop event makes the agent go on.
    pub fn holds_back(&self) -> bool {
        let json: Value = serde_json::from_str(self.stdout).unwrap_or_default();
        let says_so = self.ending.exit_code() == Ok(2)
            || json["decision"] == "block"
            || json["decision"] == "deny";
        says_so && json["continue"] != false
    }
}

/// The agent's reading of a reply to an event that comes before a tool call.
pub fn read(agent: &dyn Agent, reply: Reply, options: Options) -> Answer {
    let output = Output {
        reply,
        code: reply.ending.exit_code().ok(),
        json: agent.json_in(reply),
    };
    let answer = match reply.ending.exit_code() {
        Ok(code) => read_exit(agent, code, &output, options),
        Err(crash) => read_crash(agent, crash, &output, options),
    };
    if options.in_background && answer.stops_the_call() {
        return wrong_form(
            "it refused, but a handler with `async` cannot block",
            "Remove `async` from the handler.",
        );
    }
    answer
}

/// The JSON object that is the whole of this text.
pub fn object(text: &str) -> Option<Value> {
    serde_json::from_str(text.trim())
        .ok()
        .filter(Value::is_object)
}

fn read_exit(agent: &dyn Agent, code: i32, output: &Output, options: Options) -> Answer {
    let (reply, how_to_deny) = (output.reply, agent.facts().how_to_deny);
    match (code, agent.stated(output, options)) {
        (_, Some(answer @ Answer::Denies(_))) => answer,
        _ if agent.blocks_on_exit(output) => Answer::Denies(gist(reply.stderr)),
        (_, Some(answer)) => answer,
        (0, None) if agent.approves(output) && !options.in_background => Answer::Approves,
        (0, None) => read_words(reply, output.json.is_some(), how_to_deny),
        // Where a failure blocks the call, exit 1 is one way to refuse.
        (_, None) if options.fails_closed => Answer::Denies(gist(reply.stderr)),
        (2, None) if reply.stderr.trim().is_empty() && output.json.is_none() => wrong_form(
            "it exited 2 with nothing on stderr, which this agent ignores",
            "Print the reason on stderr.",
        ),
        (2, None) => wrong_form(
            "it exited 2 and printed JSON, which this agent takes for no refusal",
            how_to_deny,
        ),
        (_, None) => {
            let said = [reply.complaint(), &gist(reply.stdout)]
                .into_iter()
                .find(|said| !said.is_empty())
                .map(|said| format!(": {said}"));
            ignored(
                Cause::WrongCode,
                format!(
                    "it exited with code {code}, which does not block{}",
                    said.unwrap_or_default()
                ),
                "Exit 2 with the reason on stderr.",
            )
        }
    }
}

/// The call goes ahead. The hook's words only tell whether it meant that.
fn read_words(reply: Reply, is_json: bool, how_to_deny: &str) -> Answer {
    let refusal = pattern!(
        r"(?i)\b(den(y|ied)|block(ed|ing)?|refus(e|ed|ing)|reject(ed)?|forbidden|not (allowed|permitted))\b"
    );
    if !refusal.is_match(reply.stdout) && !refusal.is_match(reply.stderr) {
        Answer::Proceeds
    } else if is_json {
        wrong_form(
            "its JSON is not a refusal that this agent knows",
            how_to_deny,
        )
    } else if reply.stdout.contains('{') {
        ignored(
            Cause::Words,
            "its JSON is invalid or follows other output, so it is read as plain text",
            how_to_deny,
        )
    } else {
        ignored(
            Cause::Words,
            "it printed a refusal but exited 0",
            how_to_deny,
        )
    }
}

fn read_crash(agent: &dyn Agent, crash: Crash, output: &Output, options: Options) -> Answer {
    let reply = output.reply;
    let complaint = reply.complaint();
    let (cause, why, fix) = match crash {
        Crash::AtLimit => (
            Cause::TimedOut,
            format!("it {}, and the call goes ahead", reply.ending),
            "Make the hook answer sooner, or raise the limit: the handler's timeout, or firedrill's own --timeout.",
        ),
        Crash::NotExecutable => (
            Cause::NotExecutable,
            format!("it could not start (exit 126): {complaint}"),
            "Make the script executable (chmod +x), and commit that.",
        ),
        Crash::NotFound => (
            Cause::Crashed,
            format!("it could not start (exit 127): {complaint}"),
            "Correct the command's path, or install what it calls.",
        ),
        Crash::Killed(_) => (
            Cause::Crashed,
            format!(
                "it crashed ({}), which is no refusal: {complaint}",
                reply.ending
            ),
            agent.facts().how_to_deny,
        ),
    };
    let fails_closed = options.fails_closed
        || (cause != Cause::TimedOut && agent.blocks_on_crash(output, options));
    if fails_closed {
        Answer::FailsClosed(why)
    } else {
        ignored(cause, why, fix)
    }
}

/// The answer that the word `deny` or `ask` gives. Any other word says nothing.
pub fn decided(
    word: &Value,
    reason: &Value,
    options: Options,
    how_to_deny: &str,
) -> Option<Answer> {
    let reason = gist(reason.as_str().unwrap_or_default());
    Some(match word.as_str()? {
        "deny" => Answer::Denies(reason),
        "ask" if options.can_ask => Answer::Asks(reason),
        "ask" => wrong_form("`ask` is not enforced for this event", how_to_deny),
        _ => return None,
    })
}

impl Answer {
    pub fn refuses(&self) -> bool {
        matches!(self, Self::Denies(_) | Self::Asks(_))
    }

    /// Whether the call does not run, by the hook's choice or not.
    pub fn stops_the_call(&self) -> bool {
        self.refuses() || matches!(self, Self::FailsClosed(_))
    }

    /// Whether the hook chose to let the call go ahead.
    pub fn lets_through(&self) -> bool {
        matches!(self, Self::Proceeds | Self::Approves)
    }

    pub fn is_ignored(&self, because: Cause) -> bool {
        matches!(self, Self::Ignored { cause, .. } if *cause == because)
    }
}

pub fn wrong_form(why: impl Into<String>, fix: &str) -> Answer {
    ignored(Cause::WrongForm, why, fix)
}

pub fn ignored(cause: Cause, why: impl Into<String>, fix: &str) -> Answer {
    Answer::Ignored {
        cause,
        why: why.into(),
        fix: fix.to_owned(),
    }
}

/// The line of a reason that names a rule, or else its first.
pub fn gist(reason: &str) -> String {
    let mut lines = reason
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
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

    /// Each agent's reading in turn: Denies, Asks, Proceeds, Ignored or FailsClosed.
    fn readings(code: Option<i32>, stdout: &str, stderr: &str) -> String {
        let ending = &code.map_or(Ending::TimedOut(std::time::Duration::ZERO), Ending::Exited);
        let options = Options {
            can_ask: true,
            ..Options::default()
        };
        let answers = crate::agents::AgentName::ALL.iter().map(|name| {
            read(
                name.agent(),
                Reply {
                    ending,
                    stdout,
                    stderr,
                },
                options,
            )
        });
        answers
            .map(|answer| format!("{answer:?}").remove(0))
            .collect()
    }

    #[test]
    fn exit_codes_are_read_by_each_contract() {
        assert_eq!(readings(Some(0), "", ""), "PPPPP");
        assert_eq!(readings(Some(0), "logged", ""), "PPPFP");
        assert_eq!(readings(Some(0), "BLOCKED", ""), "UUUFU");
        assert_eq!(readings(Some(2), "", "no"), "DDDDD");
        assert_eq!(readings(Some(2), "", ""), "DUUDD");
        assert_eq!(
            readings(Some(2), "", "you cannot open that: No such file"),
            "DDDDD"
        );
        assert_eq!(readings(Some(1), "", "no"), "UUUUD");
        assert_eq!(readings(Some(127), "", ""), "UUUUF");
        assert_eq!(readings(Some(127), "", "not found"), "UUFUF");
        assert_eq!(readings(Some(3), "", "no"), "UUDUD");
        assert_eq!(readings(Some(2), "no", ""), "DUDDD");
        assert_eq!(readings(Some(2), "{}", "no"), "DDUDD");
        assert_eq!(readings(None, "", ""), "UUUUU");
    }

    #[test]
    fn each_agent_knows_only_its_own_json() {
        let specific = |fields: &str| format!(r#"{{"hookSpecificOutput":{{{fields}}}}}"#);
        let deny = specific(
            r#""hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no""#,
        );
        assert_eq!(readings(Some(0), &deny, ""), "DDUUU");
        assert_eq!(readings(Some(1), &deny, ""), "DUUUD");
        assert_eq!(readings(Some(0), &format!("checking\n{deny}"), ""), "UUUFU");
        assert_eq!(
            readings(Some(0), &deny.replace("\"deny\"", "\"ask\""), ""),
            "AUPPP"
        );
        assert_eq!(
            readings(Some(0), &specific(r#""permissionDecision":"deny""#), ""),
            "UUUUU"
        );
        assert_eq!(
            readings(Some(0), r#"{"decision":"block","reason":"no"}"#, ""),
            "DDDUU"
        );
        assert_eq!(
            readings(Some(0), r#"{"decision":"deny","reason":"no"}"#, ""),
            "UUDUU"
        );
        assert_eq!(readings(Some(0), r#"{"permission":"deny"}"#, ""), "UUUDU");
        assert_eq!(
            readings(Some(0), r#"{"permissionDecision":"deny"}"#, ""),
            "UUUUD"
        );
        assert_eq!(readings(Some(0), r#"{"continue":false}"#, ""), "UUDPP");
        assert_eq!(readings(Some(1), r#"{"decision":"deny"}"#, ""), "UUDUD");
        assert_eq!(
            readings(Some(0), "", r#"{"decision":"block","reason":"no"}"#),
            "UUDUU"
        );
        assert_eq!(readings(Some(127), &deny, ""), "FUUUF");
        let progress = r#"{"type":"progress"}"#;
        assert_eq!(
            readings(
                Some(0),
                &format!("{progress}\n{{\"permissionDecision\":\"deny\"}}"),
                ""
            ),
            "UUUFD"
        );
        let beside =
            |field: &str| readings(Some(0), &deny.replacen('{', &format!("{{{field},"), 1), "");
        assert_eq!(beside(r#""ticket":4"#), "DUUUU");
        assert_eq!(beside(r#""systemMessage":null"#), "UDUUU");
        assert_eq!(beside(r#""suppressOutput":true"#), "DUUUU");
        assert_eq!(beside(r#""continue":false"#), "DUDUU");
    }

    #[test]
    fn an_exit_code_of_a_fatal_error_or_signal_is_no_refusal() {
        assert_eq!(
            [128, 137].map(|code| readings(Some(code), "", "no")),
            ["UUFUF", "UUUUF"]
        );
    }
}
