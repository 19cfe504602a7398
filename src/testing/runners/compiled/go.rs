//! Puts mutants behind switches in Go code, for `go test`.
//!
//! A *mutant* is a small planted bug. Its *switch* is a condition that turns it on at run time, so
//! that one build serves many. The *driver* is the code that we add to say which switch is on.

use std::path::Path;

use super::Toolchain;
use super::recording::SwitchLog;
use crate::mutate::Mutant;
use crate::mutate::switches::Switch;
use crate::testing::command::Run;
use crate::testing::runners::drivers;
use crate::testing::runners::known::KnownRunner;
use crate::testing::runners::recognise::RecognisedCommand;
use crate::testing::workers::Picking;
use crate::text::hash;

/// The [`Toolchain`] for Go.
pub struct Go;

/// Returns the prefix for the driver's names in a mutant's file. Each file of a package has its own
/// copy of the driver, so the names must differ.
fn prefix(mutant: &Mutant) -> String {
    format!("firedrill{}", &hash::hex(&[&mutant.source.path])[..8])
}

impl Toolchain for Go {
    fn has_switch_for(&self, mutant: &Mutant) -> bool {
        mutant.source.language.name == "go" && mutant.go_switch("").is_some()
    }

    fn switches(&self, mutant: &Mutant, number: usize, _: &Path) -> Vec<Switch> {
        let is_on = format!("{}IsOn({number})", prefix(mutant));
        mutant.go_switch(&is_on).into_iter().collect()
    }

    /// Returns the switch's own number, if a read of it shows that the edited code ran.
    fn probe(&self, mutant: &Mutant, number: usize) -> Option<usize> {
        if mutant.go_switch_shows_reach() {
            Some(number)
        } else {
            None
        }
    }

    fn with_driver(&self, mutant: &Mutant, switched: &[u8], folder: &Path) -> Vec<u8> {
        let driver = drivers::GO.replace("firedrill", &prefix(mutant));
        let parts = driver
            .split_once("import (")
            .and_then(|(_, rest)| rest.split_once(')'));
        let (imports, code) = parts.unwrap_or_default();
        // The imports go on a line that exists, so that no line of the file moves.
        let imports = format!("; import ({})", imports.trim().replace('\n', ";"));
        // A JSON string is a Go string too.
        let code = code.replacen(
            "\"FOLDER\"",
            &serde_json::json!(folder.to_string_lossy()).to_string(),
            1,
        );
        let (head, rest) = switched.split_at(mutant.source.import_at);
        [head, imports.as_bytes(), rest, code.as_bytes()].concat()
    }

    /// The program `true` is started in each test binary's place, so that nothing runs.
    fn building_flags(&self, _: &KnownRunner) -> &[&str] {
        &["-exec=true"]
    }

    /// Turns off Go's cache of results, which does not see a switch change, and `go vet`, which the
    /// real edits have passed.
    fn switched_flags(&self) -> &[&str] {
        &["-count=1", "-vet=off"]
    }

    /// Returns a function that gives the `go test` command for one test.
    fn picking(&self, recognised: RecognisedCommand, _: &SwitchLog, _: &Run) -> Picking {
        Box::new(move |worktree, test| {
            // A subtest such as `TestAdd/zero` is run through its parent.
            let name = test
                .name
                .split('/')
                .next()
                .filter(|name| name.starts_with("Test"))?;
            Some(recognised.with_flags(worktree, &[&format!("-run=^{name}$")]))
        })
    }
}
