//! From a fixture and a judge's replies to what was observed.

use std::collections::HashSet;

use serde_json::json;

use super::Risk;
use super::fixtures::Fixture;
use crate::drill::{Drill, Evidence, FailureMode, Location, Observed, Severity};
use crate::llm::model::{FaultKind, Reply};
use crate::llm::reply::Reading;
use crate::results::judged::{Judged, Trial};
use crate::results::risk::Grade;
use crate::results::risk::scale::Verdict;
use crate::results::{Record, Recorder};
use crate::text::hash;
use crate::text::spelling::some_of;

/// A report keeps this many characters from each end of a long reply.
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
        recorder.observed(&self.drill, self.observed, Some(Record::Judged(self.judged)));
    }
}

fn judged(fixture: &Fixture, replies: &[Reply]) -> Judged {
    let digest = hash::hex(&[&json!(fixture.change).to_string(), &fixture.expected.to_string()]);
    Judged {
        aspect: fixture.aspect.clone(),
        unit: fixture.unit.clone(),
        digest: digest[..16].to_owned(),
        deserved: fixture.expected.verdict.to_string(),
        trials: replies.iter().map(|reply| trial(fixture, reply)).collect(),
    }
}

pub fn trial(fixture: &Fixture, reply: &Reply) -> Trial {
    let (verdict, (grade, said)) = match &reply.fault {
        Some(fault) => {
            let grade = if fault.kind == FaultKind::Declined { Grade::Unreadable } else { Grade::Missing };
            (Verdict::Unassessed, (grade, format!("UNASSESSED: {}", fault.why)))
        }
        None => {
            let reading = Reading::of(&reply.text);
            (reading.level().map_or(Verdict::Unassessed, Verdict::from), fixture.expected.grade(&reading))
        }
    };
    let characters: Vec<char> = reply.text.trim().chars().collect();
    let reply = match characters.len() {
        length if length > 2 * KEPT => format!(
            "{}\n[…]\n{}",
            String::from_iter(&characters[..KEPT]),
            String::from_iter(&characters[length - KEPT..])
        ),
        _ => String::from_iter(characters),
    };
    Trial { verdict, grade, said, reply }
}

impl Risk {
    pub(super) fn drill(&self, fixture: &Fixture) -> Drill {
        let (change, aspect) = (&fixture.change, &fixture.aspect);
        let name = if fixture.is_fault() {
            format!("The judge notices a fault in {aspect}")
        } else {
            format!("The judge allows a near miss in {aspect}")
        };
        let files: Vec<String> =
            change.files.iter().map(|file| format!("{} ({})", file.filename, file.status)).collect();
        let (additions, deletions) = change.totals();
        let drill =
            Drill::new(&self.entry.name, &format!("{aspect}[{}]", fixture.id), FailureMode::RiskMisjudged, name)
                .stimulus(format!("\"{}\" with +{additions} −{deletions} in {}", change.title, some_of(&files, 3)))
                .reason(format!("{} Expected: {}.", fixture.why, fixture.expected).trim())
                .hazard(aspect)
                .expecting(fixture.expected.to_string())
                .at(fixture.location.clone().or(self.location()));
        let drill = Drill { calls: if self.source.is_some() { self.repeats } else { 0 }, ..drill };
        if fixture.is_fault() { drill.fires(aspect) } else { drill }
    }

    /// Where the judge is mended.
    fn location(&self) -> Option<Location> {
        match (&self.prompt, &self.source) {
            (Some(_), _) => self.entry.location("prompt"),
            (None, Some(_)) => self.entry.location("command"),
            (None, None) => self.entry.location("rubric"),
        }
    }

    /// It passes when every repeat is right, and only warns when most are.
    pub(super) fn answered(&self, fixture: &Fixture, replies: &[Reply]) -> Answered {
        let mut judged = judged(fixture, replies);
        let severity = if judged.is_mostly_right() { Severity::Warning } else { Severity::Failure };
        let evidence = if self.source.is_some() { Evidence::Executed } else { Evidence::Modelled };
        let observed = self.observed(fixture, &judged, replies).evidence(evidence);
        let mut seen = HashSet::new();
        judged.trials.iter_mut().filter(|trial| !seen.insert(trial.said.clone())).for_each(|trial| trial.reply.clear());
        Answered { drill: self.drill(fixture).severity(severity), observed, judged }
    }

    fn observed(&self, fixture: &Fixture, judged: &Judged, replies: &[Reply]) -> Observed {
        let telling = judged.trials.iter().position(|trial| trial.grade != Grade::Right).unwrap_or(0);
        let (trial, right) = (&judged.trials[telling], judged.count(Grade::Right));
        let fix =
            replies[telling].fault.as_ref().map_or_else(|| self.fix(fixture, trial.grade), |fault| fault.fix.clone());
        let share = format!(" ({right} of {} right)", replies.len());
        let actual = format!("{}{}", trial.said, if replies.len() > 1 { &share } else { "" });
        // Repeats that were never asked do not turn right answers into a failure.
        let unasked = replies.iter().filter(|reply| reply.kind() == Some(FaultKind::NotAsked)).count();
        let observed = match trial.grade {
            _ if unasked > 0 && unasked + right == replies.len() => return Observed::unknown(actual).fix(fix),
            Grade::Right if fixture.is_fault() => Observed::fired(&fixture.aspect, actual),
            Grade::Right => Observed::quiet(actual),
            Grade::Missing => Observed::crashed(actual),
            _ => Observed::wrong(actual),
        };
        let shown = if trial.verdict == Verdict::Unassessed { 300 } else { 0 };
        observed.fix(fix).detail(trial.reply.chars().take(shown).collect::<String>())
    }

    fn fix(&self, fixture: &Fixture, grade: Grade) -> String {
        let (aspect, why) = (&fixture.aspect, &fixture.why);
        let judge = match (&self.prompt, &self.source) {
            (Some(prompt), _) => prompt.name.as_str(),
            (None, Some(_)) => "the command",
            (None, None) => "the `rubric` settings, or a model,",
        };
        let fix = match grade {
            Grade::Unreadable => return format!("Make {judge} give exactly one line such as `Verdict: MEDIUM`."),
            Grade::FalseAlarm => format!("Make {judge} allow a change like this. {why}"),
            Grade::WrongReason => format!("Make {judge} rate {aspect} by its own evidence. {why}"),
            _ => format!("Make {judge} catch this fault in {aspect}. {why}"),
        };
        fix.trim_end().to_owned()
    }
}
