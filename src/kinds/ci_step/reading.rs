//! Judges a step by reading the CI files, with nothing run: whether its check can turn a pull request red, and whether
//! that blocks the merge.
//!
//! A pull request is *red* if one of its status checks fails. An *obstacle* is something in a CI
//! file that keeps a failing command from turning it red.

use itertools::Itertools;
use regex::Regex;

use super::files::FoundStep;
use super::hidden_failure;
use super::service::{FailureEffect, Obstacle};
use crate::drill::{Concern, Observed};
use crate::kinds::protection::Protection;
use crate::testing::checks::faults::is_source;
use crate::testing::checks::{self, CheckKind};
use crate::text::pattern;
use crate::text::spelling::some_of;

/// What reading shows about a step that runs a check.
pub enum CheckReading {
    /// The check is sound, or has a defect.
    Decided(Box<Observed>),
    /// It depends on something that the files do not show, worded to follow "depends on".
    Uncertain { depends_on: String },
    /// The step is meant for other occasions, such as a release.
    NotForPullRequests,
}

/// Reports an obstacle as a defect, with `actual` as its message. Defects that come from one obstacle get the same cause,
/// and so become one finding.
pub fn defect(obstacle: Obstacle, actual: String) -> Observed {
    Observed::defect(&actual)
        .headline(actual)
        .concern(Concern::Broken)
        .cause(format!("{}: {}", obstacle.location, obstacle.what))
        .fix(obstacle.fix)
        .at(Some(obstacle.location))
}

/// Judges whether a failure of the step's check would turn a pull request red.
pub fn judge_check(found: &FoundStep, project_files: &[String]) -> CheckReading {
    let depends_on = match found.service.route(&found.step) {
        FailureEffect::Red { depends_on, .. } => depends_on,
        FailureEffect::NotForPullRequests(_) => return CheckReading::NotForPullRequests,
        FailureEffect::Green(obstacle) => {
            return CheckReading::Decided(Box::new(cannot_fail(&found.step.title(), obstacle)));
        }
    };

    // A failure of the step would count, but the step may never fail, or never start.
    if let Some(defect) =
        hidden_failure_defect(found).or_else(|| path_filter_defect(found, project_files))
    {
        return CheckReading::Decided(Box::new(defect));
    }

    match depends_on {
        None => CheckReading::Decided(Box::new(Observed::sound(
            "its failure turns the pull request red",
        ))),
        Some(depends_on) => CheckReading::Uncertain { depends_on },
    }
}

/// Returns the defect that `subject`, such as "the step `Test`", cannot fail a pull request.
fn cannot_fail(subject: &str, obstacle: Obstacle) -> Observed {
    let actual = format!("{subject} cannot fail a pull request, because of {obstacle}");
    defect(obstacle, actual)
}

/// Returns a defect if the step's own commands hide the failure of its checks.
fn hidden_failure_defect(found: &FoundStep) -> Option<Observed> {
    let obstacle = hidden_failure::find_obstacle(&found.step, &found.checks)?;
    let has_working_check = found.checks.iter().any(|check| check.hidden_by.is_none());
    let subject = if has_working_check {
        format!("one check of {}", found.step.title())
    } else {
        found.step.title()
    };
    Some(cannot_fail(&subject, obstacle))
}

/// Returns a defect if the path filter leaves out every source file that the step checks.
fn path_filter_defect(found: &FoundStep, project_files: &[String]) -> Option<Observed> {
    let filter = found.service.path_filter(&found.step)?;

    // A check that is known only by a task's name, such as `make test`, could be about any of the files.
    if found.checks.iter().all(|check| check.languages.is_empty()) {
        return None;
    }
    let languages = [
        CheckKind::Tests,
        CheckKind::Lint,
        CheckKind::Format,
        CheckKind::Types,
    ]
    .map(|sort| checks::languages(&found.checks, sort))
    .concat();
    let mut sources = project_files
        .iter()
        .filter(|file| found.step.folder_contains(file) && is_source(file, &languages))
        .peekable();
    let example = *sources.peek()?;
    if sources.any(|file| (filter.admits)(file)) {
        return None;
    }

    let obstacle = Obstacle::new(
        "the path filter",
        "Add the folders of the sources to the filter.",
        filter.location,
    );
    let actual = format!("no change to a source file starts {}", found.step.title());
    Some(defect(obstacle, actual).example(format!("a change to {example}")))
}

/// Judges whether the branch requires one of the status checks that the step's failure turns red. Returns `None` if it
/// turns none red, or their names are not known.
pub fn judge_requirement(found: &FoundStep, protection: &Protection) -> Option<Observed> {
    let FailureEffect::Red { failed_checks, .. } = found.service.route(&found.step) else {
        return None;
    };
    let first = failed_checks.first()?;

    for required in &protection.required_checks {
        if failed_checks.iter().any(|job| can_report_as(job, required)) {
            return Some(Observed::sound(format!("`{required}` must pass")));
        }
    }

    let branch = &protection.branch;
    let quoted: Vec<String> = failed_checks
        .iter()
        .map(|check| format!("`{check}`"))
        .collect();
    let actual = format!(
        "{} turns {} red, but {branch} does not require that to pass",
        found.step.title(),
        some_of(&quoted, 1)
    );
    // The cause names no location, so that all the steps of one job make one finding.
    let observed = Observed::defect(&actual)
        .headline(actual)
        .concern(Concern::Broken)
        .cause(format!("`{first}` is not required"))
        .fix(format!(
            "Require `{first}` for {branch}, or an aggregate job that needs it."
        ))
        .at(Some(found.step.location.clone()));
    Some(observed)
}

/// Whether GitHub could give this name to the status check of a job. `job_name` is as the workflow writes it, and is
/// `caller / callee` for a job of a reusable workflow.
fn can_report_as(job_name: &str, status_check: &str) -> bool {
    let parts = job_name.split(" / ").map(job_name_regex).join(" / ");
    Regex::new(&format!("^{parts}$")).is_ok_and(|regex| regex.is_match(status_check))
}

/// Returns a regex for what GitHub makes of one job's name: it fills in each `${{ … }}`, and may append the values of the
/// job's matrix, as in `test (3.12, linux)`.
fn job_name_regex(name: &str) -> String {
    let filled_in = pattern!(r"\$\{\{.*?\}\}")
        .split(name)
        .map(regex::escape)
        .join(".*");
    format!(r"{filled_in}( \(.*\))?")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drill::Location;

    #[test]
    fn a_status_check_is_a_jobs_name_with_its_matrix_filled_in() {
        assert!(can_report_as("test", "test (3.12, linux)"));
        assert!(can_report_as(
            "ci / Test ${{ matrix.os }}",
            "ci / Test linux"
        ));
        assert!(!can_report_as("test", "test-docs"));
        assert!(!can_report_as("test", "ci / test"));
    }

    #[test]
    fn an_obstacles_clause_is_in_its_message_and_not_in_its_cause() {
        let location = Location {
            file: "ci.yml".to_owned(),
            line: 3,
        };
        let obstacle =
            Obstacle::new("`echo a, which b`", "Remove it.", location).which("`c` needs");

        let observed = cannot_fail("the job `c`", obstacle);

        assert!(
            observed
                .actual
                .ends_with("`echo a, which b`, which `c` needs")
        );
        assert_eq!(
            observed.diagnosis.cause.unwrap(),
            "ci.yml:3: `echo a, which b`"
        );
    }
}
