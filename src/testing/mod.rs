//! Runs a project's tests on edited code, for the verifier's drills and for `harden`, and reads the
//! results.
//!
//! [`checks`] also tells which tests, linters and other checks a hook or CI step runs.
//!
//! The *verifier* is the command that decides whether a change is good. It is drilled with
//! *mutants*, small planted bugs that it should reject.

pub mod build_failure;
mod cargo_messages;
pub mod checks;
pub mod command;
pub mod outcomes;
pub mod rejection;
pub mod runners;
pub mod test_files;
pub mod tripwires;
pub mod verdict;
pub mod weakening;
pub mod workers;
