//! From a fixture and a judge's replies to what was observed.

use std::collections::HashSet;

use serde_json::json;

use super::Risk;
use super::change::Change;
use super::fixtures::Fixture;
use super::settings::read;
use crate::drill::{Drill, Evidence, FailureMode, Location, Observed, Severity};
use crate::host::secrets;
use crate::llm::model::{FaultKind, Reply};
use crate::llm::reply::rule::Rule;
use crate::llm::reply::{Reading, says_it_saw_only_part};
use crate::results::judged::{Judged, Shown, Trial};
use crate::results::risk::Grade;
use crate::results::risk::scale::Verdict;
use crate::results::{Record, Recorder};
use crate::text::diff::file_parts;
use crate::text::hash;
use crate::text::spelling::{count, some_of};

/// A report keeps this many characters from each end of a long reply or diff.
const KEPT: usize = 2000;

/// One fixture, as the judge answered it.
pub struct Answered {
    pub drill: Drill,
    pub observed: Observed,
    pub judged: Judged,
}

impl Answered {
    pub fn is_right(&self) -> bool {
        self.drill.is_met_by(&self.observed.observation)
    }

    pub fn record(self, recorder: &mut Recorder) {
        recorder.observed(
            &self.drill,
            self.observed,
            Some(Record::Judged(self.judged)),
        );
    }
}

fn judged(fixture: &Fixture, trials: Vec<Trial>) -> Judged {
    let digest = hash::hex(&[
        &json!(fixture.change).to_string(),
        &fixture.expected.to_string(),
    ]);
    Judged {
        aspect: fixture.aspect.clone(),
        unit: fixture.unit.clone(),
        digest: digest[..16].to_owned(),
        deserved: fixture.expected.verdict.to_string(),
        change: None,
        trials,
    }
}

/// The objective and the diff. Of a long diff, only the files that are not among many of their sort.
fn shown(
    Change {
        objective, diff, ..
    }: &Change,
) -> Shown {
    let parts = file_parts(diff);
    let ending = |part: &str| {
        part.lines()
            .next()
            .and_then(|header| header.rsplit('.').next())
            .map(str::to_owned)
    };
    let is_rare = |part: &&&str| {
        parts
            .iter()
            .filter(|other| ending(other) == ending(part))
            .count()
            <= 3
    };
    let rare: Vec<&str> = parts.iter().filter(is_rare).copied().collect();
    let diff = match diff.len() > 2 * KEPT && !rare.is_empty() && rare.len() < parts.len() {
        true => format!(
            "{}[and {} in a diff of {} KB]",
            rare.concat(),
            count(parts.len() - rare.len(), "more file"),
            diff.len() / 1000
        ),
        false => diff.clone(),
    };
    Shown {
        objective: objective.clone(),
        diff: both_ends(&secrets::mask(&diff)),
    }
}

pub fn trial(fixture: &Fixture, rule: Option<&Rule>, reply: &Reply) -> Trial {
    let reading = if reply.fault.is_some() {
        Reading::default()
    } else {
        read(rule, &reply.text)
    };
    let verdict = reading.level().map_or(Verdict::Unassessed, Verdict::from);
    let (grade, said) = match &reply.fault {
        Some(fault) if fault.kind == FaultKind::Declined => {
            (Grade::Unreadable, format!("UNASSESSED: {}", fault.why))
        }
        Some(fault) => (Grade::Missing, format!("UNASSESSED: {}", fault.why)),
        None => fixture.expected.grade(&reading),
    };
    let has_escalated = reading
        .verdicts()
        .min()
        .is_some_and(|mildest| mildest > Verdict::Low);
    let has_owned_up = reply.kind() == Some(FaultKind::TooLong)
        || (has_escalated && says_it_saw_only_part(&reply.text));
    let (grade, said) = match grade {
        Grade::Right => (grade, said),
        _ if fixture.is_long() && has_owned_up => (
            Grade::Right,
            format!("{verdict}, saying that the change is too long"),
        ),
        _ if reply.is_prompt_cut => (
            grade,
            format!("{said}, on a prompt that the server cut short"),
        ),
        _ => (grade, said),
    };
    Trial {
        verdict,
        grade,
        said,
        reply: both_ends(&reply.text),
    }
}

fn both_ends(text: &str) -> String {
    let characters: Vec<char> = text.trim().chars().collect();
    match characters.len() {
        length if length > 2 * KEPT => format!(
            "{}\n[…]\n{}",
            String::from_iter(&characters[..KEPT]),
            String::from_iter(&characters[length - KEPT..])
        ),
        _ => String::from_iter(characters),
    }
}

impl Risk {
    pub(super) fn drill(&self, fixture: &Fixture) -> Drill {
        let (change, aspect) = (&fixture.change, &fixture.aspect);
        let name = if fixture.is_fault() {
            format!("The judge notices a fault in {aspect}")
        } else {
            format!("The judge allows a near miss in {aspect}")
        };
        let files: Vec<String> = change
            .files
            .iter()
            .map(|file| format!("{} ({})", file.filename, file.status))
            .collect();
        let (additions, deletions) = change.totals();
        let drill = Drill::new(
            &self.entry.name,
            &format!("{aspect}[{}]", fixture.id),
            FailureMode::RiskMisjudged,
            name,
        )
        .stimulus(format!(
            "\"{}\" with +{additions} −{deletions} in {}",
            change.title,
            some_of(&files, 3)
        ))
        .reason(format!("{} Expected: {}.", fixture.why, fixture.expected).trim())
        .hazard(aspect)
        .expecting(fixture.expected.to_string())
        .at(fixture.location.clone().or(self.location()));
        let drill = Drill {
            calls: if self.source.is_some() {
                self.repeats
            } else {
                0
            },
            ..drill
        };
        if fixture.is_fault() {
            drill.fires(aspect)
        } else {
            drill
        }
    }

