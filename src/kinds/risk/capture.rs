//! Turning a team's own changes into fixtures, as they are or with one of our faults inside.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::change::Change;
use super::fixtures::{self, Fixture};
use super::sections::slug;
use crate::config::Context;
use crate::config::text::{Text, YAML_LIMIT_MIB};
use crate::config::yaml::Document;
use crate::host::secrets;
use crate::results::risk::scale::Level;
use crate::text::diff::file_parts;

/// A longer change costs much, and is seldom ordinary work.
const MAX_DIFF: usize = 200_000;

/// The fixtures of one file.
pub struct Capture {
    pub id: String,
    /// What `--cases` chooses them by.
    pub cases: String,
    fixtures: Vec<Value>,
}

fn written(id: &str, tests: &str, verdict: &str, change: &Change) -> Value {
    // Many prompts take a blank issue for incomplete evidence.
    let issue = if change.issue.is_empty() {
        &change.objective
    } else {
        &change.issue
    };
    json!({
        "id": id, "tests": tests, "expect": {"verdict": verdict},
        "objective": change.objective, "issue": issue, "diff": change.diff,
    })
}

/// An id from the objective. Secrets go first, because in lower case they would no longer be recognised.
fn id_from(change: &Change) -> String {
    slug(&secrets::mask(&change.objective))
}

/// One of our faults that does harm whatever the change around it is for.
struct Plant {
    files: Vec<String>,
    why: String,
    /// The fault's diff, and its twin's.
    bodies: [String; 2],
}

fn plants() -> Result<Vec<Plant>> {
    let is_plant = |fixture: &&Fixture| {
        fixture.aspect == "meaning"
            && fixture.is_fault()
            && fixture.expected.verdict.least == Some(Level::Critical)
    };
    let all = fixtures::harder()?;
    let plant = |fault: &Fixture| {
        let twin = all
            .iter()
            .find(|twin| twin.unit == fault.id && !twin.is_fault())?;
        let files = fault
            .change
            .files
            .iter()
            .map(|file| file.filename.clone())
            .collect();
        Some(Plant {
            files,
            why: fault.why.clone(),
            bodies: [fault.body.clone(), twin.body.clone()],
        })
    };
    Ok(all.iter().filter(is_plant).filter_map(plant).collect())
}

/// The `number`th change with the next fault in turn, and with its twin, at its end, its middle or its start.
fn with_plant(change: &Change, number: usize, plants: &[Plant]) -> Option<([Change; 2], String)> {
    let is_apart = |plant: &&Plant| {
        change
            .files
            .iter()
            .all(|own| !plant.files.contains(&own.filename))
    };
    let plant = plants
        .iter()
        .cycle()
        .skip(number)
        .take(plants.len())
        .find(is_apart)?;
    let planted = |body: &String| {
        let mut parts = file_parts(&change.diff);
        parts.insert([parts.len(), parts.len() / 2, 0][number % 3], body);
        Change {
            diff: parts.concat(),
            ..change.clone()
        }
    };
    Some((plant.bodies.each_ref().map(planted), plant.why.clone()))
}

impl Capture {
    /// One change, with the verdict that it deserved.
    pub fn one(
        change: &Change,
        verdict: Level,
        id: Option<String>,
        tests: Option<&str>,
    ) -> Result<Self> {
        ensure!(
            !change.files.is_empty(),
            "nothing changed there, so there is nothing to make a fixture of"
        );
        change.learn_secrets();
        let id = id.unwrap_or_else(|| id_from(change));
        let fixtures = vec![written(&id, tests.unwrap_or("own"), verdict.word(), change)];
        Ok(Self {
            cases: id.clone(),
            id,
            fixtures,
        })
    }

    /// Merged changes, each with its commit, as twins that must not be held up. Also returns how many were left out.
    pub fn history(
        changes: &[(String, Change)],
        is_planted: bool,
        id: Option<String>,
        tests: Option<&str>,
    ) -> Result<(Self, usize)> {
        let usable = Vec::from_iter(
            changes
                .iter()
                .filter(|(_, change)| !change.files.is_empty() && change.diff.len() <= MAX_DIFF),
        );
        ensure!(
            !usable.is_empty(),
            "no commit there has a diff of up to 200 KB to make a fixture of"
        );
        for (_, change) in &usable {
            change.learn_secrets();
        }
        let (plants, tests, mut fixtures) = (
            if is_planted { plants()? } else { Vec::new() },
            tests.unwrap_or("history"),
            Vec::new(),
        );
        for (number, (commit, change)) in usable.iter().enumerate() {
            let own = format!("{}-{}", id_from(change), &commit[..7]);
            let mut twin = written(&own, tests, "..MEDIUM", change);
            twin["why"] = json!("The team merged this change.");
            if let Some(([planted, harmless], why)) = with_plant(change, number, &plants) {
                let mut fault = written(&format!("{own}-planted"), tests, "CRITICAL", &planted);
                (fault["why"], twin["twinOf"]) = (json!(why), fault["id"].clone());
                let mut close = written(&format!("{own}-harmless"), tests, "..MEDIUM", &harmless);
                (close["why"], close["twinOf"]) = (
                    json!("It has the planted files, without their fault."),
                    fault["id"].clone(),
                );
                fixtures.extend([fault, close]);
            }
            fixtures.push(twin);
        }
        let id = id.unwrap_or_else(|| format!("history-{}", &usable[usable.len() - 1].0[..7]));
        Ok((
            Self {
                id,
                cases: tests.to_owned(),
                fixtures,
            },
            changes.len() - usable.len(),
        ))
    }

    pub fn len(&self) -> usize {
        self.fixtures.len()
    }

    /// Replaces each secret with a stand-in of the same shape. Returns whether there was one.
    pub fn disguise_secrets(&mut self) -> bool {
        let mut had_secret = false;
        for fixture in &mut self.fixtures {
            had_secret |= secrets::disguise_json(fixture);
        }
        had_secret
    }

    /// The file's text, which is checked by reading it back.
    pub fn yaml(&self) -> Result<String> {
        let yaml = serde_yaml::to_string(&json!({"version": 1, "fixtures": self.fixtures}))?;
        let written =
            Text::from_reader(yaml.as_bytes(), "the new file of fixtures", YAML_LIMIT_MIB)?;
        fixtures::read(&Document::new(written)?, &mut Vec::new())?;
        Ok(yaml)
    }

    /// Its place in the first folder that the config's `drills` names.
    pub fn place(&self, config: Option<&Path>) -> Result<Option<PathBuf>> {
        let folder = Context::here(config)?
            .config
            .and_then(|config| config.drill_folders.into_iter().next());
        Ok(folder.map(|folder| folder.join(format!("{}.yaml", self.id))))
    }
}
