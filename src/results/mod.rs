//! What a run found: the recorder that makes results, and all that is scored, saved, merged or compared.

pub mod bars;
pub mod baseline;
pub mod canary;
pub mod compare;
pub mod coverage;
mod credit;
pub mod finding;
pub mod hardening;
pub mod judged;
pub mod judging;
mod masking;
pub mod merge;
pub mod mutant;
pub mod paired;
pub mod panel;
pub mod policy;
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

pub use recorder::{Record, Recorder};
use recording::Recording;
pub use report::{Exit, ModeStatus, Past, PolicyResult, Report, RunInfo, SCHEMA};
pub use result::{DrillResult, Outcome, Standing};
pub use sandbox_problem::SandboxProblem;
pub use waiver::Waiver;
