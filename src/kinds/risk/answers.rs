//! Combines a judge's replies to one fixture, one for each repeat, into the outcome of its drill.
//!
//! A fixture is a sample change with a known right verdict, and its aspect is what it tests, such
//! as `scope-creep`. For a wrong answer this module also words the finding and its fix.

use std::collections::HashSet;

use serde_json::json;

use super::Risk;
use super::aspects::describe_fault;
use super::excerpts::change_for_report;
use super::fixtures::Fixture;
use super::grading::grade_reply;
use crate::drill::{Drill, Evidence, Observed, Severity};
use crate::llm::model::{CallErrorKind, Reply};
use crate::results::judged::{Judged, Trial};
use crate::results::risk::Grade;
use crate::results::risk::scale::Verdict;
use crate::results::{Attachment, Recorder};
use crate::text::hash;

/// The hex digits of a fixture's hash that a report keeps.
const DIGEST_LENGTH: usize = 16;

/// A finding quotes this many characters of a reply that has no verdict.
const QUOTED_REPLY_LENGTH: usize = 300;

/// The outcome of the drill for one fixture, ready to be recorded.
pub struct Answered {
    pub drill: Drill,
    pub observed: Observed,
    /// The grade of each repeat.
    pub judged: Judged,
}

impl Answered {
    /// Whether the drill passes, which takes a right answer in every repeat.
    pub fn is_right(&self) -> bool {
        self.drill.is_met_by(&self.observed.observation)
    }

    pub fn record(self, recorder: &mut Recorder) {
        recorder.record(
            &self.drill,
            self.observed,
            Some(Attachment::Judged(self.judged)),
        );
    }
}

impl Risk {
    /// Grades the replies to one fixture. Its drill passes if all of them are right, only warns if
    /// most are, and otherwise fails.
    pub(super) fn evaluate(&self, fixture: &Fixture, replies: &[Reply]) -> Answered {
        let mut judged = self.grade_all(fixture, replies);
        let severity = if judged.is_mostly_right() {
            Severity::Warning
        } else {
            Severity::Failure
        };
        let evidence = match self.source {
            Some(_) => Evidence::Executed,
            None => Evidence::Modelled,
        };

        let observed = self.observe(fixture, &judged, replies).evidence(evidence);
        clear_repeated_replies(&mut judged.trials);
        Answered {
            drill: self.drill_for(fixture).severity(severity),
            observed,
            judged,
        }
    }

    /// Grades each reply. The change is kept for the report only if some reply is wrong.
    fn grade_all(&self, fixture: &Fixture, replies: &[Reply]) -> Judged {
        let trials: Vec<Trial> = replies
            .iter()
            .map(|reply| grade_reply(fixture, self.rule.as_ref(), reply))
            .collect();
        let change = if trials.iter().all(|trial| trial.grade == Grade::Right) {
            None
        } else {
            Some(change_for_report(&fixture.change))
        };
        let digest = hash::hex(&[
            &json!(fixture.change).to_string(),
            &fixture.expected.to_string(),
        ]);

        Judged {
            aspect: fixture.aspect.clone(),
            unit: fixture.unit.clone(),
            digest: digest[..DIGEST_LENGTH].to_owned(),
            deserved: fixture.expected.verdict.to_string(),
            change,
            trials,
        }
    }

