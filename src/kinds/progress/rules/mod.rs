//! Scoring an agent's progress: checkpoints, a scorer's replies, and the trend of its scores.

#[cfg(test)]
mod properties;
pub mod reply;
pub mod scores;
pub mod trend;
