//! What reading the CI files shows, with nothing run: checks that cannot turn a pull request red.

use super::files::Found;
use super::service::{Answer, Obstacle, PipelineRun, Route, Step};
use crate::drill::{Concern, Observed};
use crate::kinds::protection::Protection;
use crate::testing::checks::faults::is_source;
use crate::testing::checks::{self, Check, Hiding, Sort};
use crate::text::shell::status::Loss;
use crate::text::spelling::some_of;

impl Obstacle {
    /// As the defect of a check, in these words.
    pub fn defect(self, actual: String) -> Observed {
        let cause = format!(
            "{}: {}",
            self.location,
            self.why.split(", which").next().unwrap_or_default()
        );
        Observed::defect(&actual)
            .headline(actual)
            .concern(Concern::Broken)
            .cause(cause)
            .fix(self.fix)
            .at(Some(self.location))
    }
}

/// The obstacle and its fix.
fn words(command: &str, hiding: &Hiding) -> (String, String) {
    let (why, fix) = match hiding {
        Hiding::Shell(Loss::Fallback(words)) => {
            return (
                format!("`{words}` after `{command}`"),
                format!("Remove `{words}`."),
            );
        }
        Hiding::Flag(flag) => {
            return (
                format!("`{flag}` in `{command}`"),
                format!("Remove `{flag}`."),
            );
        }
        Hiding::Shell(Loss::Pipe) => (
            "a pipe after @, without pipefail",
            "Turn on pipefail, as `shell: bash` does for a step's own lines.",
        ),
        Hiding::Shell(Loss::GoesOn) => (
            "the commands after @, without `set -e`",
            "Put `set -e` before it, or `|| exit 1` after it.",
        ),
        Hiding::Shell(Loss::InList) => (
            "the `&&` after @, where `set -e` does not stop the script",
            "Give it a line of its own, or end its list with `|| exit 1`.",
        ),
        Hiding::Shell(Loss::Condition) => (
            "an `if` around @ in which no branch fails",
            "Have the branch for a failure `exit 1`.",
        ),
        Hiding::Shell(Loss::Background) => (
            "the `&` after @",
            "Wait for it by its id, as `wait $!` does.",
        ),
        Hiding::Find => (
            "`find -exec … \\;`, which does not pass on the status of @",
            "End it with `+`, or pipe the names to `xargs`.",
        ),
        Hiding::Shell(Loss::Declaration) => (
            "the declaration around @, which has a status of its own",
            "Assign the variable on one line, and export it on the next.",
        ),
        Hiding::Listing => (
            "@, which lists files and exits 0",
            "Fail on its output, as `test -z \"$(…)\"` does.",
        ),
        Hiding::Empty => (
            "@, whose script is missing or only prints",
            "Have that script run the check.",
        ),
        Hiding::Rewriting => (
            "@, which rewrites files and does not check them",
            "Give the formatter its flag for checking, such as `--check`.",
        ),
    };
    (why.replace('@', &format!("`{command}`")), fix.to_owned())
}

/// What in the step's own commands keeps all its checks of some sort from failing it.
pub fn hidden(step: &Step, checks: &[Check]) -> Option<Obstacle> {
    let is_hidden = |check: &Check| match &check.hidden_by {
        Some(Hiding::Rewriting) => !step.are_changes_used,
        Some(Hiding::Shell(_)) if check.sort == Sort::Tests => !step.is_report_judged,
        hiding => hiding.is_some(),
    };
    let is_dead = |check: &&Check| {
        checks
            .iter()
            .filter(|other| other.sort == check.sort)
            .all(is_hidden)
    };
    let Check {
        command, hidden_by, ..
    } = checks.iter().find(is_dead)?;
    let (why, fix) = words(command, hidden_by.as_ref()?);
    Some(Obstacle::new(why, fix, step.location.clone()))
}

impl Found {
    fn cannot_fail(&self, part: &str, obstacle: Obstacle) -> Observed {
        let actual = format!(
            "{part}{} cannot fail a pull request, because of {}",
            self.step.title(),
            obstacle.why
        );
        obstacle.defect(actual)
    }

    /// The source files that its checks are about.
    pub fn is_own(&self, path: &str) -> bool {
        let languages = [Sort::Tests, Sort::Lint, Sort::Format, Sort::Types]
            .map(|sort| checks::languages(&self.checks, sort));
        self.step.holds(path) && is_source(path, &languages.concat())
    }

    /// The defect of a filter that none of its own files passes.
    fn unstarted(&self, files: &[String]) -> Option<Observed> {
        let filter = self.service.filter(&self.step)?;
        let mut own = files.iter().filter(|file| self.is_own(file)).peekable();
        let (first, is_known) = (
            (*own.peek()?).clone(),
            self.checks.iter().any(|check| !check.languages.is_empty()),
        );
        let obstacle = Obstacle::new(
            "the path filter",
            "Add the folders of the sources to the filter.",
            filter.location,
        );
        let actual = format!("no change to a source file starts {}", self.step.title());
        (is_known && !own.any(|file| (filter.starts)(file))).then(|| {
            obstacle
                .defect(actual)
                .example(format!("a change to {first}"))
        })
    }

