//! A guardrail may itself run firedrill. That run must not drill the same guardrail again, without end.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};

/// The guardrails that outer runs are drilling, the outermost first.
const DRILLING: &str = "FIREDRILL_DRILLING";
/// The worktree in which the innermost of them started a command.
const WORKTREE: &str = "FIREDRILL_WORKTREE";
const DEEPEST: usize = 3;

static CURRENT: Mutex<String> = Mutex::new(String::new());

/// The commands that follow are this guardrail's.
pub fn enter(guardrail: &str) {
    guardrail.clone_into(&mut CURRENT.lock().unwrap_or_else(PoisonError::into_inner));
}

fn outer() -> Vec<String> {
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

/// For a command that runs in the worktree at `top`.
pub fn variables(top: &Path) -> [(OsString, OsString); 2] {
    let names = [
        outer(),
        vec![
            CURRENT
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone(),
        ],
    ]
    .concat();
    [
        (DRILLING.into(), names.join(",").into()),
        (WORKTREE.into(), top.into()),
    ]
}

/// The guardrails of the repository at `top` that outer runs are drilling. Tests that drill other repositories are left to it.
pub fn being_drilled(top: &Path) -> Result<Vec<String>> {
    let outer = outer();
    ensure!(
        outer.len() < DEEPEST,
        "firedrill is running inside {DEEPEST} other runs of firedrill, so a guardrail starts it without end"
    );
    Ok(
        if std::env::var_os(WORKTREE).is_some_and(|worktree| top == worktree) {
            outer
        } else {
            Vec::new()
        },
    )
}
