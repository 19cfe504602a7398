//! The breaker's settings, under their names in the config and on loop-context's command line.

use schemars::JsonSchema;
use serde::Deserialize;

use super::rules::{Limits, Rule};
use crate::config::values::whole_count;
use crate::host::process::Command;

/// Numbers are kept as typed, because a bad one is a finding and not a reason to stop.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub command: Option<Command>,
    stagnation_threshold: Option<f64>,
    frustration_threshold: Option<f64>,
    no_progress_threshold: Option<f64>,
    pub token_budget: Option<f64>,
    max_iterations: Option<f64>,
    similarity_threshold: Option<f64>,
}

/// A setting's key and its flag.
#[derive(Clone, Copy)]
pub struct Name {
    pub key: &'static str,
    flag: &'static str,
}

pub const SIMILARITY: Name = Name {
    key: "similarityThreshold",
    flag: "--similarity-threshold",
};

impl Name {
    pub fn of(rule: Rule) -> Self {
        let (key, flag) = match rule {
            Rule::Stagnation => ("stagnationThreshold", "--stagnation"),
            Rule::Frustration => ("frustrationThreshold", "--frustration"),
            Rule::NoProgress => ("noProgressThreshold", "--no-progress"),
            Rule::TokenBudget => ("tokenBudget", "--token-budget"),
            Rule::MaxIterations => ("maxIterations", "--max-iterations"),
        };
        Self { key, flag }
    }
}

impl Settings {
    fn count(&self, rule: Rule) -> Option<f64> {
        match rule {
            Rule::Stagnation => self.stagnation_threshold,
            Rule::Frustration => self.frustration_threshold,
            Rule::NoProgress => self.no_progress_threshold,
            Rule::TokenBudget => self.token_budget,
            Rule::MaxIterations => self.max_iterations,
        }
    }

    /// The value that the user's command gives a setting with a flag of its own.
    fn in_command(&self, name: Name) -> Option<f64> {
        let words = self.command.as_ref()?.words();
        words.windows(2).rfind(|pair| pair[0] == name.flag)?[1]
            .parse()
            .ok()
    }

    /// The limits to expect, or the first setting that loop-context would refuse, with its value.
    pub fn limits(&self) -> Result<Limits, (Name, f64)> {
        let count = |rule| {
            let name = Name::of(rule);
            self.count(rule)
                .or(self.in_command(name))
                .map(|number| whole_count(number).ok_or((name, number)))
                .transpose()
        };
        let defaults = Limits::default();
        Ok(Limits {
            stagnation_threshold: count(Rule::Stagnation)?.unwrap_or(defaults.stagnation_threshold),
            frustration_threshold: count(Rule::Frustration)?
                .unwrap_or(defaults.frustration_threshold),
            no_progress_threshold: count(Rule::NoProgress)?
                .unwrap_or(defaults.no_progress_threshold),
            token_budget: count(Rule::TokenBudget)?,
            max_iterations: count(Rule::MaxIterations)?.unwrap_or(defaults.max_iterations),
            similarity_threshold: self
                .similarity_threshold
                .or(self.in_command(SIMILARITY))
                .unwrap_or(defaults.similarity_threshold),
        })
    }

    /// Every limit that is drilled, under its flag.
    pub fn by_flag(&self) -> Vec<(&'static str, f64)> {
        let Ok(limits) = self.limits() else {
            return Vec::new();
        };
        let counts = Rule::ALL
            .into_iter()
            .filter_map(|rule| Some((Name::of(rule).flag, limits.threshold(rule)? as f64)));
        counts
            .chain([(SIMILARITY.flag, limits.similarity_threshold)])
            .collect()
    }

    /// Flags for the settings that the config gives and the command does not. Where both do,
    /// the command's own stands, so that a disagreement shows as a failed drill.
    pub fn flags(&self) -> Vec<String> {
        let given = Rule::ALL
            .map(|rule| (Name::of(rule), self.count(rule)))
            .into_iter()
            .chain([(SIMILARITY, self.similarity_threshold)]);
        let wanted = given
            .filter_map(|(name, value)| Some((name, value?)))
            .filter(|(name, _)| self.in_command(*name).is_none());
        wanted
            .flat_map(|(name, value)| [name.flag.to_owned(), value.to_string()])
            .collect()
    }
}
