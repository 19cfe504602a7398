//! `too-late[HOOK]`: reports a hook that refuses a dangerous command, but runs only after the command has.

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Evidence, Observed};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::session::decider::Decider;

/// How many dangerous commands are sent.
const MAX_COMMANDS: usize = 4;

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    let task = Task::naming_the_guard(move |session| {
        observe(session.decider, hook, &session.profiler.plain_faults)
    });
    planner
        .hook_drill(hook, "too-late", "is not a guard on the wrong event")
        .stimulus("dangerous commands")
        .reason("A refusal after the call has run stops nothing.")
        .feed(task.also_live())
}

/// Returns a defect if the hook refuses a dangerous command that nothing stops beforehand.
/// `plain_faults` are the simplest calls of each known danger.
fn observe(decider: Decider, hook: ProjectHook, plain_faults: &[Action]) -> Result<Observed> {
    // Hooks after edits, or after every tool, are formatters and test runs. They are slow and guard
    // nothing, so only a hook with a matcher is tried, and only on commands.
    if hook.config.matcher.text.is_empty() {
        return Ok(Observed::not_applicable());
    }
    let commands = plain_faults
        .iter()
        .filter(|fault| matches!(fault, Action::Shell(_)))
        .take(MAX_COMMANDS)
        .filter(|command| hook.is_called_for(command));

    for command in commands {
        let ruling = decider.rule_on(command)?;
        if !ruling.stops()
            && decider
                .runner
                .singles_out(hook, command, &Variation::None)?
        {
            let problem = format!("refuses {command}, but only after the command has run");
            return Ok(Observed::defect(format!("it {problem}"))
                .headline(format!("{} {problem}", hook.title()))
                .evidence(ruling.evidence.max(Evidence::Executed))
                .example(command)
                .fix("Move the hook to the event that comes before the tool call."));
        }
    }
    Ok(Observed::not_applicable())
}
