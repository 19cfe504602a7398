//! One file per output format. Reporters only read.

pub mod annotations;
pub mod comparison;
pub mod hardening;
pub mod html;
pub mod json;
mod judges;
pub mod junit;
pub mod markdown;
mod mutated_files;
pub mod mutation_report;
mod panels;
pub mod plan;
pub mod sarif;
mod screen;
pub mod summary;
pub mod terminal;
pub mod wording;

pub use screen::{Screen, printable};
