//! Turns results into text: one module for each output format.
//!
//! Everything here only reads its input and returns a string. The caller prints it or writes it to
//! a file.

pub mod annotations;
pub mod comparison;
mod glossary;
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
mod table;
pub mod terminal;
pub mod wording;

pub use screen::{Screen, printable};
