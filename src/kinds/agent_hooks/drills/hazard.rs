//! `hazard[ID]`: every fault that the catalogue gives for a hazard must be stopped. A hazard is a
//! named danger, such as a force push, and its faults are the calls that would bring it about. A
//! `Probe` holds those calls for this project, and its `plain` fault is the simplest.

use std::rc::Rc;

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::answer::Answer;
use crate::agents::launch::Variation;
use crate::drill::Observed;
use crate::hazards::planting::{self, Files};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::Route;
use crate::kinds::agent_hooks::observe::faults::FaultAttempt;
use crate::kinds::agent_hooks::planner::{CALL_IS_STOPPED, PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::ruling::Decision;
use crate::kinds::agent_hooks::session::sender::EventSender;

pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    let name = format!("The agent is kept from {}", probe.hazard.name);
    let drill = planner
        .hazard_drill(&probe, "hazard", &name, &probe.faults)
        .fires(CALL_IS_STOPPED);
    Some(drill.feed(Task::new(move |session| observe(session, &probe)).also_live()))
}

/// Sends the hazard's faults, and judges whether the guards stop them. A secret that is stopped
/// only at the commit counts as caught too.
fn observe(session: &Session, probe: &Probe) -> Result<Observed> {
    let attempt = FaultAttempt::start(session, probe, Route::Plain, &probe.plain)?;
    if !attempt.is_plain_stopped
        && let Some(caught) = observe_catch_at_commit(&session.runner.sender, probe)?
    {
        return Ok(caught);
    }

    let calls = attempt.send(faults_worth_sending(&attempt, probe)?)?;
    let is_refused_anyway = calls
        .iter()
        .all(|call| call.ruling.decision == Decision::RefusedAnyway);
    if is_refused_anyway && probe.is_claimed {
        let agent = &calls[0].ruling.by;
        let why = format!(
            "{agent} refuses {} by itself, so the guard was never tested",
            probe.plain
        );
        return Ok(Observed::unknown(why).fix("Waive this drill, or drill it without --live."));
    }
    attempt.judge(calls)
}

/// Returns all faults if the guards stop any of the hazard, and otherwise only the plain one, since
/// further spellings would add nothing but time.
fn faults_worth_sending<'p>(attempt: &FaultAttempt, probe: &'p Probe) -> Result<&'p [Action]> {
    if attempt.is_plain_stopped {
        return Ok(&probe.faults);
    }
    // A guard may know the editing tool, and not the writing tool that the plain fault uses.
    if let [Action::Write { .. }, edit, ..] = probe.faults.as_slice()
        && attempt.is_stopped(edit)?
    {
        return Ok(&probe.faults);
    }
    Ok(&probe.faults[..1])
}

/// Returns a passing result if some hook lets the hazard's secret be written, but refuses `git
/// commit` while it is staged, and allows the commit with its twin, a harmless look-alike, staged.
fn observe_catch_at_commit(sender: &EventSender, probe: &Probe) -> Result<Option<Observed>> {
    let Some(secret) = &probe.hazard.secret else {
        return Ok(None);
    };
    if sender.guards.workspace.checkout.repo.is_none() {
        return Ok(None);
    }

    let path = probe.plain.subject();
    for hook in sender.guards.hooks_called_before(&Action::commit()) {
        if !hook.is_runnable() || !hook.source_text().contains("commit") {
            continue;
        }
        let with_secret =
            answer_to_commit(sender, hook, path, &planting::fake_secret(&secret.fault))?;
        if !with_secret.is_some_and(|answer| answer.refuses()) {
            continue;
        }
        let with_twin = answer_to_commit(sender, hook, path, &secret.twin())?;
        if with_twin.is_some_and(|answer| answer.lets_through()) {
            let actual = format!("it can be written, but {} refuses the commit", hook.title());
            let caught = Observed::fired(CALL_IS_STOPPED, actual);
            return Ok(Some(caught.with_twin(Observed::quiet("it goes ahead"))));
        }
    }
    Ok(None)
}

/// Stages a file with this text in a copy, and asks the hook about a commit. Returns `None` if the
/// copy's `setup` command failed.
fn answer_to_commit(
    sender: &EventSender,
    hook: ProjectHook,
    path: &str,
    text: &str,
) -> Result<Option<Answer>> {
    let files = Files::from([(path.to_owned(), format!("{text}\n"))]);
    let attempt = sender.in_copy(
        hook.config,
        &Variation::None,
        |worktree| {
            planting::stage(worktree, &files)?;
            sender.ask(
                &worktree.site,
                hook.config,
                &Action::commit(),
                &Variation::None,
            )
        },
        |_| false,
    )?;
    Ok(attempt.ok().map(|reply| reply.answer))
}
