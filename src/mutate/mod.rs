//! Source text in, mutants out. Nothing here touches a file or runs a command.

pub mod classify;
pub mod combine;
mod edit;
pub mod emptying;
mod equivalent;
mod guards;
mod ignore;
pub mod language;
mod languages;
mod numbers;
mod operators;
pub mod probes;
mod sample;
mod source;
pub mod switches;
pub mod syntax;

pub use language::{Inclusion, Language};
pub use sample::{Order, rank_files};
pub use source::{Mutant, Source, parse};

#[cfg(test)]
mod tests;
