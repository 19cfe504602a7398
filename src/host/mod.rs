//! Everything that touches the machine: processes, git, scratch folders and the cache.

pub mod cache;
pub mod checkout;
mod clean_state;
pub mod copy;
mod descendants;
pub mod ending;
mod environment;
pub mod files;
pub mod git;
pub mod interrupt;
pub mod log;
pub mod loopback;
pub mod nesting;
mod output;
pub mod process;
pub mod redirect;

pub mod sandbox;
pub mod scratch;
pub mod secrets;
pub mod signing;
pub mod site;
pub mod snapshot;
mod watch;
pub mod worktree;

/// Runs `first` on another thread while `second` runs on this one, and returns both results.
pub fn side_by_side<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = scope.spawn(first);
        let second_result = second();
        match thread.join() {
            Ok(first_result) => (first_result, second_result),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}
