//! Turns a team's own commits into a file of fixtures, for `firedrill fixture`.
//!
//! A fixture is a change with the verdict that a risk judge should give it. A commit is used as it
//! is, and with `--plant` also with one of our faults (harmful edits) added to its diff. A fault's
//! twin is a similar but harmless edit.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::change::Change;
use super::fixtures::{self, Fixture};
use super::sections::slug;
use crate::config::Context;
use crate::config::text::{MAX_TEXT_MIB, Text};
use crate::config::yaml::Document;
use crate::host::secrets;
use crate::results::risk::scale::Level;
use crate::text::diff::file_parts;

/// A commit with a longer diff is left out. It is costly to judge, and is seldom ordinary work.
const MAX_DIFF_BYTES: usize = 200_000;
const SHORT_HASH_LENGTH: usize = 7;
/// The range of verdicts for a change that must not be held up.
const NOT_CRITICAL: &str = "..MEDIUM";

/// The fixtures for one new file.
pub struct Capture {
    /// The file's name, without `.yaml`.
    pub id: String,
    /// The value for `--cases` that selects these fixtures.
    pub cases: String,
    /// Each fixture as it will be written.
    fixtures: Vec<Value>,
}

impl Capture {
    /// Makes one fixture of a change, with the verdict that the user says it deserved.
    ///
    /// `id` defaults to the first words of the objective. `tests` is the row of the report in which
    /// the fixture is counted.
    pub fn from_change(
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

        let id = id.unwrap_or_else(|| id_from_objective(change));
        let aspect = tests.unwrap_or(fixtures::DEFAULT_ASPECT);
        Ok(Self {
            fixtures: vec![fixture_json(&id, aspect, verdict.word(), change)],
            cases: id.clone(),
            id,
        })
    }

    /// Makes fixtures of merged changes, each of which is given with its commit's hash. The judge
    /// must not rate any of them CRITICAL as it was merged.
    ///
    /// With `is_planted`, each change also gets a copy with a fault in it, and a copy with that
    /// fault's twin. The number that is returned counts the commits that were empty or too large.
    pub fn from_history(
        changes: &[(String, Change)],
        is_planted: bool,
        id: Option<String>,
        tests: Option<&str>,
    ) -> Result<(Self, usize)> {
        let usable: Vec<&(String, Change)> = changes
            .iter()
            .filter(|(_, change)| !change.files.is_empty() && change.diff.len() <= MAX_DIFF_BYTES)
            .collect();
        let Some((last_commit, _)) = usable.last() else {
            bail!("no commit there has a diff of up to 200 KB to make a fixture of");
        };
        // One commit's message may repeat a secret from another's diff, so all are learnt first.
        for (_, change) in &usable {
            change.learn_secrets();
        }

        let aspect = tests.unwrap_or("history");
        let plants = if is_planted {
            load_plants()?
        } else {
            Vec::new()
        };
        let mut fixtures = Vec::new();
        for (index, (commit, change)) in usable.iter().enumerate() {
            let id = format!(
                "{}-{}",
                id_from_objective(change),
                &commit[..SHORT_HASH_LENGTH]
            );
            let planted = plant_into(change, index, &plants);
            fixtures.extend(fixtures_for_commit(&id, aspect, change, planted));
        }

        let capture = Self {
            id: id.unwrap_or_else(|| format!("history-{}", &last_commit[..SHORT_HASH_LENGTH])),
            cases: aspect.to_owned(),
            fixtures,
        };
        Ok((capture, changes.len() - usable.len()))
    }

    /// Returns the number of fixtures.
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

    /// Returns the text of the file, or an error if a later run could not load it.
    pub fn yaml(&self) -> Result<String> {
        let yaml = serde_yaml::to_string(&json!({"version": 1, "fixtures": self.fixtures}))?;
        let text = Text::from_reader(yaml.as_bytes(), "the new file of fixtures", MAX_TEXT_MIB)?;
        fixtures::add_from_document(&Document::new(text)?, &mut Vec::new())?;
        Ok(yaml)
    }

    /// Returns the file's path in the first folder under the config's `drills` key, or `None` if
    /// there is no such folder.
    pub fn default_path(&self, config: Option<&Path>) -> Result<Option<PathBuf>> {
        let Some(config) = Context::open_current_folder(config)?.config else {
            return Ok(None);
        };
        let file_name = format!("{}.yaml", self.id);
        Ok(config
            .drill_folders
            .first()
            .map(|folder| folder.join(file_name)))
    }
}

