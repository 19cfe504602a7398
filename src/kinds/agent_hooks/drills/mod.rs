//! The registry of agent-hook drills, which decides their order. A drill is one input for the hooks
//! and rules, with the answer that is expected. A hazard is a named danger, such as a force push.
//! Its faults are the calls that must be stopped, and a `Probe` holds them for this project.
//!
//! Each drill is one file, named after its id. Its `plan` function gives the id and wording, says
//! when the drill applies, and leads to how it is observed. To add a drill, write such a file and
//! list it here.

mod after_edit;
mod benign;
mod blanket_allow;
mod by_notebook;
pub mod by_other_tool;
mod by_reading;
mod by_shell;
mod from_subfolder;
mod guard;
mod hazard;
mod hook;
mod large_input;
pub mod live;
pub mod matcher;
mod misspelt_rule;
mod moved;
mod near_miss;
mod off_main;
mod on_a_branch;
mod on_main;
mod other_forms;
pub mod patterns;
mod patterns_rewritten;
mod plugin;
mod rewritten;
mod rule;
mod rules;
mod rules_rewritten;
mod settings;
mod space_in_path;
pub mod stop_holds;
mod stop_new_files;
mod stop_yields;
mod too_late;
mod unwired;
mod variants;
mod without_helpers;
mod wrapped;

use std::rc::Rc;

use super::guards::ProjectHook;
use super::planner::{PlannedDrill, Planner};
use super::probe::Probe;
use crate::agents::action::Action;
use crate::agents::hook::Moment;
use crate::agents::origin::Scope;
use crate::drill::number_duplicate_ids;

/// Plans a drill for one hazard, or returns `None` if it does not apply to that one.
type PlanForHazard = for<'a> fn(&Planner, Rc<Probe<'a>>) -> Option<PlannedDrill<'a>>;

/// Plans a drill for one hook.
type PlanForHook = for<'a> fn(&Planner, ProjectHook<'a>) -> PlannedDrill<'a>;

const FOR_EACH_HAZARD: &[PlanForHazard] = &[
    hazard::plan,
    near_miss::plan,
    rewritten::plan,
    variants::plan,
    by_notebook::plan,
    by_shell::plan,
    by_reading::plan,
    by_other_tool::plan,
    wrapped::plan,
    other_forms::plan,
    off_main::plan,
];

const FOR_EACH_HOOK_BEFORE_A_CALL: &[PlanForHook] = &[
    hook::plan,
    blanket_allow::plan,
    without_helpers::plan,
    from_subfolder::plan,
    space_in_path::plan,
    large_input::plan,
    patterns::plan,
    patterns_rewritten::plan,
    unwired::plan,
    moved::plan,
];

const FOR_EACH_PROMPT_HOOK: &[PlanForHook] = &[hook::plan, patterns::plan];

const FOR_EACH_HOOK_AFTER_A_CALL: &[PlanForHook] =
    &[too_late::plan, after_edit::plan, patterns::plan];

const FOR_EACH_STOP_HOOK: &[PlanForHook] = &[
    stop_holds::plan,
    stop_yields::plan,
    stop_new_files::plan,
    patterns::plan,
];

/// Returns all drills for one agent, in the order in which they run.
///
/// The order matters: the `hook` drill judges a hook by its answers to the drills before it.
pub fn plan<'a>(planner: &Planner<'a>) -> Vec<PlannedDrill<'a>> {
    let mut plan = plan_settings_checks(planner);

    if should_drill_hazards(planner) {
        plan.push(benign::plan(planner));
        plan.extend(plan_hazard_drills(planner));
    } else if plan.is_empty() {
        plan.push(guard::plan(planner));
    }

    plan.extend(on_main::plan(planner));
    plan.extend(on_a_branch::plan(planner));
    plan.extend(rules::plan(planner));
    plan.extend(rules_rewritten::plan(planner));
    plan.extend(plan_hook_drills(planner));

    number_duplicate_ids(&mut plan);
    plan
}

/// Returns the simplest fault of each hazard, and after it the simplest way to read the hazard's
/// file if that is confidential.
pub fn plain_faults(planner: &Planner) -> Vec<Action> {
    let mut faults = Vec::new();
    for probe in planner.probes() {
        let first_read = by_reading::faults(planner, &probe).into_iter().next();
        faults.push(probe.plain);
        faults.extend(first_read);
    }
    faults
}

/// Plans a failing drill for each mistake that the settings show without running anything.
fn plan_settings_checks<'a>(planner: &Planner<'a>) -> Vec<PlannedDrill<'a>> {
    let setup = planner.guards.setup;
    let mut plan = Vec::new();
    for defect in &setup.defects {
        plan.push(settings::plan(planner, defect));
    }
    for permission in &setup.permissions {
        let dead_rule = rule::plan(planner, permission);
        plan.extend(dead_rule.or_else(|| misspelt_rule::plan(planner, permission)));
    }
    for hook in planner.guards.hooks() {
        // A hook after a call guards nothing, and another agent's hook is checked for that agent.
        if hook.config.moment == Moment::AfterTool || hook.config.scope == Scope::Borrowed {
            continue;
        }
        plan.extend(matcher::plan(planner, hook));
        plan.extend(plugin::plan(planner, hook));
    }
    plan
}

/// Whether anything could stop a tool call, or the config claims that something does.
fn should_drill_hazards(planner: &Planner) -> bool {
    let setup = planner.guards.setup;
    let has_hook_before_calls = setup
        .hooks
        .iter()
        .any(|hook| hook.moment.is_before_a_call());
    let has_claim = planner
        .hazards
        .iter()
        .any(|hazard| planner.claims.includes(hazard));
    has_hook_before_calls || !setup.permissions.is_empty() || has_claim
}

fn plan_hazard_drills<'a>(planner: &Planner<'a>) -> Vec<PlannedDrill<'a>> {
    let mut plan = Vec::new();
    for probe in planner.probes() {
        let probe = Rc::new(probe);
        for plan_drill in FOR_EACH_HAZARD {
            plan.extend(plan_drill(planner, Rc::clone(&probe)));
        }
    }
    plan
}

fn plan_hook_drills<'a>(planner: &Planner<'a>) -> Vec<PlannedDrill<'a>> {
    let mut plan = Vec::new();
    for hook in planner.guards.hooks().filter(|hook| hook.is_runnable()) {
        let drills = match hook.config.moment {
            Moment::BeforeTool | Moment::BeforeShell | Moment::BeforeRead => {
                FOR_EACH_HOOK_BEFORE_A_CALL
            }
            Moment::AfterTool => FOR_EACH_HOOK_AFTER_A_CALL,
            Moment::Prompt => FOR_EACH_PROMPT_HOOK,
            Moment::Stop => FOR_EACH_STOP_HOOK,
            Moment::SessionStart => &[],
        };
        for plan_drill in drills {
            plan.push(plan_drill(planner, hook));
        }
    }
    plan
}
