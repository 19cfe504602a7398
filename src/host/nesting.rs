//! Keeps a guardrail that itself runs firedrill, such as a pre-commit hook, from being drilled
//! again without end.
//!
//! Each run tells its commands, through two variables, which guardrails are being drilled and
//! where.
//!
//! To drill a guardrail is to run it on test inputs, in a throwaway copy of the project called a
//! worktree.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};
use parking_lot::Mutex;

/// The guardrails that outer runs are drilling, the outermost first.
const DRILLING: &str = "FIREDRILL_DRILLING";
/// The worktree in which the innermost of them started a command.
const WORKTREE: &str = "FIREDRILL_WORKTREE";
const MAX_DEPTH: usize = 3;

/// The guardrail that this run is drilling.
static CURRENT: Mutex<String> = Mutex::new(String::new());

/// Records that the commands which start from now on belong to this guardrail.
pub fn enter(guardrail: &str) {
    guardrail.clone_into(&mut CURRENT.lock());
}

/// Returns the names of the guardrails that outer runs are drilling, the outermost first.
fn drilled_by_outer_runs() -> Vec<String> {
    std::env::var(DRILLING)
        .iter()
        .flat_map(|names| names.split(','))
        .map(str::to_owned)
        .collect()
}

/// Whether a command that another firedrill ran has started this one.
pub fn is_nested() -> bool {
    std::env::var_os(DRILLING).is_some()
}

/// Returns the variables for a command that runs in the worktree at `top`.
pub fn variables(top: &Path) -> [(OsString, OsString); 2] {
    let mut names = drilled_by_outer_runs();
    names.push(CURRENT.lock().clone());
    [
        (DRILLING.into(), names.join(",").into()),
        (WORKTREE.into(), top.into()),
    ]
}

/// Returns the guardrails of the repository at `top` that outer runs are drilling. There are none
/// if this is another repository, as when a project's tests run firedrill on samples. Fails if runs
/// are nested too deep.
pub fn being_drilled(top: &Path) -> Result<Vec<String>> {
    let guardrails = drilled_by_outer_runs();
    ensure!(
        guardrails.len() < MAX_DEPTH,
        "firedrill is running inside {MAX_DEPTH} other runs of firedrill, so a guardrail starts it without end"
    );
    if std::env::var_os(WORKTREE).is_some_and(|worktree| top == worktree) {
        return Ok(guardrails);
    }
    Ok(Vec::new())
}
