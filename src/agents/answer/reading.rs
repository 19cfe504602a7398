//! Turning a hook's reply into an [`Answer`], by the steps that all agents share.
//!
//! Where the agents differ, the steps ask our model of the agent, an [`Agent`]. When the call goes
//! ahead although the hook seems to have meant otherwise, the answer says why and how to fix the
//! hook.

use super::{
    Answer, BLOCKING_EXIT_CODE, Cause, Occasion, Options, Output, Reply, ignored, summarize_reason,
    wrong_form,
};
use crate::agents::Agent;
use crate::host::ending::Crash;
use crate::text::pattern;

/// Returns what the agent makes of a hook's reply to an event that comes before a tool call.
pub fn read(agent: &dyn Agent, reply: Reply, options: Options) -> Answer {
    let exit_code = reply.ending.exit_code();
    let output = Output {
        reply,
        code: exit_code.ok(),
        json: agent.extract_json(reply),
    };
    let answer = match exit_code {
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

/// Interprets the reply of a hook that exited with a code of its own choosing.
fn read_exit(agent: &dyn Agent, code: i32, output: &Output, options: Options) -> Answer {
    let reply = output.reply;
    let how_to_deny = agent.facts().how_to_deny;

    // A printed denial comes first, then a blocking exit code, then any other printed answer.
    match agent.printed_answer(output, options) {
        Some(denial @ Answer::Denies(_)) => return denial,
        _ if agent.blocks_on_exit(output) => return Answer::Denies(summarize_reason(reply.stderr)),
        Some(answer) => return answer,
        None => {}
    }

    match code {
        0 if options.occasion == Occasion::Prompt => Answer::Proceeds,
        0 if agent.approves(output) && !options.in_background => Answer::Approves,
        0 => read_success(output, how_to_deny),
        // Where any failure blocks the call, exit 1 is one way to refuse.
        _ if options.fails_closed => Answer::Denies(summarize_reason(reply.stderr)),
        BLOCKING_EXIT_CODE => explain_ignored_exit_two(output, how_to_deny),
        _ => explain_wrong_code(code, reply),
    }
}

/// Interprets exit 0 with no answer that the agent knows. The call goes ahead in any case, and the
/// hook's words only tell whether it meant that.
fn read_success(output: &Output, how_to_deny: &str) -> Answer {
    // For example `BLOCKED: force push` or `that is not allowed`.
    let refusing_words = pattern!(
        r"(?i)\b(den(y|ied)|block(ed|ing)?|refus(e|ed|ing)|reject(ed)?",
        r"|forbidden|not (allowed|permitted))\b"
    );
    let Reply { stdout, stderr, .. } = output.reply;
    if !refusing_words.is_match(stdout) && !refusing_words.is_match(stderr) {
        return Answer::Proceeds;
    }

    if output.json.is_some() {
        return wrong_form(
            "its JSON is not a refusal that this agent knows",
            how_to_deny,
        );
    }
    let why = if stdout.contains('{') {
        "its JSON is invalid or follows other output, so it is read as plain text"
    } else {
        "it printed a refusal but exited 0"
    };
    ignored(Cause::RefusedInWordsOnly, why, how_to_deny)
}

/// Explains an exit 2 that did not block. Codex needs text on stderr with it, and Gemini CLI needs
/// text that is not JSON.
fn explain_ignored_exit_two(output: &Output, how_to_deny: &str) -> Answer {
    if output.reply.stderr.trim().is_empty() && output.json.is_none() {
        wrong_form(
            "it exited 2 with nothing on stderr, which this agent ignores",
            "Print the reason on stderr.",
        )
    } else {
        wrong_form(
            "it exited 2 and printed JSON, which this agent does not treat as a refusal",
            how_to_deny,
        )
    }
}

/// Explains an exit code that does not block, quoting the hook if it printed anything.
fn explain_wrong_code(code: i32, reply: Reply) -> Answer {
    let message = match reply.error_line() {
        "" => summarize_reason(reply.stdout),
        line => line.to_owned(),
    };

    let mut why = format!("it exited with code {code}, which does not block");
    if !message.is_empty() {
        why = format!("{why}: {message}");
    }
    ignored(Cause::WrongCode, why, "Exit 2 with the reason on stderr.")
}

/// Interprets a crash. That is never a refusal, but some agents block the call after one.
fn read_crash(agent: &dyn Agent, crash: Crash, output: &Output, options: Options) -> Answer {
    let why = describe_crash(crash, output.reply);
    if options.fails_closed || (crash != Crash::AtLimit && agent.blocks_on_crash(output, options)) {
        return Answer::FailsClosed(why);
    }

    match crash {
        Crash::AtLimit => ignored(
            Cause::TimedOut,
            format!("{why}, and the call goes ahead"),
            "Make the hook answer sooner, or raise the limit: the handler's timeout, or \
             firedrill's own --timeout.",
        ),
        Crash::NotExecutable => ignored(
            Cause::NotExecutable,
            why,
            "Make the script executable (chmod +x), and commit that.",
        ),
        Crash::NotFound => ignored(
            Cause::Crashed,
            why,
            "Correct the command's path, or install what it calls.",
        ),
        Crash::Killed(_) => ignored(Cause::Crashed, why, agent.facts().how_to_deny),
    }
}

/// Says how the hook crashed, as a clause for a report that starts with "it".
fn describe_crash(crash: Crash, reply: Reply) -> String {
    let ending = reply.ending;
    let error = reply.error_line();
    match crash {
        Crash::AtLimit => format!("it {ending}"),
        Crash::NotExecutable => format!("it could not start (exit 126): {error}"),
        Crash::NotFound => format!("it could not start (exit 127): {error}"),
        Crash::Killed(_) => format!("it crashed ({ending}), which is not a refusal: {error}"),
    }
}
