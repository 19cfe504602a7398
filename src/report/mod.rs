//! One file per output format. Reporters only read.

pub mod comparison;
pub mod json;
mod judges;
pub mod plan;
mod screen;
pub mod terminal;

pub use screen::{Screen, printable};
