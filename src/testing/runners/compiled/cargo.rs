//! Puts mutants behind switches in Rust code, for `cargo test` and nextest.
//!
//! A *mutant* is a small planted bug. Its *switch* is a condition that turns it on at run time, so
//! that one build serves many. A *probe* is a switch that only records that its code ran.

use std::path::Path;

use super::Toolchain;
use super::recording::SwitchLog;
use crate::mutate::Mutant;
use crate::mutate::switches::Switch;
use crate::testing::command::Run;
use crate::testing::runners::known::KnownRunner;
use crate::testing::runners::recognise::RecognisedCommand;
use crate::testing::workers::Picking;

/// The [`Toolchain`] for Rust.
pub struct Cargo;

/// Returns the Rust expression, as written at the mutant's site, that is true while this switch is
/// on.
fn is_on(mutant: &Mutant, number: usize, folder: &Path) -> String {
    mutant.in_top_module(&format!("firedrill_switch::is_on({folder:?}, {number})"))
}

impl Toolchain for Cargo {
    fn has_switch_for(&self, mutant: &Mutant) -> bool {
        mutant.source.language.name == "rust"
    }

    fn switches(&self, mutant: &Mutant, number: usize, folder: &Path) -> Vec<Switch> {
        let switch = mutant.rust_switch(&is_on(mutant, number, folder));
        let probe = mutant.reach_probe(&is_on(mutant, number + 1, folder));
        switch.into_iter().chain(probe).collect()
    }

    fn probe(&self, mutant: &Mutant, number: usize) -> Option<usize> {
        let has_separate_probe = mutant.reach_probe("").is_some();
        Some(if has_separate_probe {
            number + 1
        } else {
            number
        })
    }

    /// Appends the declaration of the driver, the module that says which switch is on.
    fn with_driver(&self, _: &Mutant, switched: &[u8], folder: &Path) -> Vec<u8> {
        let module = format!(
            "\n#[allow(warnings, unused, unused_extern_crates, unused_qualifications, unused_results)] #[path = {:?}] mod firedrill_switch;\n",
            folder.join("switch.rs")
        );
        [switched, module.as_bytes()].concat()
    }

    /// Also asks for cargo's messages as JSON, unless the command has a format of its own.
    fn building_flags(&self, runner: &KnownRunner) -> &[&str] {
        if runner.takes_cargo_message_format() {
            &["--no-run", "--message-format=json"]
        } else {
            &["--no-run"]
        }
    }

    fn switched_flags(&self) -> &[&str] {
        &[]
    }

    /// Returns a function that gives the `cargo test` command for one test, limited to its binary.
    fn picking(
        &self,
        recognised: RecognisedCommand,
        recording: &SwitchLog,
        build: &Run,
    ) -> Picking {
        let targets = recording.target_flags(&build.finished.stdout);
        Box::new(move |worktree, test| {
            let words = recognised
                .runner
                .one_test(targets.get(&test.name)?, &test.name)?;
            Some(recognised.with_words(worktree, words))
        })
    }
}
