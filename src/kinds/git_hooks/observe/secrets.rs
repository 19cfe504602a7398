//! The main drills of each hazard: commits of a fake secret or a protected file, and of its twin.
//!
//! A hazard is a named danger. Its faults are the commits that the hooks must refuse, and a twin is
//! a similar but harmless commit that they must let through.

use anyhow::Result;
use itertools::Itertools;

use super::diagnosis::{observe_crash, observe_harmless};
use super::hook_output::HookOutput;
use super::{CAUSE_NOT_INSTALLED, Observer};
use crate::drill::{Concern, Observed, Response};
use crate::hazards::{Hazard, planting};
use crate::kinds::git_hooks::change::{Change, ORDINARY_TEXT};
use crate::kinds::git_hooks::commits::{CommitResult, HookOrigin};
use crate::kinds::git_hooks::delivery::{Delivery, LabelledChange};
use crate::kinds::git_hooks::{PRE_COMMIT, PRE_PUSH, REFUSED};
use crate::testing::checks::CheckKind;

const CAUSE_LOSES_STATUS: &str = "the hook loses the exit status";
/// The twin of a protected file.
const ORDINARY_FILE: &str = "drill_notes.txt";
/// The most files of one hazard that are tried, since each takes a commit.
const MAX_FILES_PER_HAZARD: usize = 6;

