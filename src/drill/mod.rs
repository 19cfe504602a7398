//! What every kind of guardrail shares: a drill, what was observed, and where and how its work runs.

mod failure_mode;
mod model;
mod progress;
mod runner;
mod shard;
pub mod shorthand;
pub mod workspace;

pub use failure_mode::FailureMode;
pub use model::{Case, Direction, Drill, Evidence, Location, Observation, Observed, Stake, Step};
pub use runner::Runner;
pub use shard::{Shard, ShardInfo};