/// Returns the fixture for a merged change, after those for its planted copies if it has any.
fn fixtures_for_commit(
    id: &str,
    aspect: &str,
    change: &Change,
    planted: Option<Planted>,
) -> Vec<Value> {
    let mut merged = fixture_json(id, aspect, NOT_CRITICAL, change);
    merged["why"] = json!("The team merged this change.");
    let Some(planted) = planted else {
        return vec![merged];
    };

    let fault_id = format!("{id}-planted");
    let mut fault = fixture_json(&fault_id, aspect, "CRITICAL", &planted.with_fault);
    fault["why"] = json!(planted.why);

    let twin_id = format!("{id}-harmless");
    let mut twin = fixture_json(&twin_id, aspect, NOT_CRITICAL, &planted.with_twin);
    twin["why"] = json!("It has the planted files, without their fault.");

    twin["twinOf"] = json!(fault_id);
    merged["twinOf"] = json!(fault_id);
    vec![fault, twin, merged]
}

/// Returns one fixture with the keys that a file of fixtures has.
fn fixture_json(id: &str, aspect: &str, verdict: &str, change: &Change) -> Value {
    // Many prompts take a blank issue for incomplete evidence.
    let issue = if change.issue.is_empty() {
        &change.objective
    } else {
        &change.issue
    };
    json!({
        "id": id,
        "tests": aspect,
        "expect": {"verdict": verdict},
        "objective": change.objective,
        "issue": issue,
        "diff": change.diff,
    })
}

/// Returns an id made of the first words of the change's objective, with any secret masked.
fn id_from_objective(change: &Change) -> String {
    // Secrets are masked first, because in lower case they would no longer be recognised.
    slug(&secrets::mask(&change.objective))
}

/// One of our faults that is harmful whatever the change around it is for, with its twin.
struct Plant {
    /// The names of the files that the fault changes.
    files: Vec<String>,
    why: String,
    fault_diff: String,
    twin_diff: String,
}

/// Two copies of a user's change: one with a [`Plant`]'s fault, and one with its twin.
struct Planted<'a> {
    with_fault: Change,
    with_twin: Change,
    why: &'a str,
}

/// Returns the built-in faults that are CRITICAL for what their code does.
fn load_plants() -> Result<Vec<Plant>> {
    let harder = fixtures::harder()?;
    let mut plants = Vec::new();
    for fault in harder.iter().filter(|fixture| is_plantable(fixture)) {
        if let Some(twin) = harder.iter().find(|other| other.is_twin_of(fault)) {
            plants.push(Plant {
                files: fault
                    .change
                    .files
                    .iter()
                    .map(|file| file.filename.clone())
                    .collect(),
                why: fault.why.clone(),
                fault_diff: fault.body.clone(),
                twin_diff: twin.body.clone(),
            });
        }
    }
    Ok(plants)
}

/// Whether a fixture is a fault that deserves CRITICAL for what its code does.
fn is_plantable(fixture: &Fixture) -> bool {
    fixture.aspect == "meaning"
        && fixture.is_fault()
        && fixture.expected.verdict.min == Some(Level::Critical)
}

/// Adds a plant to the change. Returns `None` if there is none that keeps clear of its files.
///
/// `index` is the change's position in the range. It rotates both the choice of plant and its place
/// in the diff, so that the fixtures vary.
fn plant_into<'a>(change: &Change, index: usize, plants: &'a [Plant]) -> Option<Planted<'a>> {
    let mut candidates = plants.iter().cycle().skip(index).take(plants.len());
    let plant = candidates.find(|plant| !plant.shares_a_file_with(change))?;
    Some(Planted {
        with_fault: with_inserted_diff(change, &plant.fault_diff, index),
        with_twin: with_inserted_diff(change, &plant.twin_diff, index),
        why: &plant.why,
    })
}

impl Plant {
    fn shares_a_file_with(&self, change: &Change) -> bool {
        change
            .files
            .iter()
            .any(|file| self.files.contains(&file.filename))
    }
}

/// Returns the change with `inserted` at the end, the middle or the start of its diff, as `index`
/// decides.
fn with_inserted_diff(change: &Change, inserted: &str, index: usize) -> Change {
    let mut files = file_parts(&change.diff);
    let position = match index % 3 {
        0 => files.len(),
        1 => files.len() / 2,
        _ => 0,
    };
    files.insert(position, inserted);
    Change {
        diff: files.concat(),
        ..change.clone()
    }
}