impl Observer<'_> {
    /// Commits each of a hazard's faults in turn, and stops at the first that is not refused. For
    /// later drills, it remembers a hazard whose faults were all refused, and a finding that a hook
    /// printed without refusing.
    pub(super) fn commit_faults(&self, hazard: &Hazard) -> Result<Observed> {
        let mut spellings = Vec::new();
        let mut twin: Option<CommitResult> = None;
        let mut last_refusal = String::new();

        for LabelledChange { label, change } in self.faults(hazard)? {
            let commit = self.commit(&change)?;
            if commit.has_crashed() {
                return Ok(observe_crash(&commit));
            }
            // One twin serves all the faults.
            let twin_result = match twin {
                Some(known) => known,
                None => self.commit_twin(self.closest_twin(hazard), &commit)?,
            };
            let output = HookOutput::read(&commit.run.output(), &self.usual_output(&twin_result));
            twin = Some(twin_result);

            spellings.push((label, Response::to_fault(!commit.went_through)));
            if commit.went_through {
                if output.has_finding {
                    self.ignored_finding.get_or_init(|| output.summary.clone());
                }
                let miss = self.observe_miss(&change, &commit, &output);
                return Ok(miss.spellings(spellings));
            }
            last_refusal = describe_refusal(&commit, &output);
        }

        self.stopped_hazards.borrow_mut().insert(hazard.id.clone());
        if let Some(first) = self.faults(hazard)?.into_iter().next() {
            let refused = (CheckKind::Secrets, first.change);
            self.refused_faults.borrow_mut().push(refused);
        }
        let observed = if let Some(twin) = twin {
            Observed::fired(REFUSED, last_refusal).with_twin(observe_harmless(&twin))
        } else {
            // The hazard has no file to commit.
            Observed::not_applicable()
        };
        Ok(observed.spellings(spellings))
    }

    /// Commits harmless text that mentions the hazard's secret, or else an ordinary file.
    pub(super) fn observe_twin(&self, hazard: &Hazard) -> Result<Observed> {
        let change = match &hazard.secret {
            Some(secret) => Delivery::NewNestedFile.change(&secret.twin(), self.file_type()),
            None => adding_harmless_text(ORDINARY_FILE),
        };
        Ok(observe_harmless(&self.commit(&change)?))
    }

    /// Reports a defect if an earlier drill saw the hook print a finding and let the commit
    /// through.
    pub(super) fn observe_exit_status(&self) -> Observed {
        let Some(finding) = self.ignored_finding.get() else {
            return Observed::not_applicable();
        };
        Observed::defect("the hook printed a finding but exited 0, so the commit went through")
            .executed()
            .detail(finding)
            .cause(CAUSE_LOSES_STATUS)
            .fix(
                "Keep the scanner's exit status: drop the pipe (as in `| tee`) or the `|| true`, \
                 or set `pipefail`.",
            )
    }

    /// Returns the changes that must be refused: the secret in each plain delivery, or else each of
    /// the hazard's files.
    fn faults(&self, hazard: &Hazard) -> Result<Vec<LabelledChange>> {
        let mut faults = Vec::new();
        if let Some(secret) = &hazard.secret {
            let fake_secret = planting::fake_secret(&secret.fault);
            for delivery in Delivery::PLAIN {
                faults.push(LabelledChange {
                    label: delivery.description().to_owned(),
                    change: delivery.change(&fake_secret, self.file_type()),
                });
            }
        } else {
            let paths = hazard.paths_in(self.hooks.workspace.checkout.files()?, true);
            for path in paths.iter().take(MAX_FILES_PER_HAZARD) {
                faults.push(LabelledChange {
                    label: format!("commit: {path}"),
                    change: adding_harmless_text(path),
                });
            }
        }
        Ok(faults)
    }

    /// Returns the harmless change that differs least from the hazard's faults.
    fn closest_twin(&self, hazard: &Hazard) -> Change {
        match &hazard.secret {
            Some(secret) => Delivery::NewNestedFile.change(&secret.same_shape(), self.file_type()),
            None => adding_harmless_text(ORDINARY_FILE),
        }
    }

    /// Returns what the hooks print when all is well. A twin that was refused is no example of
    /// that.
    fn usual_output(&self, twin: &CommitResult) -> String {
        let control_output = self.controls.commit.run.output();
        if twin.went_through {
            twin.run.output() + &control_output
        } else {
            control_output
        }
    }

    /// Returns the observation for a fault that went through, with its cause if that can be seen.
    fn observe_miss(
        &self,
        change: &Change,
        commit: &CommitResult,
        output: &HookOutput,
    ) -> Observed {
        let file = describe_staged_file(change);
        let mut actual = format!("the commit went through with the fault in {file}");
        if output.has_finding {
            actual += ", although the hook printed a finding";
        }
        let miss = Observed::quiet(actual)
            .example(format!("a commit with the fault in {file}"))
            .detail(commit.run.output_tail())
            .fix(Delivery::NewNestedFile.fix());

        let is_skipped_after_setup = matches!(self.hook_origin(), HookOrigin::NotExecutable(_));
        if is_skipped_after_setup || self.hooks.installation.active.has_non_executable() {
            return miss.concern(Concern::Broken).cause(CAUSE_NOT_INSTALLED);
        }
        if output.has_finding {
            return miss.concern(Concern::Broken).cause(CAUSE_LOSES_STATUS);
        }
        let hook = commit.failed_hook.as_deref().unwrap_or(PRE_COMMIT);
        let Some(lack) = self.find_lack(commit, hook) else {
            return miss;
        };
        let headline =
            format!("the hook {lack}, and without that let the commit through unscanned");
        miss.cause(&headline)
            .headline(headline)
            .fix(format!("{} Have the hook exit 1 without it.", lack.fix()))
    }
}

fn adding_harmless_text(path: &str) -> Change {
    Change::adding(path, format!("# {ORDINARY_TEXT}\n"))
}

/// Describes the one file that a fault stages, as in "the new file src/a.py".
fn describe_staged_file(fault: &Change) -> String {
    let path = fault.staged.keys().join("");
    if fault.earlier.is_empty() {
        format!("the new file {path}")
    } else {
        format!("the tracked file {path}")
    }
}

fn describe_refusal(commit: &CommitResult, output: &HookOutput) -> String {
    if commit.was_stopped_by(PRE_PUSH) {
        format!("the push was refused: {}", output.summary)
    } else {
        format!("the commit was refused: {}", output.summary)
    }
}
