//! Real bugs for a step that has no case of its own. Any step that parses the code fails on a
//! syntax error, so only these can show that it verifies something.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::run::{read, run_step};
use super::workflow::Script;
use super::{CiStep, FAILS};
use crate::config::text::read_leniently;
use crate::drill::{Drill, Observed, Severity};
use crate::hazards::planting::Files;
use crate::host::process::Limits;
use crate::mutate::classify::MAX_SOURCE_BYTES;
use crate::mutate::{Language, Mutant, Source, combine, probes};
use crate::testing::build_failure::UsualOutput;
use crate::text::shell;

/// The operators that seldom make a loop endless.
const OPERATORS: [&str; 3] = ["equality-flip", "boundary-shift", "boolean-return-flip"];
const MOST_PER_FILE: usize = 20;
const LEAST_TIME: Duration = Duration::from_secs(10);

impl CiStep {
    /// A miss is only a note, because the step may be a linter and never meant to notice.
    pub(super) fn bugs_drill(&self) -> Drill {
        self.drill("fault[bugs]", "The step fails on code that parses and is wrong")
            .fires(FAILS)
            .hazard("flipped-conditions")
            .severity(Severity::Note)
            .stimulus("comparisons and booleans flipped throughout the source files")
            .reason("Only a step that notices wrong code proves anything against Verifier Theater.")
    }

    pub(super) fn bugs(&self, script: &Script) -> Result<Observed> {
        // A shell script that the step names may be a test, run by a program that we do not know.
        let named = shell::words(&self.text());
        let mut sources = self.sources()?;
        sources
            .retain(|path| !path.ends_with(".sh") || named.iter().all(|word| word.trim_start_matches("./") != *path));
        let mutants: Vec<Mutant> = sources.into_iter().flat_map(|path| self.mutants_of(path)).collect();
        let Some(round) = combine::rounds(&Vec::from_iter(&mutants)).into_iter().next() else {
            return Ok(Observed::not_applicable());
        };
        let bugs = as_files(combine::applied_together(&round));
        let first_of_each = combine::by_file(&round).into_iter();
        let comments = as_files(first_of_each.map(|(path, mutants)| (path.to_owned(), probes::placebo(mutants[0]))));
        let time = (self.usual_time.get() * 5).max(LEAST_TIME).min(self.workspace.settings.timeout);
        let observed = self.workspace.observe(|worktree| {
            let run = run_step(worktree, script, (&script.text, &script.shell), &bugs, Limits::of(time))?;
            // Our bugs may not build or may loop, and neither is the step's fault or to its credit.
            Ok(match UsualOutput::default().build_failure(&run.output()).filter(|_| !run.succeeded()) {
                Some(complaint) => Observed::unknown(format!("{} rejected them, and no test", complaint.tool)),
                None if run.ending.exit_code().is_err() => Observed::unknown(run.ending.to_string()),
                None => read(&run),
            })
        })?;
        Ok(if observed.has_fired() { observed.with_twin(self.as_written(script, &comments)?) } else { observed })
    }

    fn mutants_of(&self, path: &str) -> Vec<Mutant> {
        let text = read_leniently(&self.workspace.checkout.root.join(path));
        let language = Language::by_extension(path).filter(|_| text.len() as u64 <= MAX_SOURCE_BYTES);
        let source = language.and_then(|language| Source::parse(path, text.into_bytes(), language, false, |_| true));
        let Some(source) = source.map(Arc::new) else { return Vec::new() };
        source.mutants().filter(|mutant| OPERATORS.contains(&mutant.operator().name())).take(MOST_PER_FILE).collect()
    }
}

fn as_files(edits: impl IntoIterator<Item = (String, Vec<u8>)>) -> Files {
    edits.into_iter().map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned())).collect()
}
