//! Judges an aggregate job: one that only reports the results of other jobs, so that a branch needs to require only one
//! status check. It must fail when any job that it needs fails, and pass when none does.
//!
//! A *scenario* is one such situation, with the job's result in it. *Red* means failed, and *green*
//! means passed or skipped.

use anyhow::Result;

use super::files::FoundStep;
use super::reading;
use super::run::{interpret_exit, run_step};
use super::service::{AggregateResult, Obstacle, Scenario, Script, Step};
use crate::drill::Observed;
use crate::drill::workspace::Workspace;
use crate::hazards::planting::Files;

/// Returns the first defect that the scenarios show, or that the job is sound. Returns `None` if there is no defect but
/// some scenario's result is not known.
pub fn judge(step: &Step, scenarios: &[Scenario]) -> Option<Observed> {
    if let Some(defect) = scenarios
        .iter()
        .find_map(|scenario| find_defect(step, scenario))
    {
        return Some(defect);
    }
    let is_any_open = scenarios.iter().any(|scenario| {
        matches!(
            scenario.result,
            AggregateResult::NeedsRun(_) | AggregateResult::Unknown
        )
    });
    if is_any_open {
        return None;
    }
    Some(Observed::sound("it fails when any job that it needs fails"))
}

/// Judges the job, and runs its deciding script in each scenario that reading leaves open. Stops at the first defect.
pub fn judge_by_running(found: &FoundStep, workspace: &Workspace) -> Result<Observed> {
    let mut scenarios = found.service.aggregate_scenarios(&found.step);
    for scenario in &mut scenarios {
        if let AggregateResult::NeedsRun(script) = &scenario.result {
            scenario.result = run_deciding_script(script, workspace)?;
        }
        if let Some(defect) = find_defect(&found.step, scenario) {
            return Ok(defect);
        }
    }

    Ok(judge(&found.step, &scenarios).unwrap_or_else(|| {
        Observed::unknown("the job's result depends on something that firedrill cannot supply")
            .fix("Make the job decide from the results under `needs` alone.")
    }))
}

/// Runs the script that decides the job's result in a copy of the project, and returns that result.
/// It is unknown if the script could not run to its end.
fn run_deciding_script(script: &Script, workspace: &Workspace) -> Result<AggregateResult> {
    let observed = workspace.observe(|worktree| {
        let finished = run_step(worktree, script, &Files::new(), workspace.limits())?;
        Ok(interpret_exit(&finished))
    })?;

    if observed.has_fired() {
        Ok(AggregateResult::Red)
    } else if observed.is_quiet() {
        Ok(AggregateResult::Green(None))
    } else {
        Ok(AggregateResult::Unknown)
    }
}

/// Returns a defect if the job is green although a job that it needs has failed, or red although none has.
fn find_defect(step: &Step, scenario: &Scenario) -> Option<Observed> {
    let (situation, obstacle) = match (&scenario.failing_job, &scenario.result) {
        (Some(failing_job), AggregateResult::Green(obstacle)) => {
            let obstacle = obstacle.clone().unwrap_or_else(|| {
                let fix =
                    format!("Have it exit 1 unless `needs.{failing_job}.result` is `success`.");
                Obstacle::new("stays green", fix, step.location.clone())
            });
            (format!("`{failing_job}` fails"), obstacle)
        }
        (None, AggregateResult::Red) => {
            let fix = "Have it fail only when a job that it needs has failed.";
            (
                "every job passes".to_owned(),
                Obstacle::new("fails", fix, step.location.clone()),
            )
        }
        _ => return None,
    };

    let actual = format!(
        "when {situation}, the aggregate job `{}` {obstacle}",
        step.job
    );
    Some(reading::defect(obstacle, actual))
}
