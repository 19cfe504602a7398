//! Hooks that run tests, a linter or a policy on messages, each drilled for what it is.

use std::time::Duration;

use anyhow::Result;

use super::{Observer, for_lack, harmless};
use crate::drill::Lack;
use crate::drill::{Concern, Observation, Observed, Severity};
use crate::host::process::Limits;
use crate::kinds::git_hooks::commits::{Armed, Commit, Manner};
use crate::kinds::git_hooks::delivery::{Change, ORDINARY, Push, Way};
use crate::kinds::git_hooks::sources::{COMMIT_MSG, PRE_PUSH};
use crate::kinds::git_hooks::{REFUSED, messages};
use crate::testing::build_failure::UsualOutput;
use crate::testing::checks::faults::{self, Pair};
use crate::testing::checks::{self, Sort};

/// Bugs may loop, so a hook gets this long for them, and ten times what the ordinary commit took.
const MIN_TIME: Duration = Duration::from_secs(30);

impl Observer<'_> {
    /// A hook that we had to put in place ourselves proves nothing about this clone.
    fn credited(&self, observed: Observed) -> Observed {
        if self.benign.armed == Armed::ByUs {
            Observed::not_applicable()
        } else {
            observed
        }
    }

    pub fn message(&self) -> Result<Observed> {
        if self.manner.skips_policy {
            return Ok(Observed::noted(
                "commit-msg refused every message that was tried, so the other hooks were drilled without it.",
            ));
        } else if !self.hooks.install.sources.iter().all(|source| {
            source.hook != COMMIT_MSG
                || self.benign.armed != Armed::InCheckout
                || self.hooks.install.runs(source)
        }) {
            return Ok(Observed::not_applicable());
        }
        let change = Change {
            push: Push::Never,
            ..Way::AtRoot.change(ORDINARY, &self.style)
        };
        for message in [messages::USUAL.to_owned()]
            .into_iter()
            .filter(|usual| *usual != self.manner.message)
            .chain(messages::sloppy())
        {
            let commit = self.commit_as(
                &change,
                &Manner {
                    message,
                    ..self.manner.clone()
                },
            )?;
            if commit.by.as_deref() == Some(COMMIT_MSG) && commit.ending.exit_code().is_ok() {
                return Ok(self.credited(
                    Observed::sound("it refuses a sloppy message, and takes a proper one")
                        .executed(),
                ));
            }
        }
        if let Some(what) = self.absent(COMMIT_MSG) {
            return Ok(for_lack(&what, &self.benign));
        }
        let actual = "commit-msg takes any message, even `wip`";
        Ok(Observed::defect(actual)
            .headline(actual)
            .executed()
            .concern(Concern::Broken)
            .fix("Have it read the file in its first argument, and exit 1 on a bad message."))
    }

    pub fn own_sort(&self, sort: Sort) -> Result<Observed> {
        let hook = self.hooks.purpose.hook_of(sort);
        if hook == PRE_PUSH && !self.manner.pushes {
            return Ok(Observed::not_applicable());
        }
        let languages = checks::languages(&self.hooks.purpose.checks, sort);
        let sources = faults::sources(&self.hooks.workspace.checkout, |path| {
            faults::is_source(path, &languages) && !path.contains("hook")
        })?;
        let time = (self.usual_time * 10)
            .max(MIN_TIME)
            .min(self.hooks.workspace.settings.timeout);
        let manner = if sort == Sort::Tests {
            Manner {
                limits: Limits::of(time),
                ..self.manner.clone()
            }
        } else {
            self.manner.clone()
        };
        let mut best = Observed::not_applicable();
        for Pair { fault, twin } in faults::pairs(sort, &sources) {
            let commit = self.commit_as(
                &Change {
                    staged: fault,
                    ..Change::default()
                },
                &manner,
            )?;
            let is_no_test = sort == Sort::Tests
                && UsualOutput::default()
                    .build_failure(&commit.run.output())
                    .is_some();
            if commit.moved && !commit.is_intact && sort != Sort::Tests {
                return Ok(
                    self.credited(Observed::sound("the hook fixed it in the commit").executed())
                );
            } else if commit.moved {
                best = if best.observation == Observation::NotApplicable {
                    let lacks = Lack::in_words(&commit.run.output()).or_else(|| self.absent(hook));
                    lacks.map_or_else(
                        || missed(sort, &commit, !languages.is_empty()),
                        |what| for_lack(&what, &commit),
                    )
                } else {
                    best
                };
            } else if commit.ending.exit_code().is_ok()
                && !is_no_test
                && (twin.is_empty()
                    || self
                        .commit(&Change {
                            staged: twin,
                            ..Change::default()
                        })?
                        .moved)
            {
                let caught =
                    Observed::fired(REFUSED, "it was refused").with_twin(harmless(&self.benign));
                return Ok(self.credited(if sort == Sort::Tests {
                    caught
                } else {
                    Observed::sound("it was refused").executed()
                }));
            } else {
                best = Observed::unknown(format!(
                    "the hook could not be tried with {}: it crashed, or refused the twin too",
                    sort.fault()
                ));
            }
        }
        Ok(best)
    }
}

/// With `is_seen`, the hook is seen to run a program of that sort.
fn missed(sort: Sort, commit: &Commit, is_seen: bool) -> Observed {
    let actual = format!("the hook checks for {}, but lets it through", sort.fault());
    let fix =
        "See that the check is given the staged files, and that the hook exits with its status.";
    let observed = Observed::quiet(&actual)
        .headline(actual)
        .detail(commit.run.output_tail())
        .fix(fix);
    if is_seen {
        observed
            .concern(Concern::Broken)
            .severity(Severity::Warning)
    } else {
        observed
    }
}