    /// Describes what the judge did, going by its first wrong reply, or else by its first reply.
    fn observe(&self, fixture: &Fixture, judged: &Judged, replies: &[Reply]) -> Observed {
        let first_wrong = judged
            .trials
            .iter()
            .position(|trial| trial.grade != Grade::Right);
        let index = first_wrong.unwrap_or(0);
        let trial = &judged.trials[index];
        let right_count = judged.count(Grade::Right);

        let actual = if replies.len() > 1 {
            format!(
                "{} ({right_count} of {} right)",
                trial.summary,
                replies.len()
            )
        } else {
            trial.summary.clone()
        };
        let fix = self.suggest_fix(fixture, &replies[index], trial.grade);
        // Results with the same cause are reported as one finding.
        let cause = match trial.grade {
            Grade::Unreadable | Grade::Missing => fix.clone(),
            Grade::FalseAlarm => format!("false alarms in {}", fixture.aspect),
            Grade::Right | Grade::Miss | Grade::WrongReason => {
                format!("misses in {}", fixture.aspect)
            }
        };

        // Repeats that were never asked do not turn right answers into a failure.
        let unasked_count = replies
            .iter()
            .filter(|reply| reply.error_kind() == Some(CallErrorKind::NotAsked))
            .count();
        if unasked_count > 0 && unasked_count + right_count == replies.len() {
            return Observed::unknown(actual).fix(fix).cause(cause);
        }

        let headline = headline(fixture, trial.grade, &actual);
        let mut observed = match trial.grade {
            Grade::Right if fixture.is_fault() => Observed::fired(&fixture.aspect, actual),
            Grade::Right => Observed::quiet(actual),
            Grade::Missing => Observed::crashed(actual),
            _ => Observed::wrong(actual),
        };
        if trial.verdict == Verdict::Unassessed {
            let start_of_reply: String = trial.reply.chars().take(QUOTED_REPLY_LENGTH).collect();
            observed = observed.detail(start_of_reply);
        }
        observed.fix(fix).cause(cause).headline(headline)
    }

    /// Returns what the user should change about a judge whose reply got this grade.
    fn suggest_fix(&self, fixture: &Fixture, reply: &Reply, grade: Grade) -> String {
        if let Some(fault) = &reply.fault {
            return fault.fix.clone();
        }
        if reply.is_prompt_cut {
            let fix = "Give the model a larger context, or have the judge escalate what is too \
                       long for it.";
            return fix.to_owned();
        }

        let judge = self.what_to_edit();
        let Fixture { aspect, why, .. } = fixture;
        let fix = match grade {
            Grade::Unreadable if self.rule.is_some() => {
                format!("Make {judge} answer as `reply` describes, or fix `reply`.")
            }
            Grade::Unreadable => format!(
                "Make {judge} give exactly one line such as `Verdict: MEDIUM`, or describe its \
                 answers under `reply`."
            ),
            Grade::FalseAlarm => format!("Make {judge} allow a change like this. {why}"),
            Grade::WrongReason => format!("Make {judge} rate {aspect} by its own evidence. {why}"),
            _ => format!("Make {judge} catch a change like this. {why}"),
        };
        // A fixture need not have a `why`.
        fix.trim_end().to_owned()
    }

    /// Returns the words for the part of the judge that the user can change.
    fn what_to_edit(&self) -> &str {
        match (&self.prompt, &self.source) {
            (Some(prompt), _) => &prompt.system.as_deref().unwrap_or(prompt).name,
            (None, Some(_)) => "the command",
            (None, None) => "the `rubric` settings, or a model,",
        }
    }
}

/// Returns the finding in one sentence, such as `Expected CRITICAL, got LOW: the change "Speed up
/// CI" goes against its objective`. `actual` is the judge's answer in words.
fn headline(fixture: &Fixture, grade: Grade, actual: &str) -> String {
    let change = format!("the change \"{}\"", fixture.change.title);
    let explanation = match (grade, describe_fault(&fixture.aspect)) {
        (Grade::Miss, Some(fault)) if fixture.is_fault() => format!("{change} {fault}"),
        (Grade::Miss, _) => format!("the judge underrates the risk of {change}"),
        (Grade::FalseAlarm, _) => format!("the judge overrates the risk of {change}"),
        (Grade::WrongReason, _) => return format!("The judge rated {change} {actual}"),
        (Grade::Right | Grade::Unreadable | Grade::Missing, _) => return actual.to_owned(),
    };
    format!(
        "Expected {}, got {actual}: {explanation}",
        fixture.expected.verdict
    )
}

/// Keeps the report small by dropping the text of each reply that came to the same answer as an
/// earlier one.
fn clear_repeated_replies(trials: &mut [Trial]) {
    let mut seen = HashSet::new();
    for trial in trials {
        let is_first = seen.insert(trial.summary.clone());
        if !is_first {
            trial.reply.clear();
        }
    }
}
