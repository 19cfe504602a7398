//! Finds what in a step's own commands hides the failure of a check, such as `|| true`, and words it for the user.
//!
//! A *check* is a program such as a test runner or a linter, and its *sort* says which of those it
//! is. An *obstacle* describes what hides the failure, where that is, and how to fix it.

use super::service::{Obstacle, Step};
use crate::drill::Location;
use crate::testing::checks::{Check, CheckKind, HiddenFailure};
use crate::text::shell::status::Loss;

/// Returns what keeps all the checks of some sort from failing the step. One hidden linter beside one that works is no
/// obstacle, since the step can still fail on lint.
pub fn find_obstacle(step: &Step, checks: &[Check]) -> Option<Obstacle> {
    let check = checks
        .iter()
        .find(|check| is_whole_sort_hidden(step, checks, check.sort))?;
    Some(describe(
        check.hidden_by.as_ref()?,
        &check.command,
        step.location.clone(),
    ))
}

/// Whether the failure of every check of this sort is hidden.
fn is_whole_sort_hidden(step: &Step, checks: &[Check], sort: CheckKind) -> bool {
    checks
        .iter()
        .filter(|check| check.sort == sort)
        .all(|check| is_hidden(step, check))
}

/// Whether the check's failure is lost, with nothing later in the job to make up for that.
fn is_hidden(step: &Step, check: &Check) -> bool {
    match &check.hidden_by {
        None => false,
        // A formatter that rewrites files is a check after all if something like `git diff --exit-code` follows.
        Some(HiddenFailure::Rewriting) => !step.are_changes_used,
        // `pytest || true` is in order if a later step fails on the test report.
        Some(HiddenFailure::Shell(_)) if check.sort == CheckKind::Tests => !step.is_report_judged,
        Some(_) => true,
    }
}

/// Describes how the failure of `command` is hidden, and how to fix that.
fn describe(hiding: &HiddenFailure, command: &str, location: Location) -> Obstacle {
    match hiding {
        HiddenFailure::Shell(loss) => describe_lost_status(loss, command, location),
        HiddenFailure::Flag(flag) => Obstacle::new(
            format!("`{flag}` in `{command}`"),
            format!("Remove `{flag}`."),
            location,
        ),
        HiddenFailure::Find => Obstacle::new(
            "`find -exec … \\;`",
            "End it with `+`, or pipe the names to `xargs`.",
            location,
        )
        .which(format!("does not pass on the status of `{command}`")),
        HiddenFailure::Listing => Obstacle::new(
            format!("`{command}`"),
            "Fail on its output, as `test -z \"$(…)\"` does.",
            location,
        )
        .which("lists files and exits 0"),
        HiddenFailure::Empty => Obstacle::new(
            format!("`{command}`, whose script is missing or only prints"),
            "Have that script run the check.",
            location,
        ),
        HiddenFailure::Rewriting => Obstacle::new(
            format!("`{command}`"),
            "Give the formatter its flag for checking, such as `--check`.",
            location,
        )
        .which("rewrites files and does not check them"),
    }
}

/// Describes how the shell loses the exit status of `command`, and how to fix that.
fn describe_lost_status(loss: &Loss, command: &str, location: Location) -> Obstacle {
    match loss {
        Loss::Fallback(fallback) => Obstacle::new(
            format!("`{fallback}` after `{command}`"),
            format!("Remove `{fallback}`."),
            location,
        ),
        Loss::Pipe => Obstacle::new(
            format!("a pipe after `{command}`, without pipefail"),
            "Turn on pipefail, as `shell: bash` does for a step's own lines.",
            location,
        ),
        Loss::GoesOn => Obstacle::new(
            format!("the commands after `{command}`, without `set -e`"),
            "Put `set -e` before it, or `|| exit 1` after it.",
            location,
        ),
        Loss::InList => Obstacle::new(
            format!("the `&&` after `{command}`, where `set -e` does not stop the script"),
            "Give it a line of its own, or end its list with `|| exit 1`.",
            location,
        ),
        Loss::Condition => Obstacle::new(
            format!("an `if` around `{command}` in which no branch fails"),
            "Add `exit 1` to the branch that handles its failure.",
            location,
        ),
        Loss::Background => Obstacle::new(
            format!("the `&` after `{command}`"),
            "Wait for it by its process id, as `wait $!` does.",
            location,
        ),
        Loss::Declaration => Obstacle::new(
            format!("the declaration around `{command}`"),
            "Assign the variable on one line, and export it on the next.",
            location,
        )
        .which("has a status of its own"),
    }
}
