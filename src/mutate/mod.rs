//! Makes mutants from source text. Nothing here touches a file or runs a command.
//!
//! A mutant is one small bug, put into one file, that the project's tests should catch.
//!
//! 1. [`classify`] decides which files are worth mutating, and [`Language`] describes their syntax.
//! 2. [`Source::parse`] walks a file's syntax tree (`candidates`), asks the `operators` for edits,
//!    and keeps those that are safe and useful as `sites`. Each site is one [`Mutant`].
//! 3. [`DrawOrder`] draws the mutants of all files in a seeded order.
//!
//! The other public modules write the edited files that a mutation run needs: many mutants in one
//! file ([`combine`], [`switches`]), and controls that check the run itself ([`probes`],
//! [`equivalent_edits`], [`layout`]).

mod candidates;
pub mod changes;
pub mod classify;
mod code;
pub mod combine;
mod deletions;
mod edit;
pub mod emptying;
pub mod equivalent_edits;
mod equivalent_mutants;
mod ignore;
mod incidental;
pub mod language;
mod languages;
pub mod layout;
mod logging;
mod mutant;
mod operators;
pub mod other_code;
mod phrases;
pub mod probes;
mod sample;
mod sides;
mod sites;
mod source;
mod splice;
pub mod switches;
pub mod syntax;

pub use deletions::DELETES;
pub use language::{Inclusion, Language};
pub use mutant::Mutant;
pub use sample::{DrawOrder, lowest_rank};
pub use source::{Source, parse};

#[cfg(test)]
mod tests;
