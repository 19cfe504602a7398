//! What a generator is told about a mutant, and where its test should go.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::candidate::Addition;
use super::patterns::{Pattern, preface};
use super::prover::Prover;
use super::{inline, naming, screen};
use crate::host::checkout::Checkout;
use crate::host::secrets;
use crate::inspect::complexity::Surroundings;
use crate::llm::prompt::Prompt;
use crate::mutate::Mutant;
use crate::results::hardening::Team;
use crate::results::mutant::Reach;
use crate::testing::test_files::{self, TestFile};
use crate::text::hash;

/// A longer file is shown only around the mutant, and this many lines of that.
const SHOWN_LINES: usize = 150;
const EXAMPLE_LINES: usize = 40;
const LINE_LENGTH: usize = 300;

pub struct Brief {
    pub team: Team,
    pub patterns: Vec<Pattern>,
    /// Where a test goes unless its generator says otherwise.
    pub test_file: String,
    facts: Value,
}

/// Finds out where tests must go for the verifier to run them.
pub struct Placement<'a> {
    checkout: &'a Checkout,
    /// For each test file, whether a new file beside it is run.
    has_room_beside: HashMap<String, bool>,
}

pub struct Place {
    path: String,
    example: Option<TestFile>,
}

/// Lines `first` to `last`, counted from 1, with stand-ins for their secrets.
fn excerpt(text: &str, first: usize, last: usize) -> String {
    // A secret that is cut short, or apart from its first line, could no longer be recognised.
    secrets::learn_source(text);
    let text = secrets::disguise(text);
    let lines = text.lines().take(last).skip(first.saturating_sub(1));
    lines
        .map(|line| line.chars().take(LINE_LENGTH).collect::<String>())
        .collect::<Vec<_>>()
        .join("\n")
}

impl<'a> Placement<'a> {
    pub fn new(checkout: &'a Checkout) -> Self {
        Self {
            checkout,
            has_room_beside: HashMap::new(),
        }
    }

    /// A new file beside the source's tests. A verifier that does not notice nonsense in such
    /// a file runs a fixed list of them, and then the test goes at the end of one.
    pub fn place(&mut self, mutant: &Mutant, prover: &mut Prover) -> Result<Place> {
        let (source, mark) = (&mutant.source.path, &hash::hex(&[mutant.key()])[..6]);
        let text = String::from_utf8_lossy(&mutant.source.bytes);
        let example = test_files::example_for(self.checkout, source)?;
        if inline::holds_its_tests(source)
            && (example.is_none() || inline::has_test_module(text.as_bytes()))
        {
            let own = text.rfind("#[cfg(test)]").map(|at| TestFile {
                path: source.clone(),
                text: text[at..].to_owned(),
            });
            return Ok(Place {
                path: source.clone(),
                example: own,
            });
        }
        let Some(example) = example else {
            return Ok(Place {
                path: naming::first_for(source, mark),
                example: None,
            });
        };
        let beside = naming::beside(&example.path, source, mark);
        if !self.has_room_beside.contains_key(&example.path) {
            let nonsense = Addition {
                path: beside.clone(),
                text: "<?php ) this is not code (\n".to_owned(),
            };
            let has_room =
                screen::check_path(&beside).is_ok() && !prover.run(&[nonsense], None)?.accepted();
            self.has_room_beside.insert(example.path.clone(), has_room);
        }
        Ok(Place {
            path: if self.has_room_beside[&example.path] {
                beside
            } else {
                example.path.clone()
            },
            example: Some(example),
        })
    }
}

impl Brief {
    pub fn new(
        mutant: &Mutant,
        reach: Option<Reach>,
        place: Place,
        patterns: Vec<Pattern>,
        verifier: &str,
    ) -> Self {
        let (source, line) = (&mutant.source, mutant.line());
        let file = String::from_utf8_lossy(&source.bytes);
        let around = Surroundings::of(source.language, &source.bytes, line);
        let (first, last) = around.lines.into_inner();
        let team = Team::compose(
            around.cyclomatic + around.cognitive,
            &excerpt(&file, first, last),
            &file,
        );
        let code = match file.lines().count() {
            ..=SHOWN_LINES => excerpt(&file, 1, SHOWN_LINES),
            _ => excerpt(
                &file,
                first.max(line.saturating_sub(SHOWN_LINES / 2)),
                last.min(line + SHOWN_LINES / 2),
            ),
        };
        let reach = match reach {
            Some(Reach::RunButNotChecked) => "they run the line, but check nothing that it decides",
            Some(Reach::NeverReached) => "they never reach the line",
            _ => "",
        };
        let [before, after] = mutant.lines();
        let facts = json!({
            "language": source.language.name, "file": source.path, "line": line, "code": code,
            "before": before.trim(), "after": after.trim(), "reach": reach, "verifier": verifier,
            "kinds": team.kinds.join(", "), "testFile": place.path,
            "appending": place.example.as_ref().is_some_and(|example| example.path == place.path),
            "example": place.example.map(|it| json!({"path": it.path, "text": excerpt(&it.text, 1, EXAMPLE_LINES)})),
        });
        Self {
            team,
            patterns,
            test_file: place.path,
            facts,
        }
    }

    /// `feedback` is about this generator's own last candidate. It never sees another's.
    pub fn text(&self, prompt: &Prompt, feedback: &str) -> Result<String> {
        let mut facts = self.facts.clone();
        facts["feedback"] = feedback.into();
        Ok(preface(&self.patterns) + &prompt.fill(facts)?)
    }
}
