//! The limits on calls to a judge (a model or a command that answers prompts), resolved from a
//! guardrail's keys and the command-line flags.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use anyhow::Result;

use crate::config::values::Positive;
use crate::config::{Context, Entry};
use crate::host::checkout::Checkout;
use crate::host::worktree::WorkspaceSettings;

const DEFAULT_MODEL_JOBS: usize = 4;
const DEFAULT_COMMAND_JOBS: usize = 1;
const MAX_JOBS: usize = 64;
const DEFAULT_MAX_CALLS: usize = 1000;
const MAX_REPEATS: usize = 100;

/// How many calls judges may make, and where their commands run.
///
/// Judges that are opened with the same `CallSettings` share one cap on calls.
pub struct CallSettings {
    pub checkout: Arc<Checkout>,
    /// The timeout for each call, and the set-up of the worktree in which a command runs.
    pub settings: WorkspaceSettings,
    /// How many calls may run at once.
    pub jobs: usize,
    /// The cap on calls. A retry counts as a call.
    pub max_calls: usize,
    pub use_cache: bool,
    calls_made: AtomicUsize,
}

impl CallSettings {
    /// Combines a guardrail's `jobs`, `maxCalls` and `cache` keys with the flags, which override
    /// them. `is_model` only chooses the default number of jobs.
    pub fn new(
        entry: &Entry,
        context: &Context,
        is_model: bool,
        jobs: Option<Positive>,
        max_calls: Option<Positive>,
        cache: Option<bool>,
    ) -> Self {
        let flags = &context.flags;
        let jobs = match flags.jobs.or(jobs) {
            Some(Positive(jobs)) => jobs.min(MAX_JOBS),
            None if is_model => DEFAULT_MODEL_JOBS,
            None => DEFAULT_COMMAND_JOBS,
        };
        let max_calls = match flags.judge.max_calls.or(max_calls) {
            Some(Positive(calls)) => calls,
            None => DEFAULT_MAX_CALLS,
        };

        Self {
            checkout: context.checkout.clone(),
            settings: context.model_workspace_settings(entry),
            jobs,
            max_calls,
            use_cache: cache != Some(false) && !flags.no_cache && !flags.plain,
            calls_made: AtomicUsize::new(0),
        }
    }

    /// Counts one call towards the cap. Returns `false`, and counts nothing, if the cap is reached.
    pub(super) fn reserve_call(&self) -> bool {
        let updated = self.calls_made.fetch_update(SeqCst, SeqCst, |made| {
            if made < self.max_calls {
                Some(made + 1)
            } else {
                None
            }
        });
        updated.is_ok()
    }
}

/// Returns how many times each question is asked: `--repeats`, or else the `repeats` key, or once.
/// It fails if that is more than [`MAX_REPEATS`].
pub fn repeat_count(
    entry: &Entry,
    context: &Context,
    configured: Option<Positive>,
) -> Result<usize> {
    let Some(Positive(repeats)) = context.flags.judge.repeats.or(configured) else {
        return Ok(1);
    };
    if repeats > MAX_REPEATS {
        let cause = format!("`repeats` is past the limit of {MAX_REPEATS}");
        return Err(entry.error("repeats", cause));
    }
    Ok(repeats)
}
