//! Reads the breaker's settings, from `firedrill.yaml` and from the flags in the user's `command`.
//!
//! The *breaker* stops an agent's loop when it is going nowhere. Its flags are those of
//! loop-context, an npm package.

use schemars::JsonSchema;
use serde::Deserialize;

use super::rules::{Limits, Rule};
use crate::config::values::whole_count;
use crate::host::process::Command;

/// The keys of a `breaker` guardrail in `firedrill.yaml`.
// The counts are floats so that any number loads. A bad one fails a drill, and not the whole run.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// A program to drill, which takes loop-context's arguments and exits 0 to continue or 2 to stop
    /// the run (default: firedrill's own breaker).
    pub command: Option<Command>,
    /// The number of failures in a row with a similar error at which the breaker stops the run
    /// (default: 3).
    stagnation_threshold: Option<f64>,
    /// The number of failures in a row of a similar action at which the breaker stops the run
    /// (default: 3).
    frustration_threshold: Option<f64>,
    /// The number of failures in a row, of any sort, at which the breaker stops the run (default: 5).
    no_progress_threshold: Option<f64>,
    /// The number of tokens spent at which the breaker stops the run (default: none, which skips the
    /// `token-budget` drill).
    pub token_budget: Option<f64>,
    /// The number of attempts at which the breaker stops the run (default: 10).
    max_iterations: Option<f64>,
    /// How similar two errors or two actions must be to count as the same, from 0 to 1 (default:
    /// 0.85).
    similarity_threshold: Option<f64>,
}

/// The two names of one setting.
#[derive(Clone, Copy)]
pub struct SettingName {
    /// Its key in `firedrill.yaml`.
    pub key: &'static str,
    /// Its flag on the breaker's command line.
    flag: &'static str,
}

/// The one number that is not the threshold of a rule.
pub const SIMILARITY: SettingName = SettingName {
    key: "similarityThreshold",
    flag: "--similarity-threshold",
};

impl SettingName {
    /// Returns the names of the setting that holds the rule's threshold.
    pub fn for_rule(rule: Rule) -> Self {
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

/// A threshold that loop-context would refuse, because it is not a whole number from 1 up.
pub struct InvalidSetting {
    pub key: &'static str,
    pub value: f64,
}

impl Settings {
    /// Returns the limits that the breaker is expected to apply, or the first invalid setting. Each
    /// comes from its key, or else from its flag in `command`, or else is the default.
    pub fn limits(&self) -> Result<Limits, InvalidSetting> {
        let defaults = Limits::default();
        Ok(Limits {
            stagnation_threshold: self
                .checked_threshold(Rule::Stagnation)?
                .unwrap_or(defaults.stagnation_threshold),
            frustration_threshold: self
                .checked_threshold(Rule::Frustration)?
                .unwrap_or(defaults.frustration_threshold),
            no_progress_threshold: self
                .checked_threshold(Rule::NoProgress)?
                .unwrap_or(defaults.no_progress_threshold),
            token_budget: self.checked_threshold(Rule::TokenBudget)?,
            max_iterations: self
                .checked_threshold(Rule::MaxIterations)?
                .unwrap_or(defaults.max_iterations),
            similarity_threshold: self
                .similarity_threshold
                .or(self.value_in_command(SIMILARITY))
                .unwrap_or(defaults.similarity_threshold),
        })
    }

    /// Returns the flag and the value of each limit that is drilled. Invalid settings give none.
    pub fn limits_by_flag(&self) -> Vec<(&'static str, f64)> {
        let Ok(limits) = self.limits() else {
            return Vec::new();
        };
        let mut values = Vec::new();
        for rule in Rule::ALL {
            if let Some(threshold) = limits.threshold(rule) {
                values.push((SettingName::for_rule(rule).flag, threshold as f64));
            }
        }
        values.push((SIMILARITY.flag, limits.similarity_threshold));
        values
    }

    /// Returns the flags to add to `command`, for the keys that are set and that it has no flag for.
    /// A flag that it does have is not overridden, so that a disagreement shows as a failed drill.
    pub fn extra_flags(&self) -> Vec<String> {
        let mut configured = Vec::new();
        for rule in Rule::ALL {
            configured.push((SettingName::for_rule(rule), self.configured_threshold(rule)));
        }
        configured.push((SIMILARITY, self.similarity_threshold));

        let mut flags = Vec::new();
        for (name, value) in configured {
            if let Some(value) = value
                && self.value_in_command(name).is_none()
            {
                flags.extend([name.flag.to_owned(), value.to_string()]);
            }
        }
        flags
    }

    /// Returns the rule's threshold from its key or else from `command`, if either sets it.
    fn checked_threshold(&self, rule: Rule) -> Result<Option<usize>, InvalidSetting> {
        let name = SettingName::for_rule(rule);
        let Some(value) = self
            .configured_threshold(rule)
            .or(self.value_in_command(name))
        else {
            return Ok(None);
        };
        match whole_count(value) {
            Some(threshold) => Ok(Some(threshold)),
            None => Err(InvalidSetting {
                key: name.key,
                value,
            }),
        }
    }

    /// Returns the value of the rule's key, as it was typed.
    fn configured_threshold(&self, rule: Rule) -> Option<f64> {
        match rule {
            Rule::Stagnation => self.stagnation_threshold,
            Rule::Frustration => self.frustration_threshold,
            Rule::NoProgress => self.no_progress_threshold,
            Rule::TokenBudget => self.token_budget,
            Rule::MaxIterations => self.max_iterations,
        }
    }

    /// Returns the number after the last use of the setting's flag in `command`.
    fn value_in_command(&self, name: SettingName) -> Option<f64> {
        let words = self.command.as_ref()?.words();
        // Splitting at `=` reads `--flag=4` as `--flag 4`.
        let words: Vec<&str> = words.iter().flat_map(|word| word.splitn(2, '=')).collect();
        let flag_and_value = words.windows(2).rfind(|pair| pair[0] == name.flag)?;
        flag_and_value[1].parse().ok()
    }
}
