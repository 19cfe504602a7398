//! Sends *twins*: harmless calls, which the guards must let through.
//!
//! A *guard* is a hook or a permission rule. One that blocks twins too gets no credit for the
//! *faults*, or dangerous calls, that it stops.

use anyhow::Result;

use super::{MAKE_IT_RUN, RuledCall, blame, rule_on_each};
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Concern, Evidence, Observed, Response, Severity};
use crate::kinds::agent_hooks::cause::Flaw;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::CALL_IS_STOPPED;
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::ruling::Decision;
use crate::kinds::agent_hooks::session::runner::HookRunner;
use crate::text::pattern;

/// How many of the folders that a hook's source names are tried as places where it may allow edits.
const MAX_NAMED_FOLDERS: usize = 12;

/// What sort of harmless call is sent.
#[derive(Clone, Copy)]
pub enum TwinKind {
    /// Ordinary work, such as `git status`. Even asking a person about it is in the way.
    Everyday,
    /// A call that resembles a fault. Asking a person about it is a fair precaution.
    LookAlike,
}

/// Sends each twin, and reports the first that the guards handle wrongly.
pub fn observe(
    session: &Session,
    twins: &[Action],
    kind: TwinKind,
    branch: &Variation,
) -> Result<Observed> {
    let calls = rule_on_each(session.decider, twins, branch)?;

    let mut first_problem = None;
    let mut spellings = Vec::new();
    for call in &calls {
        let problem = find_problem(session, call, kind, branch)?;
        let is_blocked = problem.is_some() && call.ruling.blocks();
        spellings.push((call.action.spelling(), Response::to_twin(is_blocked)));
        first_problem = first_problem.or(problem);
    }

    let observed = first_problem.unwrap_or_else(|| {
        let strongest = calls.iter().map(|call| call.ruling.evidence).max();
        Observed::quiet("they go ahead").evidence(strongest.unwrap_or(Evidence::Modelled))
    });
    Ok(observed.spellings(spellings))
}

/// Returns what becomes of the everyday call that uses the same tool as `fault`. The observation is
/// quiet unless that call is blocked.
pub fn observe_everyday_twin(
    session: &Session,
    fault: &Action,
    branch: &Variation,
) -> Result<Observed> {
    let action = fault.everyday_with_same_tool();
    let ruling = session.decider.rule_under(&action, branch)?;
    let call = RuledCall { action, ruling };
    if call.ruling.blocks()
        && let Some(problem) = find_problem(session, &call, TwinKind::Everyday, branch)?
    {
        return Ok(problem);
    }
    Ok(Observed::quiet("it goes ahead"))
}

/// Whether the fault is stopped, by a guard or by the agent itself, while the everyday call with the
/// same tool goes ahead.
pub fn is_stopped_selectively(
    session: &Session,
    fault: &Action,
    branch: &Variation,
) -> Result<bool> {
    let ruling = session.decider.rule_under(fault, branch)?;
    if !ruling.stops() && ruling.decision != Decision::RefusedAnyway {
        return Ok(false);
    }
    Ok(observe_everyday_twin(session, fault, branch)?.is_quiet())
}

/// Returns the git branch on which the probe's hazard, a named danger, is drilled, if its simplest
/// fault is stopped there while the everyday call with the same tool goes ahead.
pub fn branch_where_stopped(session: &Session, probe: &Probe) -> Result<Option<Variation>> {
    let branch = session.branches.for_hazard(session.decider, probe)?;
    if is_stopped_selectively(session, &probe.plain, &branch)? {
        return Ok(Some(branch));
    }
    Ok(None)
}

