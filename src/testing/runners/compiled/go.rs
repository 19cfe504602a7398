//! Switches in Go code, under `go test`.

use std::path::Path;

use super::Toolchain;
use super::recording::Recording;
use crate::mutate::Mutant;
use crate::mutate::switches::Switch;
use crate::testing::command::Run;
use crate::testing::runners::drivers;
use crate::testing::runners::recognise::Recognised;
use crate::testing::workers::Picking;
use crate::text::hash;

pub struct Go;

/// Each file of a package has its own copy of the driver, under names of its own.
fn prefix(mutant: &Mutant) -> String {
    format!("firedrill{}", &hash::hex(&[&mutant.source.path])[..8])
}

impl Toolchain for Go {
    fn has_switch_for(&self, mutant: &Mutant) -> bool {
        mutant.source.language.name == "go" && mutant.go_switch("").is_some()
    }

    fn switches(&self, mutant: &Mutant, number: usize, _: &Path) -> Vec<Switch> {
        Vec::from_iter(mutant.go_switch(&format!("{}IsOn({number})", prefix(mutant))))
    }

    fn probe(&self, mutant: &Mutant, number: usize) -> Option<usize> {
        mutant.has_tight_go_switch().then_some(number)
    }

    fn with_driver(&self, mutant: &Mutant, switched: &[u8], folder: &Path) -> Vec<u8> {
        let driver = drivers::GO.replace("firedrill", &prefix(mutant));
        let parts = driver
            .split_once("import (")
            .and_then(|(_, rest)| rest.split_once(')'));
        let (imports, code) = parts.unwrap_or_default();
        let imports = format!("; import ({})", imports.trim().replace('\n', ";"));
        let code = code.replacen(
            "\"FOLDER\"",
            &serde_json::json!(folder.to_string_lossy()).to_string(),
            1,
        );
        let (head, rest) = switched.split_at(mutant.source.import_at);
        [head, imports.as_bytes(), rest, code.as_bytes()].concat()
    }

    /// `true` is started in each test binary's place.
    fn building_flags(&self) -> &[&str] {
        &["-exec=true"]
    }

    /// Go's cache of results does not see a switch change. The real edits have been vetted.
    fn switched_flags(&self) -> &[&str] {
        &["-count=1", "-vet=off"]
    }

    fn picking(&self, recognised: Recognised, _: &Recording, _: &Run) -> Picking {
        Box::new(move |worktree, test| {
            let name = test
                .name
                .split('/')
                .next()
                .filter(|name| name.starts_with("Test"))?;
            Some(recognised.with_flags(worktree, &[&format!("-run=^{name}$")]))
        })
    }
}
