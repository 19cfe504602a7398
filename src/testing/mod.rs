//! Running a project's tests on edited code, for the verifier's drills and for `harden`, and telling what a script checks.

pub mod build_failure;
pub mod checks;
pub mod command;
pub mod outcomes;
pub mod rejection;
pub mod runners;
pub mod scripts;
pub mod test_files;
pub mod tripwires;
pub mod verdict;
pub mod weakening;
pub mod workers;
