//! Asking a language model, or a command that stands in for one, and reading its answer.
//!
//! A [`prompt`] is filled in to make a question. A [`judge`] sends it to a command or to a
//! [`model`] endpoint, and caches what comes back. [`reply`] finds the verdict in that text.

pub mod judge;
pub mod model;
pub mod prompt;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
pub mod reply;