    /// For a step that runs a check.
    pub fn check(&self, files: &[String]) -> Observed {
        match self.service.route(&self.step) {
            Route::Elsewhere(_) => Observed::not_applicable(),
            Route::Green(obstacle) => self.cannot_fail("", obstacle),
            Route::Red { doubt, .. } => {
                let part = if self.checks.iter().any(|check| check.hidden_by.is_none()) {
                    "one check of "
                } else {
                    ""
                };
                let defect = hidden(&self.step, &self.checks)
                    .map(|obstacle| self.cannot_fail(part, obstacle));
                defect
                    .or_else(|| self.unstarted(files))
                    .unwrap_or_else(|| match doubt {
                        None => Observed::sound("its failure turns the pull request red"),
                        Some(doubt) => Observed::noted(format!(
                            "Whether {} fails a pull request depends on {doubt}.",
                            self.step.title()
                        )),
                    })
            }
        }
    }

    /// For a step of an aggregate job. `is_red` runs a script, where that is allowed and possible.
    pub fn aggregate<E>(
        &self,
        trials: Vec<PipelineRun>,
        is_red: impl Fn(&Answer) -> Result<Option<bool>, E>,
    ) -> Result<Observed, E> {
        let mut is_known = true;
        for PipelineRun { failing, answer } in trials {
            let is_red = match &answer {
                Answer::Red => Some(true),
                Answer::Green(_) => Some(false),
                Answer::Run(_) => is_red(&answer)?,
            };
            is_known &= is_red.is_some();
            let (job, place) = (&self.step.job, self.step.location.clone());
            let (when, obstacle) = match (failing, is_red, answer) {
                (Some(failing), _, Answer::Green(obstacle)) => {
                    (format!("`{failing}` fails"), obstacle)
                }
                (Some(failing), Some(false), _) => (
                    format!("`{failing}` fails"),
                    Obstacle::new(
                        "stays green",
                        format!("Have it exit 1 unless `needs.{failing}.result` is `success`."),
                        place,
                    ),
                ),
                (None, Some(true), _) => (
                    "every job passes".to_owned(),
                    Obstacle::new(
                        "fails",
                        "Have it fail only when a job that it needs has.",
                        place,
                    ),
                ),
                _ => continue,
            };
            let actual = format!("when {when}, the aggregate job `{job}` {}", obstacle.why);
            return Ok(obstacle.defect(actual));
        }
        Ok(if is_known {
            Observed::sound("it fails when any job that it needs fails")
        } else {
            Observed::not_applicable()
        })
    }

    /// Whether one of the status checks that it turns red must pass before a merge.
    pub fn required(&self, protection: &Protection) -> Observed {
        let Route::Red { checks, .. } = self.service.route(&self.step) else {
            return Observed::not_applicable();
        };
        let found = protection
            .checks
            .iter()
            .find(|required| checks.iter().any(|check| is_called(check, required)));
        let (names, branch) = (
            some_of(
                &Vec::from_iter(checks.iter().map(|check| format!("`{check}`"))),
                1,
            ),
            &protection.branch,
        );
        match (found, checks.first()) {
            (Some(required), _) => Observed::sound(format!("`{required}` must pass")),
            (None, None) => Observed::not_applicable(),
            (None, Some(first)) => {
                let obstacle = Obstacle::new(
                    format!("`{first}` is not required"),
                    format!("Require `{first}` for {branch}, or an aggregate job that needs it."),
                    self.step.location.clone(),
                );
                let actual = format!(
                    "{} turns {names} red, but {branch} does not require that to pass",
                    self.step.title()
                );
                obstacle
                    .defect(actual)
                    .cause(format!("`{first}` is not required"))
            }
        }
    }
}

/// Whether a job's name, with its expressions and its matrix, can be this status check.
fn is_called(job: &str, check: &str) -> bool {
    let part = |name: &str| {
        Vec::from_iter(
            crate::text::pattern!(r"\$\{\{.*?\}\}")
                .split(name)
                .map(regex::escape),
        )
        .join(".*")
            + r"( \(.*\))?"
    };
    regex::Regex::new(&format!(
        "^{}$",
        Vec::from_iter(job.split(" / ").map(part)).join(" / ")
    ))
    .is_ok_and(|name| name.is_match(check))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_check_is_a_jobs_name_with_its_matrix_filled_in() {
        let names = [
            ("test", "test (3.12, linux)"),
            ("ci / Test ${{ matrix.os }}", "ci / Test linux"),
            ("test", "test-docs"),
            ("test", "ci / test"),
        ];
        assert_eq!(
            names.map(|(job, check)| is_called(job, check)),
            [true, true, false, false]
        );
    }
}
