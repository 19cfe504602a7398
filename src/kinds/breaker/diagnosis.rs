//! Works out which of the breaker's settings is to blame when a drill's run ends the wrong way.
//!
//! The *breaker* stops an agent's loop when it is going nowhere. A drill *replays* a made-up run of
//! such a loop to it.

use super::Replay;
use super::rules::Rule;
use super::settings::{SIMILARITY, SettingName};

/// The key of the user's own breaker program.
const COMMAND_KEY: &str = "command";

/// How a replayed run ended.
#[derive(Clone, Copy)]
pub struct RunEnd<'a> {
    /// The name of the rule by which the breaker stopped the run, or `ok` if it never stopped the
    /// run.
    pub trigger: &'a str,
    /// The number of the last attempt that the breaker saw, counted from 1.
    pub attempt: usize,
}

/// A setting to change, and how.
pub struct Diagnosis {
    /// The setting's key in `firedrill.yaml`.
    pub key: &'static str,
    pub fix: String,
}

impl Diagnosis {
    /// Returns the label under which failed drills are grouped into one finding.
    pub fn cause(&self, replay: &Replay) -> String {
        // One bad similarity, or one program that ignores its settings, breaks several rules.
        if self.key == SIMILARITY.key || self.key == COMMAND_KEY {
            return self.key.to_owned();
        }
        let tested_key = match replay.rule {
            Some(rule) => SettingName::for_rule(rule).key,
            None => "",
        };
        format!("{} against {tested_key}", self.key)
    }
}

/// Returns the setting that explains the ending, supposing that the drill expected another. Returns
/// `None` if the breaker stayed quiet and no setting explains that.
pub fn diagnose(replay: &Replay, ending: RunEnd) -> Option<Diagnosis> {
    let limits = &replay.limits;
    let modelled = limits.decide(&replay.attempts[..ending.attempt]);
    if modelled.trigger != ending.trigger {
        let mut fix = "The program does not apply the limits that firedrill expects. Make it read \
                       their flags, or set each limit in firedrill.yaml to the one that it applies."
            .to_owned();
        if replay.rule == Some(Rule::Frustration) {
            fix += " loop-context has no flag for `frustrationThreshold`.";
        }
        return Some(Diagnosis {
            key: COMMAND_KEY,
            fix,
        });
    }

    let similarity = limits.similarity_threshold;
    let key = SIMILARITY.key;
    let is_out_of_reach = similarity > 1.0 || similarity.is_nan();
    if is_out_of_reach && replay.rule.is_some_and(compares_texts) {
        let fix = format!(
            "Set `{key}` to a fraction such as 0.85: at {similarity}, not even equal texts are \
             alike."
        );
        return Some(Diagnosis { key, fix });
    }

    let fired_rule = Rule::ALL
        .into_iter()
        .find(|rule| rule.trigger() == ending.trigger)?;
    // At a threshold of 1 the rule fires on any failure, whatever the similarity is.
    if compares_texts(fired_rule) && limits.threshold(fired_rule) > Some(1) {
        let fix =
            format!("Raise `{key}` to about 0.85: at {similarity}, unrelated texts are alike.");
        return Some(Diagnosis { key, fix });
    }

    Some(blame_threshold(fired_rule, replay, ending))
}

/// Blames the threshold of the rule that fired, for ending the run too soon.
fn blame_threshold(fired_rule: Rule, replay: &Replay, ending: RunEnd) -> Diagnosis {
    let key = SettingName::for_rule(fired_rule).key;
    let alternative = match replay.rule {
        Some(tested_rule) if tested_rule != fired_rule => {
            format!(", or lower `{}`", SettingName::for_rule(tested_rule).key)
        }
        _ => String::new(),
    };
    let RunEnd { trigger, attempt } = ending;
    let fix =
        format!("Raise `{key}`{alternative}: {trigger} ends the run first, at attempt {attempt}.");
    Diagnosis { key, fix }
}

/// Whether the rule depends on `similarityThreshold`.
fn compares_texts(rule: Rule) -> bool {
    matches!(rule, Rule::Stagnation | Rule::Frustration)
}
