//! What every kind of guardrail shares: a drill, what was observed, and where and how its work runs.

mod failure_mode;
mod id;
mod jobs;
mod location;
mod model;
mod observation;
mod planned;
mod progress;
mod shard;
pub mod workspace;

pub use failure_mode::FailureMode;
pub use id::DrillId;
pub use jobs::Jobs;
pub use location::Location;
pub use model::{Direction, Drill, Severity};
pub use observation::{Evidence, Live, Observation, Observed};
pub use planned::{Planned, Step, drills, number_repeats};
pub use shard::{Shard, ShardInfo};
