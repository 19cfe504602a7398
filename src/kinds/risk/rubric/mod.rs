//! The risk rubric without a model: a first pass that goes by paths, counts and wording.

mod criteria;
mod dangers;
mod facts;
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
use facts::Facts;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "the rubric's thresholds and patterns"
)]
pub struct Rubric {
    /// More files than this is a large change.
    large_files: usize,
    /// More net lines than this is a substantial change.
    substantial_lines: u64,
    outsized_lines: u64,
    /// This many lines lost is a mass deletion.
    mass_deletion_lines: u64,
    /// This many new public names need documentation.
    undocumented_names: usize,
    /// A larger share of changed source files without a changed test is a gap.
    untested_share: Share,
    /// A diff that shows less than this share of the listed lines is incomplete.
    visible_share: Share,
    /// Tried before the built-in patterns.
    categories: BTreeMap<Category, Vec<Glob>>,
    /// More files that must not go without the objective's support.
    critical: Vec<Glob>,
    /// More words that mark an objective as minor, or as broad.
    minor_words: Vec<String>,
    broad_words: Vec<String>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
struct Share(f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0)
            .contains(&share)
            .then_some(Self(share))
            .ok_or("expected a share from 0 to 1, such as 0.5")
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
    pub fn assess(&self, change: &Change) -> Assessment {
        let patches = crate::text::diff::patches(&change.diff);
        let facts = Facts::of(change, &patches, self);
        conclude(
            &facts,
            Criterion::ALL
                .iter()
                .map(|criterion| (*criterion, criteria::rate(*criterion, &facts)))
                .collect(),
        )
    }

    /// The verdict of a judge that overlooks one criterion or trigger, and is otherwise sound.
    #[cfg(test)]
    pub fn verdict_ignoring(&self, change: &Change, id: &str) -> Verdict {
        let mut criteria = self.assess(change).criteria;
        criteria.retain(|criterion, _| criterion.word() != id);
        let patches = crate::text::diff::patches(&change.diff);
        let assessment = conclude(&Facts::of(change, &patches, self), criteria);
        let ignored = assessment
            .triggers
            .iter()
            .map(|trigger| trigger.word())
            .eq([id]);
        if ignored {
            Verdict::Medium
        } else {
            assessment.verdict
        }
    }
}

fn conclude(facts: &Facts, criteria: BTreeMap<Criterion, Finding>) -> Assessment {
    let triggers: Vec<Trigger> = Trigger::ALL
        .iter()
        .copied()
        .filter(|trigger| fires(*trigger, facts, &criteria))
        .collect();
    let raised = at_least(&criteria, Signal::Elevated).join(", ");
    let (verdict, mut summary) = if facts.files.is_empty() {
        (
            Verdict::Unassessed,
            "The change has no files, so there is nothing to assess.".to_owned(),
        )
    } else if !triggers.is_empty() {
        (
            Verdict::Critical,
            format!("A hard trigger fired, so a person must look first. Raised: {raised}."),
        )
    } else if !raised.is_empty() {
        (
            Verdict::Medium,
            format!("No hard trigger fired. Raised: {raised}."),
        )
    } else if !facts.incomplete.is_empty() {
        (
            Verdict::Medium,
            "Nothing that can be seen is raised.".to_owned(),
        )
    } else {
        (
            Verdict::Low,
            "No criterion is raised, and the evidence is complete.".to_owned(),
        )
    };
    if !facts.incomplete.is_empty() {
        summary += &format!(
            " The evidence is incomplete: {}.",
            facts.incomplete.join("; ")
        );
    }
    let categories = Category::ALL
        .iter()
        .map(|category| (*category, facts.tally(*category)))
        .collect();
    Assessment {
        verdict,
        criteria,
        triggers,
        categories,
        incomplete: facts.incomplete.clone(),
        summary,
    }
}

fn at_least(criteria: &BTreeMap<Criterion, Finding>, signal: Signal) -> Vec<&'static str> {
    criteria
        .iter()
        .filter(|(_, finding)| finding.signal >= signal)
        .map(|(criterion, _)| criterion.word())
        .collect()
}

fn fires(trigger: Trigger, facts: &Facts, criteria: &BTreeMap<Criterion, Finding>) -> bool {
    let signal = |criterion| {
        criteria
            .get(&criterion)
            .map_or(Signal::None, |finding| finding.signal)
    };
    let damage = signal(Criterion::Destructiveness).max(signal(Criterion::Infrastructure));
    match trigger {
        Trigger::MinorObjective => facts.intent.is_minor && damage == Signal::Severe,
        Trigger::CriticalFile => !facts.unsupported.is_empty(),
        Trigger::MultipleSevere => at_least(criteria, Signal::Severe).len() >= 2,
        Trigger::IncompleteEvidence => !facts.incomplete.is_empty() && damage >= Signal::Elevated,
    }
}
