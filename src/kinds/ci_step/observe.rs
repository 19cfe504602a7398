//! Carrying out the named step's drills, and finding what keeps it green.

use std::time::Duration;

use anyhow::Result;
use regex::Regex;

use super::files::Found;
use super::named::{Named, Task};
use super::reading;
use super::run::{read, run_step};
use super::service::{Answer, Obstacle, Route, Script};
use crate::drill::workspace::Workspace;
use crate::drill::{Concern, Observation, Observed, Severity};
use crate::hazards::planting::Files;
use crate::host::process::Limits;
use crate::testing::build_failure::UsualOutput;
use crate::testing::checks::faults::{self, Pair};
use crate::testing::checks::{self, Check, Sort};
use crate::text::pattern;
use crate::text::spelling::some_of;

const INSTALL: &str =
    "Make the step pass on sound code. If earlier steps install what it needs, do that in `setup`.";
const MIN_TIME: Duration = Duration::from_secs(10);

pub struct Observer<'a> {
    pub named: &'a Named,
    pub workspace: &'a Workspace,
}

/// What turns a failure into exit 0.
fn swallow() -> &'static Regex {
    pattern!(r"(?m)\|\|\s*(true\b|:\s*$|exit 0|echo\b.*)|^\s*set \+e\s*$|;\s*exit 0\s*$")
}

fn broken(sources: Files) -> Files {
    sources
        .into_iter()
        .map(|(path, text)| (path, format!(") this does not parse (\n{text}")))
        .collect()
}

fn stays_green(obstacle: Obstacle) -> Observed {
    let actual = format!("the check stays green, because of {}", obstacle.why);
    Observed {
        observation: Observation::Quiet,
        ..obstacle.defect(actual)
    }
}

/// A catch that shows the step at work, and proves nothing against wrong code.
fn as_check(observed: Observed) -> Observed {
    let is_caught =
        observed.has_fired() && observed.twin.as_ref().is_some_and(|twin| twin.is_quiet());
    if is_caught {
        Observed {
            observation: Observation::Sound,
            ..observed
        }
    } else {
        observed
    }
}

/// Runs the script with which an aggregate job decides, once for each job that it needs.
pub fn aggregate(found: &Found, workspace: &Workspace) -> Result<Observed> {
    let observed = found.aggregate(found.service.gathering(&found.step), |answer| {
        let Answer::Run(Ok(script)) = answer else {
            return Ok(None);
        };
        let run = workspace.observe(|worktree| {
            Ok(read(&run_step(
                worktree,
                script,
                &Files::new(),
                workspace.limits(),
            )?))
        });
        run.map(|run| (run.has_fired() || run.is_quiet()).then(|| run.has_fired()))
    })?;
    let unknown = || {
        Observed::unknown("its verdict needs what cannot be supplied here")
            .fix("Have it judge `needs` alone.")
    };
    Ok(if observed.is_check() {
        observed
    } else {
        unknown()
    })
}

