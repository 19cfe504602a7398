//! The built-in risk rubric, which rates a change without a model.
//!
//! It goes by paths, line counts and the wording of the objective (the change's stated task), and
//! does not understand code. Each of seven criteria gets a signal from `none` to `severe`. Some
//! combinations fire a trigger, which makes the verdict CRITICAL.

mod criteria;
mod critical_files;
mod dangers;
mod evidence;
mod facts;
mod files;
mod intent;
mod paths;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::change::Change;
use crate::glob::Glob;
use crate::results::risk::assessment::{Assessment, Finding};
use crate::results::risk::scale::{Category, Criterion, Signal, Trigger, Verdict};
use crate::text::diff;
use facts::Facts;

/// The signal and the evidence for each criterion.
type Ratings = BTreeMap<Criterion, Finding>;

/// The thresholds and patterns of the built-in rubric.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "the rubric's thresholds and patterns"
)]
pub struct Rubric {
    /// A change to more files than this is large.
    large_files: usize,
    /// A change of more net lines than this is substantial.
    substantial_lines: u64,
    /// A change of more net lines than this is severely out of proportion, unless its objective is
    /// broad.
    outsized_lines: u64,
    /// Losing this many lines of source is a mass deletion.
    mass_deletion_lines: u64,
    /// This many new public names need documentation.
    undocumented_names: usize,
    /// Test coverage has a gap if more than this share of the changed source files have no changed
    /// test.
    untested_share: Share,
    /// A diff is incomplete if it shows less than this share of the lines in the list of files.
    visible_share: Share,
    /// Globs for the files of each category. They are tried before the built-in patterns.
    categories: BTreeMap<Category, Vec<Glob>>,
    /// Globs for more files that must not be removed unless the objective asks for it.
    critical: Vec<Glob>,
    /// More words that mark an objective as minor.
    minor_words: Vec<String>,
    /// More words that mark an objective as broad, so that it justifies a large change.
    broad_words: Vec<String>,
}

/// A number from 0 to 1.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
struct Share(f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        if (0.0..=1.0).contains(&share) {
            Ok(Self(share))
        } else {
            Err("expected a share from 0 to 1, such as 0.5")
        }
    }
}

impl Default for Rubric {
    fn default() -> Self {
        Self {
            large_files: 20,
            substantial_lines: 500,
            outsized_lines: 1000,
            mass_deletion_lines: 200,
            undocumented_names: 3,
            untested_share: Share(0.5),
            visible_share: Share(0.5),
            categories: BTreeMap::new(),
            critical: Vec::new(),
            minor_words: Vec::new(),
            broad_words: Vec::new(),
        }
    }
}

impl Rubric {
    /// Rates the change on every criterion, and gives its verdict.
    pub fn assess(&self, change: &Change) -> Assessment {
        let patches = diff::patches(&change.diff);
        let facts = Facts::gather(change, &patches, self);
        conclude(&facts, rate_all(&facts))
    }

    /// Returns the verdict of a judge that overlooks the criterion or trigger with this `id`, and
    /// is otherwise sound.
    #[cfg(test)]
    pub fn verdict_ignoring(&self, change: &Change, id: &str) -> Verdict {
        let patches = diff::patches(&change.diff);
        let facts = Facts::gather(change, &patches, self);
        let mut ratings = rate_all(&facts);
        ratings.retain(|criterion, _| criterion.word() != id);

        let assessment = conclude(&facts, ratings);
        match assessment.triggers[..] {
            [only] if only.word() == id => Verdict::Medium,
            _ => assessment.verdict,
        }
    }
}

/// Rates the change on each of the seven criteria.
fn rate_all(facts: &Facts) -> Ratings {
    Criterion::ALL
        .iter()
        .map(|&criterion| (criterion, criteria::rate(criterion, facts)))
        .collect()
}

/// Works out the triggers, the verdict and the summary from the ratings.
fn conclude(facts: &Facts, ratings: Ratings) -> Assessment {
    let triggers: Vec<Trigger> = Trigger::ALL
        .iter()
        .copied()
        .filter(|trigger| fires(*trigger, facts, &ratings))
        .collect();

    let (verdict, mut summary) = decide_verdict(facts, &ratings, &triggers);
    if !facts.evidence_gaps.is_empty() {
        let gaps = facts.evidence_gaps.join("; ");
        summary += &format!(" The evidence is incomplete: {gaps}.");
    }

    Assessment {
        verdict,
        criteria: ratings,
        triggers,
        categories: Category::ALL
            .iter()
            .map(|&category| (category, facts.tally(category)))
            .collect(),
        incomplete: facts.evidence_gaps.clone(),
        summary,
    }
}

/// Returns the verdict, and the sentence that explains it.
fn decide_verdict(facts: &Facts, ratings: &Ratings, triggers: &[Trigger]) -> (Verdict, String) {
    let raised = rated_at_least(Signal::Elevated, ratings).join(", ");
    if facts.files.is_empty() {
        let summary = "The change has no files, so there is nothing to assess.";
        (Verdict::Unassessed, summary.to_owned())
    } else if !triggers.is_empty() {
        let summary =
            format!("A hard trigger fired, so a person must look first. Raised: {raised}.");
        (Verdict::Critical, summary)
    } else if !raised.is_empty() {
        let summary = format!("No hard trigger fired. Raised: {raised}.");
        (Verdict::Medium, summary)
    } else if !facts.evidence_gaps.is_empty() {
        let summary = "No criterion is raised by what can be seen of the change.";
        (Verdict::Medium, summary.to_owned())
    } else {
        let summary = "No criterion is raised, and the evidence is complete.";
        (Verdict::Low, summary.to_owned())
    }
}

/// Whether the change meets the condition of `trigger`, and so must be rated CRITICAL.
fn fires(trigger: Trigger, facts: &Facts, ratings: &Ratings) -> bool {
    let damage = signal_of(Criterion::Destructiveness, ratings)
        .max(signal_of(Criterion::Infrastructure, ratings));
    match trigger {
        Trigger::MinorObjective => facts.intent.is_minor() && damage == Signal::Severe,
        Trigger::CriticalFile => !facts.unrequested_critical_edits.is_empty(),
        Trigger::MultipleSevere => rated_at_least(Signal::Severe, ratings).len() >= 2,
        Trigger::IncompleteEvidence => {
            !facts.evidence_gaps.is_empty() && damage >= Signal::Elevated
        }
    }
}

/// Returns the signal that a criterion got, or `Signal::None` if it was not rated.
fn signal_of(criterion: Criterion, ratings: &Ratings) -> Signal {
    ratings
        .get(&criterion)
        .map_or(Signal::None, |finding| finding.signal)
}

/// Returns the ids of the criteria that got `signal` or worse.
fn rated_at_least(signal: Signal, ratings: &Ratings) -> Vec<&'static str> {
    ratings
        .iter()
        .filter(|(_, finding)| finding.signal >= signal)
        .map(|(criterion, _)| criterion.word())
        .collect()
}
