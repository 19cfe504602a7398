//! What a run found: the recorder that makes results, and all that is scored, saved, merged or compared.

pub mod canary;
pub mod compare;
pub mod coverage;
mod examine;
pub mod hardening;
pub mod judging;
pub mod merge;
pub mod paired;
pub mod panel;
pub mod provenance;
mod report;
mod result;
pub mod risk;
pub mod statistics;
#[cfg(test)]
mod tests;
mod waiver;

pub use examine::Finding;
pub use report::{Exit, Findings, Report, RunInfo, SCHEMA};
pub use result::{DrillResult, Outcome};
pub use waiver::Waiver;
