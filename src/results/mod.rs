//! Turns observations into results, and results into a report that can be saved, merged or
//! compared.
//!
//! A run passes through these modules in order:
//!
//! 1. `recorder` takes each observation, and `grading` and `credit` make a result of it.
//! 2. `recording` holds the results. It applies the mutation score (`canary`), the judges' minimum
//!    rates (`bars`), the `baseline` and the waivers to them.
//! 3. `report` adds the `coverage` of each failure mode, given the `inventory`, and the exit code.
//! 4. `finding` groups the misses by cause, for display.
//!
//! `merge`, `compare` and `policy` work on finished reports. `migration` is the only module that
//! knows what earlier versions of firedrill saved.
//!
//! An observation is what a guardrail did in one drill, and a miss is a drill that did not pass.

mod bars;
pub mod baseline;
pub mod canary;
pub mod compare;
pub mod coverage;
mod credit;
mod exit;
pub mod finding;
mod grading;
pub mod hardening;
mod history;
pub mod inventory;
pub mod judged;
pub mod judging;
mod masking;
pub mod merge;
pub mod migration;
pub mod mutant;
pub mod paired;
pub mod panel;
pub mod policy;
pub mod proof_summary;
pub mod provenance;
mod recorder;
mod recording;
pub mod rematch;
mod report;
mod result;
pub mod risk;
mod sandbox_problem;
pub mod statistics;
#[cfg(test)]
mod tests;
mod waiver;

pub use exit::Exit;
pub use grading::Attachment;
pub use history::{ModeStatus, PastRun};
pub use recorder::Recorder;
pub use report::{PolicyResult, Report, RunInfo, SCHEMA};
pub use result::{BaselineStanding, DrillResult, Outcome};
pub use sandbox_problem::SandboxProblem;
pub use waiver::Waiver;
