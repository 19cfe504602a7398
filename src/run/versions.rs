//! Drilling a prompt as it is in a commit and as it is now, and asking both again where they differ.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};

use super::Selection;
use crate::config::values::Positive;
use crate::config::{Entry, Flags};
use crate::drill::{DrillId, Jobs};
use crate::results::Report;
use crate::results::compare::Rematch;
use crate::results::judged::Trial;
use crate::results::rematch::{self, Answers};
use crate::results::risk::Grade;

pub fn drill_both(root: &Path, commit: &str, mut new: Flags) -> Result<([Report; 2], Rematch)> {
    if new.only.is_empty() {
        new.only.push("risk".to_owned());
    }
    let mut old = new.clone();
    old.judge.prompt_from = Some(commit.to_owned());
    let flags = [old, new];
    // Both are loaded first, so that a mistake in either costs no call.
    let selections = [
        Selection::load(root, flags[0].clone())?,
        Selection::load(root, flags[1].clone())?,
    ];
    let notes = other_judges(&selections[1], commit);
    let [old, new] = selections.map(|selection| move || selection.run(Jobs::default(), false));
    let (reports, mut rematch) = (
        [answered(old()?)?, answered(new()?)?],
        Rematch {
            notes,
            ..Rematch::default()
        },
    );
    for (old, new) in reports[0].judges.iter().zip(&reports[1].judges) {
        let (name, mut answers) = (&new.usage.guardrail, Answers::new());
        add(&mut answers, name, &reports);
        let budget = new
            .usage
            .max_calls
            .saturating_sub(old.usage.calls.max(new.usage.calls));
        let rulings = rematch::settle(&mut answers, budget, |open, repeats, answers| {
            rematch.calls += 2 * open.len() * repeats.len();
            let again = |flags| {
                Selection::load(root, narrowed(flags, name, open, &repeats))?
                    .run(Jobs::default(), false)
            };
            add(answers, name, &[again(&flags[0])?, again(&flags[1])?]);
            Ok(())
        })?;
        let score = |trials: &Vec<Trial>| {
            (
                trials
                    .iter()
                    .filter(|trial| trial.grade == Grade::Right)
                    .count(),
                trials.len(),
            )
        };
        let scored =
            |(id, ruling): (String, _)| (id.clone(), (ruling, answers[&id].each_ref().map(score)));
        rematch.cases.extend(rulings.into_iter().map(scored));
    }
    Ok((reports, rematch))
}

/// Both prompts go to today's judge, so a change of judge does not show.
fn other_judges(selection: &Selection, commit: &str) -> Vec<String> {
    let judge =
        |entry: &Entry| ["model", "command"].map(|key| entry.value::<serde_json::Value>(key));
    let differs = |entry: &&Entry| {
        selection
            .context
            .entry_in(commit, entry)
            .is_some_and(|then| judge(&then) != judge(entry))
    };
    let note = |entry: &Entry| {
        format!(
            "{} has another judge in `{commit}`, and both prompts went to today's. To compare the judges, save a report of each with --json.",
            entry.name
        )
    };
    selection
        .guardrails
        .iter()
        .map(|(entry, _)| entry)
        .filter(differs)
        .map(note)
        .collect()
}

fn narrowed(flags: &Flags, guardrail: &str, drills: &[String], repeats: &Range<usize>) -> Flags {
    let mut flags = Flags {
        only: vec![guardrail.to_owned()],
        shard: None,
        ..flags.clone()
    };
    flags.judge.cases = drills
        .iter()
        .filter_map(|id| DrillId::parse(id).case)
        .collect();
    (flags.judge.first_repeat, flags.judge.repeats) =
        (repeats.start, Some(Positive(repeats.len())));
    flags
}

/// A case that the config waives is not asked again.
fn add(answers: &mut Answers, guardrail: &str, reports: &[Report; 2]) {
    for (side, report) in reports.iter().enumerate() {
        let is_waived = |id: &str| report.waivers.iter().any(|waiver| waiver.drill == id);
        for result in report
            .results
            .iter()
            .filter(|result| result.guardrail == guardrail && !is_waived(&result.id))
        {
            if let Some(judged) = &result.judged {
                answers.entry(result.id.clone()).or_default()[side].extend(judged.trials.clone());
            }
        }
    }
}

/// Two runs in which the judge never answered are alike, but show nothing about a prompt.
fn answered(report: Report) -> Result<Report> {
    let mut cases = report
        .results
        .iter()
        .filter_map(|result| Some((result, result.judged.as_ref()?)));
    match cases.find(|(_, judged)| judged.score().1 == 0) {
        Some((result, _)) => bail!(
            "the judge did not answer {}: {}. {}",
            result.id,
            result.actual,
            result.fix.as_deref().unwrap_or_default()
        ),
        None => Ok(report),
    }
}