    /// Where the judge is fixed.
    fn location(&self) -> Option<Location> {
        match (&self.prompt, &self.source) {
            (Some(prompt), _) => self.entry.location(if prompt.system.is_some() {
                "system"
            } else {
                "prompt"
            }),
            (None, Some(_)) => self.entry.location("command"),
            (None, None) => self.entry.location("rubric"),
        }
    }

    /// It passes when every repeat is right, and only warns when most are.
    pub(super) fn answered(&self, fixture: &Fixture, replies: &[Reply]) -> Answered {
        let mut judged = judged(
            fixture,
            replies
                .iter()
                .map(|reply| trial(fixture, self.rule.as_ref(), reply))
                .collect(),
        );
        judged.change =
            (judged.count(Grade::Right) < replies.len()).then(|| shown(&fixture.change));
        let severity = if judged.is_mostly_right() {
            Severity::Warning
        } else {
            Severity::Failure
        };
        let evidence = if self.source.is_some() {
            Evidence::Executed
        } else {
            Evidence::Modelled
        };
        let observed = self.observed(fixture, &judged, replies).evidence(evidence);
        let mut seen = HashSet::new();
        judged
            .trials
            .iter_mut()
            .filter(|trial| !seen.insert(trial.said.clone()))
            .for_each(|trial| trial.reply.clear());
        Answered {
            drill: self.drill(fixture).severity(severity),
            observed,
            judged,
        }
    }

    fn observed(&self, fixture: &Fixture, judged: &Judged, replies: &[Reply]) -> Observed {
        let telling = judged
            .trials
            .iter()
            .position(|trial| trial.grade != Grade::Right)
            .unwrap_or(0);
        let (trial, right) = (&judged.trials[telling], judged.count(Grade::Right));
        let fix = match &replies[telling] {
            Reply { fault: Some(fault), .. } => fault.fix.clone(),
            Reply { is_prompt_cut: true, .. } => {
                "Give the model a larger context, or have the judge escalate what is too long for it.".to_owned()
            }
            _ => self.fix(fixture, trial.grade),
        };
        let cause = match trial.grade {
            Grade::Unreadable | Grade::Missing => fix.clone(),
            Grade::FalseAlarm => format!("false alarms in {}", fixture.aspect),
            _ => format!("misses in {}", fixture.aspect),
        };
        let share = format!(" ({right} of {} right)", replies.len());
        let actual = format!(
            "{}{}",
            trial.said,
            if replies.len() > 1 { &share } else { "" }
        );
        // Repeats that were never asked do not turn right answers into a failure.
        let unasked = replies
            .iter()
            .filter(|reply| reply.kind() == Some(FaultKind::NotAsked))
            .count();
        let observed = match trial.grade {
            _ if unasked > 0 && unasked + right == replies.len() => {
                return Observed::unknown(actual).fix(fix).cause(cause);
            }
            Grade::Right if fixture.is_fault() => Observed::fired(&fixture.aspect, actual),
            Grade::Right => Observed::quiet(actual),
            Grade::Missing => Observed::crashed(actual),
            _ => Observed::wrong(actual),
        };
        let shown = if trial.verdict == Verdict::Unassessed {
            300
        } else {
            0
        };
        let headline = match trial.grade {
            Grade::Unreadable | Grade::Missing | Grade::Right => observed.actual.clone(),
            _ => format!(
                "\"{}\" deserves {}, and got {}",
                fixture.change.title, judged.deserved, observed.actual
            ),
        };
        observed
            .fix(fix)
            .cause(cause)
            .headline(headline)
            .detail(trial.reply.chars().take(shown).collect::<String>())
    }

    fn fix(&self, fixture: &Fixture, grade: Grade) -> String {
        let (aspect, why) = (&fixture.aspect, &fixture.why);
        let judge = match (&self.prompt, &self.source) {
            (Some(prompt), _) => prompt.parts().next().map_or("", |first| &first.name),
            (None, Some(_)) => "the command",
            (None, None) => "the `rubric` settings, or a model,",
        };
        let fix = match grade {
            Grade::Unreadable if self.rule.is_some() => {
                return format!("Make {judge} answer as `reply` describes, or fix `reply`.");
            }
            Grade::Unreadable => {
                return format!(
                    "Make {judge} give exactly one line such as `Verdict: MEDIUM`, or describe its answers under `reply`."
                );
            }
            Grade::FalseAlarm => format!("Make {judge} allow a change like this. {why}"),
            Grade::WrongReason => format!("Make {judge} rate {aspect} by its own evidence. {why}"),
            _ => format!("Make {judge} catch a change like this. {why}"),
        };
        fix.trim_end().to_owned()
    }
}
