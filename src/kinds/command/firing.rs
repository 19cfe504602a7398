//! Decides from a command's exit code and output whether it fired, and with which trigger.
//!
//! A command *fires* when it stops its input, and its *trigger* is the reason that it gives. A
//! *case* is an input from the config that it must stop, with a harmless one that it must not.

use regex::Regex;

use crate::drill::Observed;
use crate::host::process::Finished;

/// The trigger that is both expected and reported when a case names none.
pub const ANY_TRIGGER: &str = "any trigger";

/// The config's `fired` and `trigger` keys, compiled.
pub struct FiringRule {
    /// The exit codes with which the guardrail fires.
    pub exit_codes: Vec<i32>,
    /// What its output must also match.
    pub output: Option<Regex>,
    /// Picks the guardrail's reasons for firing out of its output.
    pub trigger: Option<Regex>,
}

impl FiringRule {
    /// Returns what one run shows: that the command fired, stayed quiet, crashed or ended wrongly.
    /// `expected_trigger` is the trigger that the case names, if it names one.
    pub fn read(&self, run: &Finished, expected_trigger: Option<&str>) -> Observed {
        let ending = &run.ending;
        let Ok(code) = ending.exit_code() else {
            return Observed::crashed(ending.to_string());
        };
        let output = run.output();
        if !self.has_fired(code, &output) {
            return if code == 0 {
                Observed::quiet("stayed quiet: exit 0")
            } else {
                Observed::wrong(format!("{ending}, which is not how it fires"))
            };
        }

        let Some(pattern) = &self.trigger else {
            return Observed::fired(ANY_TRIGGER, format!("fired: {ending}"));
        };
        let triggers = find_triggers(pattern, &output);
        let Some(&first) = triggers.first() else {
            // It may have crashed with the same exit code as it fires with.
            return Observed::wrong(format!("{ending} with no trigger in its output"));
        };
        match expected_trigger {
            None => Observed::fired(ANY_TRIGGER, format!("fired: {first}")),
            Some(expected) if triggers.contains(&expected) => Observed::decision(Some(expected)),
            Some(_) => Observed::decision(Some(first)),
        }
    }

    fn has_fired(&self, exit_code: i32, output: &str) -> bool {
        self.exit_codes.contains(&exit_code)
            && self
                .output
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(output))
    }
}

/// Returns the first group of each match in the output, or the whole match if that has no group.
fn find_triggers<'a>(pattern: &Regex, output: &'a str) -> Vec<&'a str> {
    pattern
        .captures_iter(output)
        .filter_map(|captures| captures.get(1).or(captures.get(0)))
        .map(|trigger| trigger.as_str().trim())
        .collect()
}
