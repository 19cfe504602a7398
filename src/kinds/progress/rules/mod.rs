//! The pure calculations about an agent's progress: reading a scorer's reply, averaging its
//! repeats, and classifying the trend of its scores.

#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
pub mod reply;
pub mod scores;
pub mod trend;
