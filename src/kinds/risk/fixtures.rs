//! The changes that a risk judge is drilled with: ours, then the user's.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use include_dir::{Dir, include_dir};
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{self, Change};
use super::edits::{Edit, MAX_BYTES};
use super::expectation::Expected;
use crate::config::text::Text;
use crate::config::yaml::Document;
use crate::config::{Context, drill_files};
use crate::drill::Location;
use crate::llm::reply::rule::Rule;
use crate::results::risk::scale::Level;
use crate::text::spelling;
use crate::text::words::check_name;

/// These need a judge that reads code, and reads all of it.
static HARDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/drills/risk/harder");
static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/drills/risk/fixtures");

/// A twin takes from its fault whatever it does not give itself.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a fixture with `id`, `objective`, `diff` and `expect`"
)]
pub struct Written {
    id: String,
    tests: Option<String>,
    twin_of: Option<String>,
    #[serde(default)]
    why: String,
    objective: Option<String>,
    issue: Option<String>,
    title: Option<String>,
    diff: Option<String>,
    edits: Option<Vec<Edit>>,
    /// Edits on top of the fault's.
    #[serde(default)]
    also: Vec<Edit>,
    /// Text of the diff, and what takes its place.
    #[serde(default)]
    replace: BTreeMap<String, String>,
    /// Text at the very end of the diff, such as a truncation marker.
    #[serde(default)]
    ending: String,
    /// Files that the diff does not show, or shows only in part.
    #[serde(default)]
    files: Vec<change::File>,
    expect: Expected,
}

#[derive(Debug, Clone)]
pub struct Fixture {
    pub id: String,
    /// The criterion, trigger or other thing that it tests.
    pub aspect: String,
    /// Its own id, or its fault's if it is a twin.
    pub unit: String,
    pub why: String,
    pub change: Change,
    pub expected: Expected,
    /// Where a user's fixture is written.
    pub location: Option<Location>,
    /// Whether it is one of ours that no rubric of names and sizes can get right.
    pub is_harder: bool,
    /// The diff without its ending.
    pub body: String,
}

/// A judge may say that a longer diff than this is too long for it.
const SHORT_DIFF_BYTES: usize = 4096;

impl Fixture {
    /// A judge that only approves or blocks may do either with a change that deserves a warning.
    pub fn is_beyond(&self, rule: Option<&Rule>) -> bool {
        rule.is_some_and(|rule| !rule.can_say(Level::Medium))
            && self.expected.verdict.least == Some(Level::Medium)
    }

    pub fn is_long(&self) -> bool {
        self.change.diff.len() > SHORT_DIFF_BYTES
    }

    pub fn is_fault(&self) -> bool {
        self.unit == self.id && !self.expected.verdict.contains(Level::Low)
    }

    /// Whether this verdict is in range, whatever the reasons for it.
    pub fn accepts(&self, verdict: Option<Level>) -> bool {
        verdict.is_some_and(|level| self.expected.verdict.contains(level))
    }

    /// Whether `--cases` leaves it in.
    pub fn is_among(&self, cases: &[String]) -> bool {
        cases.is_empty()
            || cases
                .iter()
                .any(|name| name.trim() == self.aspect || name.trim() == self.id)
    }
}

/// Refuses a name in `--cases` that would choose nothing.
pub fn check_names(fixtures: &[Fixture], cases: &[String]) -> Result<()> {
    let is_known = |name: &&String| {
        fixtures
            .iter()
            .any(|fixture| fixture.is_among(std::slice::from_ref(name)))
    };
    let Some(name) = cases.iter().find(|name| !is_known(name)) else {
        return Ok(());
    };
    let mut known: Vec<&str> = fixtures
        .iter()
        .map(|fixture| fixture.aspect.as_str())
        .collect();
    known.sort_unstable();
    known.dedup();
    bail!(
        "--cases: {}",
        spelling::unknown("criterion, trigger or fixture", name, &known)
    )
}

pub fn built_in() -> Result<Vec<Fixture>> {
    in_folder(&BUILT_IN, false)
}

pub fn harder() -> Result<Vec<Fixture>> {
    in_folder(&HARDER, true)
}

