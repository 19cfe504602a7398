//! Source text in, mutants out. Nothing here touches a file or runs a command.

pub mod changes;
pub mod classify;
pub mod combine;
mod edit;
pub mod emptying;
mod equivalent;
pub mod equivalent_edits;
mod go_switches;
mod guards;
mod ignore;
mod incidental;
pub mod language;
mod languages;
pub mod layout;
mod logging;
mod operators;
mod phrases;
pub mod probes;
mod sample;
mod sides;
mod sites;
mod source;
pub mod switches;
pub mod syntax;

pub use guards::DELETES;
pub use language::{Inclusion, Language};
pub use sample::{Order, earliest};
pub use source::{Mutant, Source, parse};

#[cfg(test)]
mod tests;
