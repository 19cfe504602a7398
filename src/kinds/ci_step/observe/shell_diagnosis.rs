//! Finds out by experiment whether the shell is what keeps a step green on a fault.
//!
//! The step is run again without each thing that could hide a failure. If it then fails, that thing was the cause.
//!
//! A *fault* is a change to the files that the step must fail on. The step is *green* if it passes.

use anyhow::Result;

use super::Observer;
use crate::drill::{Concern, Observed};
use crate::hazards::planting::Files;
use crate::kinds::ci_step::service::Script;
use crate::text::pattern;

impl Observer<'_> {
    /// Returns the `green` run on this fault with its cause and fix filled in, or `None` if the shell is not the cause.
    pub(super) fn diagnose_shell(
        &self,
        fault: &Files,
        green: &Observed,
    ) -> Result<Option<Observed>> {
        // The experiments use bash, so they say nothing about a script in another language, such as Python.
        if !self.script.shell[0].ends_with("sh") {
            return Ok(None);
        }
        if let Some(diagnosed) = self.retry_with_pipefail(fault, green)? {
            return Ok(Some(diagnosed));
        }
        self.retry_without_suppressors(fault, green)
    }

    /// Runs the script under a strict shell, and returns `green` with the shell blamed if it then
    /// fails. A GitHub step with no `shell` key runs under `bash -e` without pipefail, so
    /// `pytest | tee log` has the status of `tee`. With `shell: bash`, GitHub adds pipefail.
    fn retry_with_pipefail(&self, fault: &Files, green: &Observed) -> Result<Option<Observed>> {
        let shell = self.script.shell.join(" ");
        if shell.contains("-eo pipefail") {
            return Ok(None);
        }

        let strict = Script {
            shell: Script::strict_shell(),
            ..self.script.clone()
        };
        let retried = self.run_script_on(&strict, fault)?;
        if !retried.has_fired() {
            return Ok(None);
        }

        let actual = format!(
            "the check stays green: under `{shell}`, without pipefail, a pipe or a later command hides the failure"
        );
        let fix = "Set `shell: bash` on the step, which turns on -e and pipefail.";
        Ok(Some(broken(green, &actual, fix)))
    }

    /// Runs the script under a strict shell, and without the phrases that turn a failure into exit
    /// 0. If it then fails, returns `green` with the first such phrase blamed.
    fn retry_without_suppressors(
        &self,
        fault: &Files,
        green: &Observed,
    ) -> Result<Option<Observed>> {
        // Matches `|| true`, `|| :`, `|| exit 0`, `|| echo …`, a line `set +e`, and `; exit 0` at the end of a line.
        let suppressors =
            pattern!(r"(?m)\|\|\s*(true\b|:\s*$|exit 0|echo\b.*)|^\s*set \+e\s*$|;\s*exit 0\s*$");
        let Some(first) = suppressors.find(&self.script.text) else {
            return Ok(None);
        };

        let stripped = Script {
            text: suppressors.replace_all(&self.script.text, "").into_owned(),
            shell: Script::strict_shell(),
            ..self.script.clone()
        };
        let retried = self.run_script_on(&stripped, fault)?;
        if !retried.has_fired() {
            return Ok(None);
        }

        let suppressor = first.as_str().trim();
        let actual = format!("the check stays green: `{suppressor}` hides the failure");
        let fix = format!("Remove `{suppressor}`.");
        Ok(Some(broken(green, &actual, &fix)))
    }
}

/// Returns the `green` run as a broken check, with what hides the failure and how to fix that.
fn broken(green: &Observed, actual: &str, fix: &str) -> Observed {
    green
        .clone()
        .concern(Concern::Broken)
        .actual(actual)
        .fix(fix)
}
