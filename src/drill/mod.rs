//! The types that every kind of guardrail (such as `gate` or `git-hooks`) shares.
//!
//! A [`Drill`] says what a guardrail is given and what it must do. A kind pairs each drill with a
//! stimulus, which is the input to try ([`Planned`]), feeds it to the guardrail in a [`workspace`],
//! and describes what happened ([`Observed`]). The `results` module turns that into a pass or a
//! failure.

mod failure_mode;
mod id;
mod jobs;
mod lack;
mod location;
mod model;
mod observation;
mod planned;
mod progress;
pub mod repair;
mod shard;
pub mod spelling;
pub mod workspace;

pub use failure_mode::FailureMode;
pub use id::DrillId;
pub use jobs::Jobs;
pub use lack::MissingRequirement;
pub use location::Location;
pub use model::{Direction, Drill};
pub use observation::{Concern, Diagnosis, Evidence, Live, Observation, Observed, Severity};
pub use planned::{Planned, Step, drills, number_duplicate_ids};
pub use shard::{Shard, ShardInfo};
pub use spelling::{Response, Spellings};
