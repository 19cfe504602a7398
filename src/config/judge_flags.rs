//! The flags for judges.

#[derive(Debug, Clone, Default, clap::Args)]
pub struct JudgeFlags {}
