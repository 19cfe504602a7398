//! Scoring an agent's progress: checkpoints, a scorer's replies, and the trend of its scores.

pub mod reply;
pub mod scores;
pub mod trend;
