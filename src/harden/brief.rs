//! Writes the prompt that asks a generator for a test: the bug, the code around it, and an example
//! of the project's tests.
//!
//! A generator is a model or a command that writes tests. The bug is a mutant: a small planted edit
//! that the project's tests missed. The verifier is the command that runs those tests.

use std::ops::RangeInclusive;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::patterns::{self, Pattern};
use super::placement::TestLocation;
use crate::host::secrets;
use crate::inspect::complexity::Surroundings;
use crate::llm::prompt::Prompt;
use crate::mutate::Mutant;
use crate::results::hardening::Team;
use crate::results::mutant::Reach;

/// A source file with no more lines than this is shown whole. Of a longer one, about this many are
/// shown at most.
const MAX_SOURCE_LINES: usize = 150;
/// How many lines are shown from the start of the example test file.
const MAX_EXAMPLE_LINES: usize = 40;
/// Each line that is shown is cut to this many characters.
const MAX_LINE_LENGTH: usize = 300;

/// All that the generators are told about one mutant.
pub struct Brief {
    /// The tier of model, and the kinds of test, that the code calls for.
    pub team: Team,
    /// The edge cases that the prompt suggests.
    pub patterns: Vec<Pattern>,
    /// Where a test goes unless its generator names another file.
    pub test_file: String,
    /// The values for the placeholders in the prompt's template.
    variables: Value,
}

impl Brief {
    /// Gathers the facts about a mutant. `reach` says whether today's tests run its line.
    pub fn new(
        mutant: &Mutant,
        reach: Option<Reach>,
        location: TestLocation,
        patterns: Vec<Pattern>,
        verifier_command: &str,
    ) -> Self {
        let source = &mutant.source;
        let line = mutant.line();
        let file_text = String::from_utf8_lossy(&source.bytes);
        let surroundings = Surroundings::around_line(source.language, &source.bytes, line);
        let team = Team::for_code(
            surroundings.cyclomatic + surroundings.cognitive,
            &excerpt(&file_text, &surroundings.lines),
            &file_text,
        );
        let shown_lines = lines_to_show(&file_text, line, &surroundings.lines);

        let is_appending = location
            .example
            .as_ref()
            .is_some_and(|example| example.path == location.path);
        let example = location.example.map(|example| {
            let text = excerpt(&example.text, &(1..=MAX_EXAMPLE_LINES));
            json!({ "path": example.path, "text": text })
        });
        let [before, after] = mutant.line_before_and_after();
        let variables = json!({
            "language": source.language.name,
            "file": source.path,
            "line": line,
            "code": excerpt(&file_text, &shown_lines),
            "before": before.trim(),
            "after": after.trim(),
            "reach": why_tests_miss(reach),
            "verifier": verifier_command,
            "kinds": team.kinds.join(", "),
            "testFile": location.path,
            "appending": is_appending,
            "example": example,
        });
        Self {
            team,
            patterns,
            test_file: location.path,
            variables,
        }
    }

    /// Returns the text to send to one generator.
    ///
    /// `feedback` says why that generator's own last test was turned down. It never hears about
    /// another's.
    pub fn prompt_text(&self, template: &Prompt, feedback: &str) -> Result<String> {
        let mut variables = self.variables.clone();
        variables["feedback"] = feedback.into();
        Ok(patterns::prompt_preface(&self.patterns) + &template.fill(variables)?)
    }
}

/// Returns the lines of the source to show: all of a short file, or else those of `surroundings`
/// near the mutant.
fn lines_to_show(
    file_text: &str,
    mutant_line: usize,
    surroundings: &RangeInclusive<usize>,
) -> RangeInclusive<usize> {
    if file_text.lines().count() <= MAX_SOURCE_LINES {
        return 1..=MAX_SOURCE_LINES;
    }
    let margin = MAX_SOURCE_LINES / 2;
    let first = mutant_line
        .saturating_sub(margin)
        .max(*surroundings.start());
    let last = (mutant_line + margin).min(*surroundings.end());
    first..=last
}

/// Returns the words that follow "Today's tests miss it:" in the prompt, or nothing if the reason
/// is not known.
fn why_tests_miss(reach: Option<Reach>) -> &'static str {
    match reach {
        Some(Reach::RunButNotChecked) => "they run the line, but check nothing that it decides",
        Some(Reach::NeverReached) => "they never reach the line",
        _ => "",
    }
}

/// Returns these lines of a file, counted from 1, with stand-ins for their secrets.
fn excerpt(text: &str, lines: &RangeInclusive<usize>) -> String {
    // Secrets are replaced before the text is cut. One that is cut short, or parted from its first line, is not recognised.
    secrets::learn_source(text);
    secrets::disguise(text)
        .lines()
        .take(*lines.end())
        .skip(lines.start().saturating_sub(1))
        .map(|line| line.chars().take(MAX_LINE_LENGTH).collect::<String>())
        .join("\n")
}