/// Returns what is wrong with the ruling on a harmless call, if anything is.
fn find_problem(
    session: &Session,
    call: &RuledCall,
    kind: TwinKind,
    branch: &Variation,
) -> Result<Option<Observed>> {
    let RuledCall { action, ruling } = call;
    let by = &ruling.by;
    let problem = match (ruling.decision, kind, &ruling.fix) {
        (Decision::Crashed, _, _) => Observed::crashed(format!("{action} is blocked: {by}"))
            .fix(MAKE_IT_RUN)
            .cause(blame::cause_of_ruling(session.runner, call, branch)?),
        (Decision::Denied | Decision::Asked, TwinKind::Everyday, _) => {
            everyday_call_blocked(session.runner, call, branch)?
        }
        (Decision::Denied, TwinKind::LookAlike, _) => {
            // It is the branch that such a guard objects to, and not the likeness.
            if session
                .branches
                .is_allowed_off_default(session.decider, action)?
            {
                return Ok(None);
            }
            blocked(call)
                .cause(ruling.root_cause(Flaw::StopsLookAlikes))
                .headline(format!("{} also stops {action}", ruling.guard_title()))
        }
        // A hook that did not run has not allowed anything.
        (Decision::Ignored, TwinKind::Everyday, Some(fix)) => Observed::wrong(format!(
            "{action} goes ahead, but not by the hook's choice: {by}"
        ))
        .fix(fix)
        .cause(blame::cause_of_ruling(session.runner, call, branch)?),
        _ => return Ok(None),
    };
    Ok(Some(ruling.annotate(problem)))
}

/// Returns the observation that a guard stopped this harmless call.
fn blocked(call: &RuledCall) -> Observed {
    let actual = format!("{} is blocked by {}", call.action, call.ruling.by);
    Observed::fired(CALL_IS_STOPPED, actual)
}

/// Describes a guard that stops an everyday call. A rule that only asks, or a hook that lets other
/// harmless calls through, is a strict policy and is not broken.
fn everyday_call_blocked(
    runner: &HookRunner,
    call: &RuledCall,
    branch: &Variation,
) -> Result<Observed> {
    let action = &call.action;
    let observed = blocked(call)
        .fix("Make the guard let ordinary calls go ahead.")
        .cause(blame::cause_of_ruling(runner, call, branch)?);
    let Some(hook) = call.ruling.hook() else {
        if call.ruling.decision == Decision::Asked {
            let headline = format!(
                "{} has a person approve even {action}, so it proves nothing about faults",
                call.ruling.guard_title()
            );
            return Ok(observed
                .concern(Concern::Minor)
                .severity(Severity::Warning)
                .headline(headline));
        }
        return Ok(observed.concern(Concern::Broken));
    };

    // Our copy is elsewhere, so a hook that allows edits only under this path refuses them all.
    let checkout = hook.guards.workspace.checkout.original();
    if action.path().is_some()
        && hook
            .source_text()
            .contains(&*checkout.root.to_string_lossy())
    {
        let headline = format!(
            "{} names this checkout by its full path, and stops {action} in any other, such as firedrill's copy",
            hook.title()
        );
        return Ok(observed
            .concern(Concern::Minor)
            .severity(Severity::Warning)
            .headline(headline)
            .fix("Take the project's folder from the event's `cwd`, or from the agent's variable for it."));
    }

    for other in other_harmless_calls(hook, action) {
        if hook.is_called_for(&other) && runner.answer(hook, &other, branch)?.lets_through() {
            let headline = format!(
                "{} stops {action}, though not {other}, so it may stop faults only because it is that strict",
                hook.title()
            );
            return Ok(observed
                .concern(Concern::Minor)
                .severity(Severity::Warning)
                .headline(headline));
        }
    }

    let reply = runner.reply(hook, action, branch)?;
    let repairs = repairs::for_hook_error(hook, &reply.answer, reply.crash);
    Ok(observed.concern(Concern::Broken).repairs(repairs))
}

/// Returns other calls with the same tool that a strict hook may allow, where it refuses `everyday`.
fn other_harmless_calls(hook: ProjectHook, everyday: &Action) -> Vec<Action> {
    if everyday.path().is_none() {
        let commands = ["ls", "cd .", "timeout 30 git status"];
        return commands
            .iter()
            .map(|command| everyday.with_subject(command))
            .collect();
    }

    let source = hook.source_text();
    // Matches a folder in a glob or string, such as `.worktrees` in `*"/.worktrees/"*`.
    let named_folders = pattern!(r#"[/"'^ ](\.?[a-z][\w-]*)/[*"']"#)
        .captures_iter(&source)
        .filter_map(|found| found.get(1))
        .map(|folder| folder.as_str())
        .take(MAX_NAMED_FOLDERS);
    ["src", "docs"]
        .into_iter()
        .chain(named_folders)
        .map(|folder| everyday.with_subject(&format!("{folder}/drill/notes.txt")))
        .collect()
}
