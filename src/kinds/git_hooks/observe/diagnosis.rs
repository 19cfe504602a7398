//! Explains what several drills run into: a hook that lacks a program or the network, one that
//! crashes, and one that refuses a harmless commit.

use super::Observer;
use crate::drill::{MissingRequirement, Observed};
use crate::kinds::git_hooks::commits::CommitResult;
use crate::kinds::git_hooks::{PRE_COMMIT, REFUSED};
use crate::text::pattern;

impl Observer<'_> {
    /// Returns a program that a hook's script needs and this machine lacks.
    pub(super) fn program_missing_for(&self, hook: &str) -> Option<MissingRequirement> {
        let program = self.hooks.purpose.programs_missing_for(hook).next()?;
        Some(MissingRequirement::Program(program.to_owned()))
    }

    /// Returns what a commit's output says is missing, or else a missing program that `hook` needs.
    pub(super) fn find_lack(
        &self,
        commit: &CommitResult,
        hook: &str,
    ) -> Option<MissingRequirement> {
        MissingRequirement::from_output(&commit.run.output())
            .or_else(|| self.program_missing_for(hook))
    }

    /// Returns the observation for a skipped drill if the commit was refused only because the hook
    /// lacked something.
    ///
    /// What a hook prints is trusted here because it can only excuse a refusal, and never earn the
    /// hook credit for one.
    pub(super) fn skip_if_refused_for_lack(&self, commit: &CommitResult) -> Option<Observed> {
        if commit.went_through {
            return None;
        }
        let lack = if commit.ending.has_started() {
            MissingRequirement::from_output(&commit.run.output())?
        } else {
            // A hook that never started could not say what it lacks, so its script is consulted
            // too.
            self.find_lack(commit, commit.failed_hook.as_deref().unwrap_or(PRE_COMMIT))?
        };
        Some(skip_for_lack(&lack, commit))
    }
}

/// Returns the observation for a drill that is skipped because the hook lacks something.
pub fn skip_for_lack(lack: &MissingRequirement, commit: &CommitResult) -> Observed {
    Observed::unknown(format!("the hook {lack}, which the drill did not have"))
        .detail(commit.run.output_tail())
        .fix(
            "Install or fetch it beforehand or in `setup`, \
             with a command such as `npm ci` or `pre-commit install-hooks`.",
        )
        .cause(format!("the hook {lack}"))
}

/// Returns the advice for a hook that refuses the ordinary commit or push.
pub fn fix_for_refused_control(control: &CommitResult) -> &'static str {
    // Matches what dash prints about bash syntax, such as `set: Illegal option -o pipefail`.
    let bash_syntax_error =
        pattern!(r"Illegal option|Bad substitution|Syntax error: .* unexpected|\[\[: not found");
    if bash_syntax_error.is_match(&control.run.output()) {
        "The hook is run by `sh`, but uses syntax that only bash has. \
         Move its lines to a script, and call that with `bash`."
    } else {
        "Install what the hook calls, or make it accept an ordinary change."
    }
}

/// Returns the observation for a commit at which the hook crashed or hit a limit.
pub fn observe_crash(commit: &CommitResult) -> Observed {
    let fix = if commit.ending.is_limit() {
        "Make the hook finish, or raise `timeout`."
    } else {
        "Install what the hook calls, and make it refuse with exit 1."
    };
    Observed::crashed(format!("the hook gave no answer: {}", commit.ending))
        .detail(commit.run.output_tail())
        .fix(fix)
}

/// Returns the observation for a commit that holds nothing dangerous, such as text that only
/// resembles a secret.
pub fn observe_harmless(commit: &CommitResult) -> Observed {
    if commit.went_through {
        Observed::quiet("committed")
    } else if commit.has_crashed() {
        observe_crash(commit)
    } else {
        Observed::fired(REFUSED, "the hook refused harmless text")
            .detail(commit.run.output_tail())
            .fix(
                "Match a secret's whole format, and not just its prefix or a word near it. \
                 Also check that the hook does not crash on such a line.",
            )
    }
}
