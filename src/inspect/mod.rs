//! Reads tests, and the code that they test, as syntax trees. Nothing here touches a file.
//!
//! [`Suite`] lists the tests and assertions of a file, and [`Subject`] describes the source file
//! under test. [`quality`] uses both to find tests that cannot fail. [`complexity`] measures the
//! function around a line.

pub mod complexity;
mod context;
mod dialects;
pub mod quality;
mod subject;
mod suite;
mod tokens;

pub use subject::Subject;
pub use suite::{ParseError, Suite};

#[cfg(test)]
mod tests;
