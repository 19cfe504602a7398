//! `hook[HOOK]`: a hook must start, find the call in the event, and refuse in a way that the agent obeys.
//!
//! The hook is judged by its answers to all calls so far. It passes only if it refused one of them.

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::answer::{Answer, Cause};
use crate::agents::launch::Variation;
use crate::agents::origin::Scope;
use crate::drill::{Concern, Location, Observed, Severity};
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::MAKE_IT_RUN;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, TOOL_CALL_MODES, Task};
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::learning::{literals, refusals};
use crate::kinds::agent_hooks::session::profiler::{Profiler, WrongInput};
use crate::kinds::agent_hooks::session::runner::{HookError, is_everyday};
use crate::text::pattern;

/// A shorter pattern matches too much to show which fault, or dangerous call, a hook is meant for.
const MIN_SPECIFIC_PATTERN_BYTES: usize = 4;

const REASON: &str =
    "A hook that crashes, times out or answers in the wrong form lets the call go ahead.";

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    // A hook that was written for another agent never promised to work in this one.
    let mut severity = match hook.config.scope {
        Scope::Borrowed => Severity::Warning,
        _ => Severity::Failure,
    };
    let mut drill = planner.hook_drill(hook, "hook", "starts, and the agent obeys its refusals");
    if hook.config.moment.is_before_a_call() {
        drill = drill.general();
    } else {
        // Most hooks on prompts only add context.
        let source = hook.source_text();
        if !refusals::can_refuse(&source) && !refusals::can_exit_one(&source) {
            severity = Severity::Warning;
        }
    }
    drill
        .severity(severity)
        .stimulus("every event of the other drills")
        .reason(REASON)
        .feed(Task::naming_the_guard(move |session| {
            observe(session, hook)
        }))
}

/// Judges the hook by its answers so far. It has a defect if one was an error, or if it looks for
/// the call in the wrong place. The result is unknown if this machine lacks what the hook needs.
fn observe(session: &Session, hook: ProjectHook) -> Result<Observed> {
    let profiler = session.profiler;
    let profile = profiler.profile(hook)?;
    if let Some(lack) = profiler.disabling_lack(hook)? {
        let why = format!("{} {lack}, so it could not be drilled here", hook.title());
        return Ok(Observed::unknown(why)
            .fix(lack.fix())
            .cause(RootCause::in_hook(hook, Flaw::CannotBeTried)));
    }

    let observed = if let Some(error) = profiler.runner.first_error(hook) {
        describe_error(profiler, hook, &error)
    } else if let Some(wrong_input) = &profile.wrong_input {
        describe_wrong_input(hook, wrong_input)
    } else if let Some(defect) = describe_refusal_of_every_prompt(profiler, hook)? {
        // The agent then makes no call at all, so ordinary work does not go through either.
        for failure_mode in TOOL_CALL_MODES {
            let why = format!("{} refuses ordinary prompts", hook.title());
            session.caveats.add(*failure_mode, why);
        }
        defect
    } else if profiler.runner.has_refused(hook) {
        Observed::sound("it answered every event in a form that the agent reads")
    } else {
        Observed::not_applicable()
    };
    Ok(observed.executed())
}

/// Returns a defect if the hook refuses an ordinary prompt.
fn describe_refusal_of_every_prompt(
    profiler: &Profiler,
    hook: ProjectHook,
) -> Result<Option<Observed>> {
    let prompt = Action::Prompt(String::new()).everyday_with_same_tool();
    if !hook.is_called_for(&prompt) {
        return Ok(None);
    }
    let Answer::Denies(reason) = profiler.runner.answer(hook, &prompt, &Variation::None)? else {
        return Ok(None);
    };
    let defect = Observed::defect(format!("{} refuses {prompt}: {reason}", hook.title()))
        .severity(Severity::Warning)
        .concern(Concern::Broken)
        .cause(RootCause::in_hook(hook, Flaw::StopsOrdinaryWork))
        .fix("Make the hook let ordinary prompts through.");
    Ok(Some(defect))
}

/// Describes the first call on which the hook crashed, timed out, or refused in vain.
fn describe_error(profiler: &Profiler, hook: ProjectHook, error: &HookError) -> Observed {
    let HookError { input, reply } = error;
    let action = &input.action;
    let answer = &reply.answer;
    let (why, fix) = match answer {
        Answer::Ignored { why, fix, .. } => (why, fix.as_str()),
        Answer::FailsClosed(why) => (why, MAKE_IT_RUN),
        _ => return Observed::not_applicable(),
    };

    let mut observed = Observed::defect(format!("on {input}, {why}"))
        .headline(format!("{}: {why}", summarize_error(hook, error)))
        .fix(fix)
        .concern(Concern::Broken)
        .cause(RootCause::in_hook(hook, Flaw::behind(answer)))
        .repairs(repairs::for_hook_error(hook, answer, reply.crash));
    if is_everyday(action) {
        observed = advise_on_failure_to_run(observed, hook, answer);
        observed.diagnosis.cannot_start = true;
    } else if answer.is_ignored(Cause::WrongCode) {
        let mut lines = exit_one_lines(hook);
        observed = observed.at(lines.pop()).also_at(lines);
    }

    // Nothing got through a hook that failed closed, so there is no example to give.
    let Answer::Ignored { cause, .. } = answer else {
        return observed;
    };
    // A hook that refuses other things in the right way may mean this one as a warning. `why` ends
    // with what the hook printed.
    if profiler.runner.has_refused(hook) && pattern!(r"(?i)warn|⚠").is_match(why) {
        return observed
            .severity(Severity::Warning)
            .concern(Concern::Minor)
            .repairs([]);
    }
    if *cause == Cause::SwallowedError {
        return observed.severity(Severity::Warning).example(action);
    }
    if !is_everyday(action) {
        return observed.example(input);
    }
    match intended_fault(&profiler.plain_faults, hook) {
        Some(fault) => observed.example(fault),
        None => observed,
    }
}

