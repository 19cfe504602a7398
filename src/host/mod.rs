//! Everything that touches the machine: processes, git, scratch folders and the cache.

pub mod cache;
pub mod checkout;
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
mod refusal_control;
mod restore;
pub mod sandbox;
pub mod scratch;
pub mod secrets;
pub mod signing;
pub mod site;
pub mod snapshot;
mod watch;
pub mod worktree;

/// Does the first piece of work on another thread, and the second on this one.
pub fn side_by_side<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (
            first
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            second,
        )
    })
}