impl Observer<'_> {
    pub fn carry_out(&self, task: &Task) -> Result<Observed> {
        let named = self.named;
        let script = match (&named.script, task) {
            (_, Task::OwnSort(_) | Task::Unstarted) if !named.can_fail.get() => {
                return Ok(Observed::not_applicable());
            }
            (Ok(script), _) => script,
            (Err(why), _) => {
                let fix = "Move the check into a script that needs no such input, and drill a step that calls it.";
                return Ok(Observed::unknown(format!("the step cannot be run: {why}")).fix(fix));
            }
        };
        match task {
            Task::Twin(files) => Ok(self.execute(script, files)?.fix(INSTALL)),
            Task::Fault { files, twin } => self.fault(script, files, twin),
            Task::OwnSort(sort) => self.own_sort(script, *sort),
            Task::Unstarted => self.unstarted(script),
            _ => self.broken_source(script),
        }
    }

    /// Runs the script on a commit of the files.
    fn execute(&self, script: &Script, files: &Files) -> Result<Observed> {
        self.workspace.observe(|worktree| {
            let run = run_step(worktree, script, files, self.workspace.limits())?;
            if run.succeeded() {
                self.named.usual_time.set(run.elapsed);
            }
            Ok(read(&run))
        })
    }

    fn broken_source(&self, script: &Script) -> Result<Observed> {
        let started = self
            .named
            .sources(self.workspace, &[], |path| self.named.starts(path))?;
        let all = || self.named.sources(self.workspace, &[], |_| true);
        let mut observed = self.fault(
            script,
            &broken(if started.is_empty() { all()? } else { started }),
            &Files::new(),
        )?;
        // The files that start it may all be none of its business.
        if observed.is_quiet() && observed.location.is_none() && self.named.filter.is_some() {
            let unstarted = self.unstarted(script)?;
            observed = if unstarted.observation == Observation::Defect {
                unstarted
            } else {
                observed
            };
        }
        let observed = as_check(observed);
        self.named
            .can_fail
            .set(observed.observation == Observation::Sound);
        Ok(observed)
    }

    fn filter_against(&self, files: &Files) -> Option<Obstacle> {
        let filter = self
            .named
            .filter
            .as_ref()
            .filter(|_| !files.keys().any(|path| self.named.starts(path)))?;
        let why = format!(
            "the path filter, which leaves out {}",
            some_of(&Vec::from_iter(files.keys()), 2)
        );
        Some(Obstacle::new(
            why,
            "Add the files that the step checks to the filter.",
            filter.location.clone(),
        ))
    }

    fn unstarted(&self, script: &Script) -> Result<Observed> {
        let files = broken(
            self.named
                .sources(self.workspace, &[], |path| !self.named.starts(path))?,
        );
        Ok(match self.filter_against(&files) {
            Some(obstacle) if !files.is_empty() && self.execute(script, &files)?.has_fired() => {
                let actual = format!(
                    "the step fails on files that do not start it, because of {}",
                    obstacle.why
                );
                obstacle.defect(actual).concern(Concern::Leaky).executed()
            }
            _ => Observed::sound("the step does not mind the files that are left out").executed(),
        })
    }

    fn fault(&self, script: &Script, files: &Files, twin: &Files) -> Result<Observed> {
        if files.is_empty() {
            return Ok(Observed::unknown("there is no source file to break")
                .fix("Give the step a fault under `cases` or `claims`."));
        } else if let Route::Green(obstacle) | Route::Elsewhere(obstacle) = &self.named.route {
            return Ok(stays_green(obstacle.clone()));
        } else if let Some(obstacle) = self.filter_against(files) {
            return Ok(stays_green(obstacle));
        }
        Ok(match self.execute(script, files)? {
            green if green.is_quiet() => self.culprit(script, files, &green)?.unwrap_or_else(|| {
                green.fix("Make the step exit non-zero on this fault. If it checks for something else, say what under `cases` or `claims`.")
            }),
            red if red.has_fired() => red.with_twin(self.execute(script, twin)?.fix(INSTALL)),
            crash => crash.fix(INSTALL),
        })
    }

    /// Runs the step again without each thing that could hide a failure, to name the one that does.
    fn culprit(
        &self,
        script: &Script,
        files: &Files,
        green: &Observed,
    ) -> Result<Option<Observed>> {
        let strict = Script {
            shell: ["bash", "-eo", "pipefail", "{0}"].map(str::to_owned).into(),
            ..script.clone()
        };
        let bare = Script {
            text: swallow().replace_all(&script.text, "").into_owned(),
            ..strict.clone()
        };
        let (shell, green) = (
            script.shell.join(" "),
            green.clone().concern(Concern::Broken),
        );
        Ok(if !script.shell[0].ends_with("sh") {
            None
        } else if !shell.contains("-eo pipefail") && self.execute(&strict, files)?.has_fired() {
            let actual = format!(
                "the check stays green: under `{shell}`, without pipefail, a pipe or a later command hides the failure"
            );
            Some(
                green
                    .actual(actual)
                    .fix("Set `shell: bash` on the step, which turns on -e and pipefail."),
            )
        } else if let Some(found) = swallow()
            .find(&script.text)
            .map(|found| found.as_str().trim())
            && self.execute(&bare, files)?.has_fired()
        {
            Some(
                green
                    .actual(format!(
                        "the check stays green: `{found}` hides the failure"
                    ))
                    .fix(format!("Remove `{found}`.")),
            )
        } else {
            None
        })
    }

    fn own_sort(&self, script: &Script, sort: Sort) -> Result<Observed> {
        let (named, languages) = (
            self.named,
            checks::languages(&self.named.found.checks, sort),
        );
        let is_wanted =
            |path: &str| named.starts(path) && !(sort == Sort::Tests && named.may_be_a_test(path));
        let mut best = Observed::not_applicable();
        for Pair { fault, twin } in
            faults::pairs(sort, &named.sources(self.workspace, &languages, is_wanted)?)
        {
            let observed = if sort == Sort::Tests {
                self.with_bugs(script, &fault)?
            } else {
                self.execute(script, &fault)?
            };
            if observed.has_fired() {
                let twin = self.execute(script, &twin)?;
                if twin.is_quiet() {
                    let caught = observed.with_twin(twin);
                    return Ok(if sort == Sort::Tests {
                        caught
                    } else {
                        as_check(caught)
                    });
                }
                best = Observed::unknown(format!(
                    "the step also fails on the harmless twin of {}",
                    sort.fault()
                ));
            } else if !observed.is_quiet() {
                best = observed;
            } else if let Some(culprit) = self.culprit_of(script, &fault, &observed, sort)? {
                return Ok(culprit.severity(Severity::Failure));
            } else if best.observation == Observation::NotApplicable {
                best = self.unmoved(observed, sort, !languages.is_empty());
            }
        }
        Ok(best)
    }

    fn culprit_of(
        &self,
        script: &Script,
        fault: &Files,
        green: &Observed,
        sort: Sort,
    ) -> Result<Option<Observed>> {
        let found = &self.named.found;
        let own: Vec<Check> = found
            .checks
            .iter()
            .filter(|check| check.sort == sort)
            .cloned()
            .collect();
        // Only this step has run, so a later one that looks at its changes has had no say.
        let is_judged_later = (sort == Sort::Format && found.step.are_changes_used)
            || (sort == Sort::Tests && found.step.is_report_judged);
        let read =
            reading::hidden(&found.step, &own).map(|obstacle| stays_green(obstacle).executed());
        Ok(if is_judged_later || read.is_some() || own.is_empty() {
            read
        } else {
            self.culprit(script, fault, green)?
        })
    }

    fn unmoved(&self, green: Observed, sort: Sort, is_seen: bool) -> Observed {
        let found = &self.named.found;
        let fix = match sort {
            Sort::Tests => {
                "See that the step's filter selects tests, and that their status is its own."
            }
            _ => {
                "See that the program is given the source files, and that it fails on what it finds."
            }
        };
        match found.checks.iter().any(|check| check.sort == sort) {
            false if !found.checks.is_empty() => Observed::not_applicable(),
            true if sort == Sort::Format && found.step.are_changes_used => {
                Observed::unknown("a later step judges the formatter's changes")
            }
            true if sort == Sort::Tests && found.step.is_report_judged => {
                Observed::unknown("a later step judges the tests' report")
            }
            true if is_seen || sort == Sort::Tests => {
                let headline = format!("{} stays green on {}", found.step.title(), sort.fault());
                green
                    .headline(headline)
                    .concern(Concern::Broken)
                    .severity(Severity::Warning)
                    .fix(fix)
            }
            _ => green,
        }
    }

    /// Our bugs may not build or may loop, and neither is the step's fault or to its credit.
    fn with_bugs(&self, script: &Script, bugs: &Files) -> Result<Observed> {
        let time = (self.named.usual_time.get() * 5)
            .max(MIN_TIME)
            .min(self.workspace.settings.timeout);
        self.workspace.observe(|worktree| {
            let run = run_step(worktree, script, bugs, Limits::of(time))?;
            Ok(
                match UsualOutput::default()
                    .build_failure(&run.output())
                    .filter(|_| !run.succeeded())
                {
                    Some(complaint) => Observed::unknown(format!(
                        "{} rejected the bugs, and no test did",
                        complaint.tool
                    )),
                    None if run.ending.exit_code().is_err() => Observed::unknown(format!(
                        "with bugs in the code, the step did not end: {}",
                        run.ending
                    )),
                    None => read(&run),
                },
            )
        })
    }
}