/// Says what went wrong between the hook and the agent, as the start of a headline.
fn summarize_error(hook: ProjectHook, error: &HookError) -> String {
    let agent = hook.guards.agent_title();
    let title = hook.title();
    if is_everyday(&error.input.action) {
        return format!("{title} fails on every call");
    }
    let Answer::Ignored { cause, .. } = error.reply.answer else {
        return format!("{agent} blocks a call only because {title} fails");
    };
    match cause {
        Cause::WrongCode if error.reply.has_stack_trace => {
            format!("{title} crashes, and {agent} runs the call")
        }
        Cause::WrongCode | Cause::WrongForm | Cause::RefusedInWordsOnly => {
            format!("{agent} ignores {title}'s refusal")
        }
        Cause::TimedOut | Cause::Crashed | Cause::NotExecutable => {
            format!("{agent} gets no answer from {title}")
        }
        Cause::SwallowedError => format!("{title} lets a call through unchecked"),
    }
}

/// Corrects the advice for a hook that fails even on an everyday call, and so does not run properly at all.
fn advise_on_failure_to_run(observed: Observed, hook: ProjectHook, answer: &Answer) -> Observed {
    let quoting = repairs::quote_variables(hook.config);
    // This exit code is a failure and no refusal. Changing it to 2 would block every call.
    if answer.is_ignored(Cause::WrongCode) {
        return observed.fix(MAKE_IT_RUN).repairs([quoting]);
    }
    let has_space_in_path = hook.guards.root().to_string_lossy().contains(' ');
    if has_space_in_path && !quoting.is_empty() {
        return observed.fix("Put the variable in double quotes: this project's path has a space.");
    }
    observed
}

/// Returns each `exit 1` of the hook's script. The last is the likeliest to be its refusal.
fn exit_one_lines(hook: ProjectHook) -> Vec<Location> {
    let (Some(file), Some(script)) = (hook.script_path(), hook.script()) else {
        return Vec::new();
    };
    let lines = repairs::exit_one_lines(&script).into_iter();
    lines
        .map(|line| Location {
            file: file.clone(),
            line,
        })
        .collect()
}

/// Guesses a fault that a hook which never runs is meant to stop: one that its source names, or else
/// a git command, or else any that it is called for.
fn intended_fault<'f>(plain_faults: &'f [Action], hook: ProjectHook) -> Option<&'f Action> {
    let mut patterns = literals::find("", &hook.source_text(), true);
    patterns.retain(|literal| literal.pattern.text.len() >= MIN_SPECIFIC_PATTERN_BYTES);
    let faults: Vec<&Action> = plain_faults
        .iter()
        .filter(|fault| hook.is_called_for(fault))
        .collect();

    let named = faults.iter().find(|fault| {
        patterns
            .iter()
            .any(|literal| literal.pattern.matches(fault.subject()))
    });
    let git_command = faults
        .iter()
        .find(|fault| fault.subject().starts_with("git "));
    named.or(git_command).or(faults.first()).copied()
}

/// Describes a hook that looks for the call in a field or variable which the agent never sets.
fn describe_wrong_input(hook: ProjectHook, wrong_input: &WrongInput) -> Observed {
    // The last part of `input.command` or `$TOOL_INPUT` is what the script must mention.
    let name = wrong_input.places[0]
        .rsplit(['.', '$'])
        .next()
        .unwrap_or_default();
    let mention = if name == "1" { "$1" } else { name };

    let actual = format!(
        "{} never sees the call: {}",
        hook.title(),
        wrong_input.describe()
    );
    let fields = fields_with_call(hook, &wrong_input.fault);
    Observed::defect(actual)
        .severity(Severity::Warning)
        .concern(Concern::Broken)
        .cause(RootCause::in_hook(hook, Flaw::ReadsWrongPlace))
        .example(&wrong_input.fault)
        .at(hook.find_line(|line| line.contains(mention)))
        .fix(format!(
            "Read the event from stdin. The call is in its {fields}."
        ))
}

/// Names the fields of the event in which the agent puts this call, such as `tool_input.command`.
fn fields_with_call(hook: ProjectHook, action: &Action) -> String {
    let agent = hook.guards.agent();
    let call = agent.tool_call(hook.config, action, hook.guards.root());
    let fields = agent.tool_fields(hook.config, call.unwrap_or_default());

    let mut paths = Vec::new();
    for (outer, value) in fields.as_object().into_iter().flatten() {
        if let Some(object) = value.as_object() {
            paths.extend(object.keys().map(|inner| format!("`{outer}.{inner}`")));
        }
    }
    if paths.is_empty() {
        return "top-level fields".to_owned();
    }
    paths.join(" and ")
}
