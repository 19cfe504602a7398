//! `compare --against`: drilling a judge's prompt as it is in a commit and as it is now.
//!
//! A model's answers vary, so one different answer shows little. Where the two runs disagree about
//! a case, both prompts are asked about it again until the difference is clear. That is the
//! *rematch*.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::Value;

use super::Selection;
use crate::config::values::Positive;
use crate::config::{Entry, Flags};
use crate::drill::{DrillId, Jobs};
use crate::results::Report;
use crate::results::compare::Rematch;
use crate::results::judged::Trial;
use crate::results::rematch::{self, Answers};
use crate::results::risk::Grade;

/// The keys of a guardrail's entry that say who its judge is.
const JUDGE_KEYS: [&str; 2] = ["model", "command"];

/// The first run of each prompt, and what came of asking both again.
pub struct PromptRuns {
    pub old: Report,
    pub new: Report,
    pub rematch: Rematch,
}

/// What it takes to drill either version of the prompt.
struct Versions<'a> {
    root: &'a Path,
    old_flags: Flags,
    new_flags: Flags,
}

/// Drills the prompt of `commit` and today's, and settles the cases on which they disagree.
pub fn drill_both(root: &Path, commit: &str, flags: Flags) -> Result<PromptRuns> {
    let versions = Versions::new(root, commit, flags);
    // Both are loaded before either runs, so that a mistake in one wastes no calls on the other.
    let old_selection = Selection::load(root, versions.old_flags.clone())?;
    let new_selection = Selection::load(root, versions.new_flags.clone())?;
    let mut rematch = Rematch {
        notes: notes_on_changed_judges(&new_selection, commit),
        ..Rematch::default()
    };

    let old = old_selection.run(Jobs::default(), false)?;
    require_answers(&old)?;
    let new = new_selection.run(Jobs::default(), false)?;
    require_answers(&new)?;

    for (old_judge, new_judge) in old.judges.iter().zip(&new.judges) {
        let guardrail = &new_judge.usage.guardrail;
        let mut answers = Answers::new();
        collect_answers(&mut answers, guardrail, [&old, &new]);

        let calls_used = old_judge.usage.calls.max(new_judge.usage.calls);
        let calls_left = new_judge.usage.max_calls.saturating_sub(calls_used);
        versions.settle_disagreements(guardrail, answers, calls_left, &mut rematch)?;
    }
    Ok(PromptRuns { old, new, rematch })
}

impl<'a> Versions<'a> {
    /// Derives the flags for drilling the prompt of `commit` from those for today's. Without
    /// `--only`, both are limited to the risk judges.
    fn new(root: &'a Path, commit: &str, mut new_flags: Flags) -> Self {
        if new_flags.only.is_empty() {
            new_flags.only.push("risk".to_owned());
        }
        let mut old_flags = new_flags.clone();
        old_flags.judge.prompt_from = Some(commit.to_owned());
        Self {
            root,
            old_flags,
            new_flags,
        }
    }

    /// Holds the rematch for one judge, and adds each case's outcome to `rematch`.
    ///
    /// `answers` are those of the first runs. Each prompt may take `calls_left` more calls.
    fn settle_disagreements(
        &self,
        guardrail: &str,
        mut answers: Answers,
        calls_left: usize,
        rematch: &mut Rematch,
    ) -> Result<()> {
        let outcomes =
            rematch::ask_until_clear(&mut answers, calls_left, |drill_ids, repeats, answers| {
                // Each repeat of each case is one call with the old prompt and one with the new.
                rematch.calls += 2 * drill_ids.len() * repeats.len();
                let old = self.ask_again(&self.old_flags, guardrail, drill_ids, &repeats)?;
                let new = self.ask_again(&self.new_flags, guardrail, drill_ids, &repeats)?;
                collect_answers(answers, guardrail, [&old, &new]);
                Ok(())
            })?;

        for (drill_id, outcome) in outcomes {
            let [old, new] = &answers[&drill_id];
            let scores = [right_and_total(old), right_and_total(new)];
            rematch.cases.insert(drill_id, (outcome, scores));
        }
        Ok(())
    }

    /// Runs only these drills of one guardrail, once for each repeat number in `repeats`.
    fn ask_again(
        &self,
        flags: &Flags,
        guardrail: &str,
        drill_ids: &[String],
        repeats: &Range<usize>,
    ) -> Result<Report> {
        let mut flags = flags.clone();
        flags.only = vec![guardrail.to_owned()];
        flags.shard = None;
        flags.judge.cases = drill_ids
            .iter()
            .filter_map(|id| DrillId::parse(id).case)
            .collect();
        flags.judge.first_repeat = repeats.start;
        flags.judge.repeats = Some(Positive(repeats.len()));
        Selection::load(self.root, flags)?.run(Jobs::default(), false)
    }
}

/// Returns a note for each guardrail whose judge was another one in `commit`.
///
/// Both prompts go to today's judge, so the comparison does not show the effect of that change.
fn notes_on_changed_judges(selection: &Selection, commit: &str) -> Vec<String> {
    let mut notes = Vec::new();
    for (entry, _) in &selection.guardrails {
        if let Some(earlier) = selection.context.entry_in_commit(commit, entry)
            && !have_same_judge(&earlier, entry)
        {
            notes.push(format!(
                "{} has another judge in `{commit}`, and both prompts went to today's. To compare the judges, save a report of each with --json.",
                entry.name
            ));
        }
    }
    notes
}

/// Whether two guardrails' settings name the same model and the same command.
fn have_same_judge(a: &Entry, b: &Entry) -> bool {
    JUDGE_KEYS
        .iter()
        .all(|key| a.value::<Value>(key) == b.value::<Value>(key))
}

/// Adds one guardrail's answers from the old and the new prompt's report, in that order.
///
/// A case that the config waives is left out, so that it is not asked about again.
fn collect_answers(answers: &mut Answers, guardrail: &str, reports: [&Report; 2]) {
    for (side, report) in reports.into_iter().enumerate() {
        let today = jiff::tz::Offset::UTC.to_datetime(report.timestamp).date();
        for result in &report.results {
            let Some(judged) = &result.judged else {
                continue;
            };
            let is_waived = report
                .waivers
                .iter()
                .any(|waiver| waiver.names(&result.id) && waiver.expired_on(today).is_none());
            if result.guardrail == guardrail && !is_waived {
                let both_sides = answers.entry(result.id.clone()).or_default();
                both_sides[side].extend(judged.trials.iter().cloned());
            }
        }
    }
}

/// Returns the number of right answers, and the number of all answers.
fn right_and_total(trials: &[Trial]) -> (usize, usize) {
    let right = trials.iter().filter(|trial| trial.grade == Grade::Right);
    (right.count(), trials.len())
}

/// Fails if the judge gave no reply at all to some case.
///
/// Two runs in which the judge never answered would look alike, but show nothing about the prompts.
fn require_answers(report: &Report) -> Result<()> {
    for result in &report.results {
        let Some(judged) = &result.judged else {
            continue;
        };
        let (_right, replies) = judged.score();
        if replies == 0 {
            bail!(
                "the judge did not answer {}: {}. {}",
                result.id,
                result.actual,
                result.fix.as_deref().unwrap_or_default()
            );
        }
    }
    Ok(())
}
