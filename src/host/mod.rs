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
pub mod keys;
pub mod log;
pub mod loopback;
mod output;
pub mod process;
pub mod redirect;
mod restore;
pub mod sandbox;
pub mod scratch;
pub mod secret;
pub mod signing;
pub mod site;
pub mod snapshot;
mod watch;
pub mod worktree;