fn in_folder(folder: &Dir, is_harder: bool) -> Result<Vec<Fixture>> {
    let mut fixtures = Vec::new();
    for file in folder.files() {
        read(
            &Document::new(Text::from_reader(
                file.contents(),
                &file.path().display().to_string(),
                1,
            )?)?,
            &mut fixtures,
        )?;
    }
    Ok(fixtures
        .into_iter()
        .map(|fixture| Fixture {
            location: None,
            is_harder,
            ..fixture
        })
        .collect())
}

pub fn load(context: &Context) -> Result<Vec<Fixture>> {
    let mut fixtures = [built_in()?, harder()?].concat();
    for document in drill_files::with_key(context, "fixtures")? {
        read(&document, &mut fixtures)?;
    }
    Ok(fixtures)
}

/// Adds a file's fixtures. One with the id of a built-in one replaces it.
pub fn read(document: &Document, fixtures: &mut Vec<Fixture>) -> Result<()> {
    let all: Vec<Written> = document.parse(&["fixtures"])?;
    let mut size = 0_usize;
    for (written, line) in all.into_iter().zip(document.item_lines("fixtures")) {
        size = written
            .edits
            .iter()
            .flatten()
            .chain(&written.also)
            .map(Edit::size)
            .fold(size, usize::saturating_add);
        if size > MAX_BYTES {
            return Err(document.error(line, "the edits expand past the limit of 128 MiB"));
        }
        let fixture = written
            .resolve(fixtures, document.location(line))
            .map_err(|cause| document.error(line, cause))?;
        size += fixture.body.len();
        if let Some(place) = fixtures
            .iter()
            .find(|known| known.id == fixture.id)
            .and_then(|known| known.location.as_ref())
        {
            return Err(document.error(
                line,
                format!("the id `{}` is already used at {place}", fixture.id),
            ));
        }
        fixtures.retain(|known| known.id != fixture.id);
        fixtures.push(fixture);
    }
    Ok(())
}

impl Written {
    fn resolve(self, earlier: &[Fixture], location: Location) -> Result<Fixture, String> {
        let fault = self
            .twin_of
            .as_ref()
            .map(|id| fault_named(id, earlier))
            .transpose()?;
        let aspect = self
            .tests
            .or(fault.map(|fault| fault.aspect.clone()))
            .unwrap_or("own".to_owned());
        check_name(&self.id).and(check_name(&aspect))?;
        let mut body = match (self.diff, &self.edits, fault) {
            (Some(diff), ..) => diff,
            (None, None, Some(fault)) => fault.body.clone(),
            _ => String::new(),
        };
        for edit in self.edits.iter().flatten().chain(&self.also) {
            body += &edit.diff()?;
        }
        for (old, new) in &self.replace {
            if body.matches(old).count() != 1 {
                return Err(format!(
                    "`replace` needs text that the diff has exactly once, and `{old}` is not"
                ));
            }
            body = body.replace(old, new);
        }
        let objective = self
            .objective
            .or(fault.map(|fault| fault.change.objective.clone()));
        let objective =
            objective.ok_or(format!("the fixture `{}` needs an `objective`", self.id))?;
        let mut change = Change {
            title: self
                .title
                .unwrap_or_else(|| objective.lines().next().unwrap_or_default().to_owned()),
            issue: self
                .issue
                .or(fault.map(|fault| fault.change.issue.clone()))
                .unwrap_or_default(),
            objective,
            diff: format!("{body}{}", self.ending),
            files: self.files,
        }
        .completed();
        change.files.sort_by(|a, b| a.filename.cmp(&b.filename));
        if change.files.is_empty() {
            return Err(format!(
                "the fixture `{}` changes no file; give it a `diff` with file headers, or `edits`",
                self.id
            ));
        } else if Level::ALL
            .iter()
            .all(|level| self.expect.verdict.contains(*level))
        {
            return Err(format!(
                "the fixture `{}` accepts every verdict, so it proves nothing",
                self.id
            ));
        }
        let unit = fault.map_or(&self.id, |fault| &fault.unit).clone();
        Ok(Fixture {
            id: self.id,
            aspect,
            unit,
            why: self.why,
            change,
            expected: self.expect,
            location: Some(location),
            is_harder: false,
            body,
        })
    }
}

fn fault_named<'a>(id: &str, earlier: &'a [Fixture]) -> Result<&'a Fixture, String> {
    earlier.iter().find(|known| known.id == id).ok_or(format!(
        "`twinOf` names `{id}`, which is no earlier fixture"
    ))
}
