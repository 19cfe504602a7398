//! The reference pages for drills, hazards and failure modes, which are made from `firedrill list` and the built-in data.

use std::collections::HashSet;
use std::fs;

use serde_json::Value;

use super::{REPOSITORY, assert_page_is_current, table};
use crate::kinds::{NO_DAMAGE, SOUND, Sample, registry};
use crate::project::Project;

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Reads a YAML file of the `drills` folder.
fn built_in(name: &str) -> Value {
    let yaml = fs::read_to_string(format!("{REPOSITORY}/drills/{name}.yaml")).unwrap();
    serde_yaml::from_str(&yaml).unwrap()
}

/// One row for each sort of drill that the kind's sample gets. Of ids that differ only inside their brackets, the
/// first stands for all.
fn drill_rows(kind: &str) -> Vec<Vec<String>> {
    let project = Sample::of(kind).install(Project::empty(), kind, SOUND, NO_DAMAGE);
    let listed = project.run("list --json").json();
    let mut seen = HashSet::new();
    let mut rows = Vec::new();
    for drill in listed["drills"].as_array().unwrap() {
        let id = text(&drill["id"]);
        let (_guardrail, id) = id.split_once('.').unwrap();
        let sort = id.split('[').next().unwrap().to_owned();
        if seen.insert(sort) {
            rows.push(vec![format!("`{id}`"), text(&drill["name"])]);
        }
    }
    rows
}

#[test]
fn the_page_of_drills_is_current() {
    let mut page = "# Drills\n\nOne example of each sort of drill that a small sample project gets. Other drills appear \
        only where they apply: `firedrill list` shows yours, and `firedrill explain ID` says why one matters.\n\n"
        .to_owned();
    // The drills of a verifier are its mutants, and those of a risk judge its fixtures. Both have pages of their own.
    for kind in registry()
        .iter()
        .filter(|kind| !["verifier", "risk"].contains(&kind.as_str()))
    {
        page += &format!(
            "## {kind}\n\n{}",
            table(&["Id", "Passes when"], &drill_rows(kind))
        );
    }
    assert_page_is_current("drills", &page);
}

#[test]
fn the_page_of_hazards_is_current() {
    let mut modes = Vec::new();
    for mode in built_in("failure-modes").as_array().unwrap() {
        modes.push(vec![text(&mode["name"]), text(&mode["definition"])]);
    }
    let mut hazards = Vec::new();
    for file in ["paths", "commands", "secrets"] {
        for hazard in built_in(file)["hazards"].as_array().unwrap() {
            hazards.push(vec![
                format!("`{}`", text(&hazard["id"])),
                text(&hazard["name"]),
                text(&hazard["reason"]),
            ]);
        }
    }
    let page = format!(
        "# Failure modes and hazards\n\n## Failure modes\n\n{}## Hazards\n\nA guardrail may [claim](../setup/hazards.md#claims) these.\n\n{}",
        table(&["Failure mode", "Meaning"], &modes),
        table(&["Id", "About", "Why it matters"], &hazards),
    );
    assert_page_is_current("hazards", &page);
}
