//! What syntax trees say about tests, and about the code that they test. Nothing here touches a file.

pub mod complexity;
mod context;
mod dialects;
pub mod quality;
mod subject;
mod suite;
mod tokens;

pub use subject::Subject;
pub use suite::{Suite, Unreadable};

#[cfg(test)]
mod tests;
