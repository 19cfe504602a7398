//! Switches in Go code, under `go test`.

use std::path::Path;

use super::Toolchain;
use super::recording::Recording;
use crate::mutate::Mutant;
use crate::mutate::switches::Switch;
use crate::testing::command::Run;
use crate::testing::runners::drivers;
use crate::testing::runners::recognise::Recognised;
use crate::testing::workers::{Edit, Picking};

pub struct Go;

impl Toolchain for Go {
    /// A file with a build constraint may belong to another package than its neighbours.
    fn has_switch_for(&self, mutant: &Mutant) -> bool {
        mutant.source.language.name == "go" && !mutant.is_conditional() && mutant.go_switch("").is_some()
    }

    fn switches(&self, mutant: &Mutant, number: usize, _: &Path) -> Vec<Switch> {
        Vec::from_iter(mutant.go_switch(&format!("firedrillIsOn({number})")))
    }

    fn probe(&self, mutant: &Mutant, number: usize) -> Option<usize> {
        mutant.has_tight_go_switch().then_some(number)
    }

    fn files(&self, mutant: &Mutant, switched: Vec<u8>, folder: &Path) -> Vec<Edit> {
        let driver = drivers::GO.replacen("package drivers", &format!("package {}", mutant.go_package()), 1).replacen(
            "\"FOLDER\"",
            &serde_json::json!(folder.to_string_lossy()).to_string(),
            1,
        );
        let beside = Path::new(&mutant.source.path).with_file_name("firedrill_switch.go");
        vec![(mutant.source.path.clone(), switched), (beside.to_string_lossy().into_owned(), driver.into_bytes())]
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
            let name = test.name.split('/').next().filter(|name| name.starts_with("Test"))?;
            Some(recognised.with_flags(worktree, &[&format!("-run=^{name}$")]))
        })
    }
}
