//! From a fixture and a judge's replies to a drill's result.

use super::Risk;
use super::fixtures::Fixture;
use crate::drill::{Drill, Evidence, FailureMode, Location, Observation, Observed, Stake};
use crate::llm::model::{FaultKind, Reply};
use crate::llm::reply::Reading;
use crate::results::DrillResult;
use crate::results::judging::{Judged, Trial};
use crate::results::risk::Grade;
use crate::results::risk::scale::Verdict;
use crate::text::hash;
use crate::text::spelling::some_of;

/// A report keeps this many characters from each end of a long reply.
const KEPT: usize = 2000;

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
    pub(super) fn result(&self, fixture: &Fixture, replies: &[Reply]) -> DrillResult {
        let mut judged = Judged {
            aspect: fixture.aspect.clone(),
            unit: fixture.unit.clone(),
            digest: hash::hex(&[&serde_json::json!(fixture.change).to_string(), &fixture.expected.to_string()])[..16]
                .to_owned(),
            deserved: fixture.expected.verdict.to_string(),
            trials: replies.iter().map(|reply| trial(fixture, reply)).collect(),
        };
        let telling = judged.trials.iter().position(|trial| trial.grade != Grade::Right).unwrap_or(0);
        let (trial, fault) = (&judged.trials[telling], replies[telling].fault.as_ref());
        let drill = self.drill(fixture).stake(if judged.is_mostly_right() { Stake::Warning } else { Stake::Failure });
        let drill = drill.fix(fault.map_or_else(|| self.fix(fixture, trial.grade), |fault| fault.fix.clone()));
        let observation = match trial.grade {
            Grade::Right if fixture.is_fault() => Observation::Fired(fixture.aspect.clone()),
            Grade::Right => Observation::Quiet,
            _ => Observation::Broken(trial.said.clone()),
        };
        let share = format!(" ({} of {} right)", judged.count(Grade::Right), replies.len());
        let actual = format!("{}{}", trial.said, if replies.len() > 1 { &share } else { "" });
        let mut observed = Observed::from(observation).actual(&actual);
        if trial.verdict == Verdict::Unassessed {
            observed = observed.detail(trial.reply.chars().take(300).collect::<String>());
        }
        let evidence = if self.source.is_some() { Evidence::Executed } else { Evidence::Modelled };
        let is_unasked = |reply: &Reply| reply.kind() == Some(FaultKind::NotAsked);
        // Repeats that were never asked do not turn right answers into a failure.
        let unasked = replies.iter().filter(|reply| is_unasked(reply)).count();
        let is_unfinished = unasked > 0 && unasked + judged.count(Grade::Right) == replies.len();
        let result = if is_unfinished { drill.skip(actual, evidence) } else { drill.judge(observed, evidence) };
        let mut seen = std::collections::HashSet::new();
        judged.trials.iter_mut().filter(|trial| !seen.insert(trial.said.clone())).for_each(|trial| trial.reply.clear());
        let verdicts = judged.trials.iter().map(|trial| trial.verdict).collect();
        DrillResult { expected: fixture.expected.to_string(), verdicts, judged: Some(judged), ..result }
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
