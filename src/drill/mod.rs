//! What every kind of guardrail shares: the drill model, the runner and the report's data.
//!
//! Guardrails produce what is defined here and reporters read it. This module knows neither.

pub mod canary;
pub mod compare;
pub mod coverage;
mod examine;
mod failure_mode;
pub mod hardening;
pub mod judging;
pub mod merge;
mod model;
pub mod paired;
pub mod panel;
mod progress;
pub mod provenance;
mod report;
mod result;
mod runner;
mod shard;
mod waiver;

pub use examine::Finding;
pub use failure_mode::FailureMode;
pub use model::{Case, Drill, Location, Observation, Observed, Stake, Step};
pub use report::{Exit, Findings, Report, RunInfo, SCHEMA};
pub use result::{Direction, DrillResult, Evidence, Outcome};
pub use runner::{Guardrail, Probe, Runner};
pub use shard::{Shard, ShardInfo};
pub use waiver::Waiver;

#[cfg(test)]
mod tests;
