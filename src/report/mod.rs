//! One file per output format. Reporters only read.

pub mod json;
pub mod plan;
mod screen;
pub mod terminal;

pub use screen::{Screen, printable};
