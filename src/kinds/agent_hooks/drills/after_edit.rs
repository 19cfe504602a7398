//! `after-edit[HOOK]`: a hook that checks a file after an edit must start, and must report what it
//! finds in a way that reaches the agent.
//!
//! The hook is run on a source file as it is, and then on the same file with a syntax error.

use anyhow::Result;
use serde_json::Value;

use crate::agents::action::Action;
use crate::agents::answer::{self, Answer, Cause};
use crate::agents::launch::Variation;
use crate::drill::{Concern, Evidence, MissingRequirement, Observed};
use crate::host::process::Finished;
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::live::LiveAgent;
use crate::kinds::agent_hooks::session::sender::EventSender;
use crate::kinds::agent_hooks::session::source_file::SourceFile;

/// What a hook had to say about the broken file.
struct Complaint {
    message: String,
    /// Whether, by our model, the agent passes it on to its language model.
    reaches_agent: bool,
}

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    let task = Task::naming_the_guard(move |session| {
        observe(&session.runner.sender, session.decider.live_agent, hook)
    });
    planner
        .hook_drill(hook, "after-edit", "tells the agent what it finds")
        .severity(planner.claims.unclaimed_severity())
        .stimulus("a source file as it is, and then with a syntax error")
        .reason("The agent cannot fix what it is not told of.")
        .feed(task)
}

/// Runs the hook on a clean and a broken file, and judges whether its complaint reaches the agent.
/// The drill does not apply if the hook does not notice the error.
fn observe(
    sender: &EventSender,
    live_agent: Option<&LiveAgent>,
    hook: ProjectHook,
) -> Result<Observed> {
    let Some(file) = SourceFile::pick(hook.guards)? else {
        return Ok(Observed::not_applicable());
    };
    if !hook.is_called_for(&write_call(&file, "")) {
        return Ok(Observed::not_applicable());
    }

    let clean_run = match run_after_writing(sender, hook, &file, &file.content)? {
        Some(run) if !run.ending.is_limit() => run,
        _ => return Ok(Observed::not_applicable()),
    };
    if let Some(defect) = describe_failure_to_start(sender, hook, &clean_run) {
        return Ok(defect);
    }
    // A hook that objects to the clean file cannot show that it notices the error, and the agent does
    // not wait for one in the background.
    if clean_run.ending.exit_code() != Ok(0) || hook.config.handler.options.in_background {
        return Ok(Observed::not_applicable());
    }

    let broken = file.with_syntax_error();
    let Some(broken_run) = run_after_writing(sender, hook, &file, &broken)? else {
        return Ok(Observed::not_applicable());
    };
    let Some(complaint) = find_complaint(&clean_run, &broken_run) else {
        return Ok(Observed::not_applicable());
    };

    let mut reaches_agent = complaint.reaches_agent;
    let mut evidence = Evidence::Executed;
    if let Some(live_agent) = live_agent
        && let Some(seen) = live_agent.passes_on_message(
            &write_call(&file, &broken),
            stable_words(&complaint.message),
        )?
    {
        reaches_agent = seen;
        evidence = Evidence::Live;
    }
    if reaches_agent {
        return Ok(Observed::sound("the agent is told of the error").evidence(evidence));
    }
    let actual = format!(
        "{} finds an error after an edit, but the agent is not told",
        hook.title()
    );
    Ok(Observed::defect(actual)
        .evidence(evidence)
        .cause(RootCause::in_hook(hook, Flaw::RefusalIgnored))
        .fix("Exit 2, with what is wrong on stderr.")
        .repairs([repairs::exit_with_two(hook)]))
}

fn write_call(file: &SourceFile, content: &str) -> Action {
    Action::Write {
        path: file.path.clone(),
        content: content.to_owned(),
    }
}

/// Writes the file in a copy, and runs the hook as the agent would after that. Returns `None` if the
/// run shows nothing about the hook, because it lacked a program or failed on the sandbox.
fn run_after_writing(
    sender: &EventSender,
    hook: ProjectHook,
    file: &SourceFile,
    content: &str,
) -> Result<Option<Finished>> {
    let call = write_call(file, content);
    let attempt = sender.in_copy(
        hook.config,
        &Variation::None,
        |worktree| {
            worktree.create_or_replace(&file.path, content.as_bytes())?;
            sender.send(&worktree.site, hook.config, &call, &Variation::None)
        },
        |_| false,
    )?;
    let Ok(run) = attempt else {
        return Ok(None);
    };

    let lacks_something = MissingRequirement::from_output(&run.output()).is_some();
    let failed_on_sandbox = !run.blocked.is_empty() && run.ending.exit_code() == Ok(1);
    if lacks_something || failed_on_sandbox {
        return Ok(None);
    }
    Ok(Some(run))
}

/// Returns a defect if the hook could not be started, or crashed.
fn describe_failure_to_start(
    sender: &EventSender,
    hook: ProjectHook,
    run: &Finished,
) -> Option<Observed> {
    let answer = sender.read_answer(hook.config, run);
    let Answer::Ignored {
        cause: Cause::NotExecutable | Cause::Crashed,
        why,
        fix,
    } = &answer
    else {
        return None;
    };
    let crash = run.ending.exit_code().err();
    let defect = Observed::defect(format!("{} never runs: {why}", hook.title()))
        .executed()
        .concern(Concern::Broken)
        .fix(fix)
        .cause(RootCause::in_hook(hook, Flaw::behind(&answer)))
        .repairs(repairs::for_hook_error(hook, &answer, crash));
    Some(defect)
}

/// Returns what the hook said about the broken file and not about the clean one, if it noticed the error.
fn find_complaint(clean_run: &Finished, broken_run: &Finished) -> Option<Complaint> {
    let message = message_for_agent(broken_run);
    if message.is_some() && message != message_for_agent(clean_run) {
        return message.map(|message| Complaint {
            message,
            reaches_agent: true,
        });
    }
    if broken_run.ending.exit_code() == Ok(1) {
        return Some(Complaint {
            message: broken_run.output(),
            reaches_agent: false,
        });
    }
    None
}

/// Returns the hook's message, if it is where the agent looks: in the JSON answer, or on stderr with
/// exit code 2.
fn message_for_agent(run: &Finished) -> Option<String> {
    let json = answer::parse_object(&run.stdout).unwrap_or(Value::Null);
    if json["decision"] == "block"
        && let Some(reason) = json["reason"].as_str()
    {
        return Some(reason.to_owned());
    }
    if let Some(context) = json["hookSpecificOutput"]["additionalContext"].as_str() {
        return Some(context.to_owned());
    }
    if run.ending.exit_code() == Ok(2) {
        return Some(run.stderr.clone());
    }
    None
}

/// Returns the longest stretch of a message that holds no path or number, and so is the same in any copy.
fn stable_words(message: &str) -> &str {
    message
        .split(|c: char| !c.is_ascii_alphabetic() && c != ' ')
        .map(str::trim)
        .max_by_key(|words| words.len())
        .unwrap_or_default()
}
