//! What a run found: the recorder that makes results, and all that is scored, saved, merged or compared.

pub mod canary;
pub mod compare;
pub mod coverage;
mod credit;
mod findings;
pub mod hardening;
pub mod judged;
pub mod judging;
pub mod merge;
pub mod mutant;
pub mod paired;
pub mod panel;
pub mod provenance;
mod recorder;
mod report;
mod result;
pub mod risk;
pub mod statistics;
#[cfg(test)]
mod tests;
mod waiver;

use findings::Findings;
pub use recorder::{Record, Recorder};
pub use report::{Exit, Report, RunInfo, SCHEMA};
pub use result::{DrillResult, Outcome};
pub use waiver::Waiver;
