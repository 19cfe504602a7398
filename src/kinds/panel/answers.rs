//! The `answers[MEMBER]` drill: a member of a panel must give a verdict on each change.
//!
//! A member without a verdict abstains, which leaves the panel smaller than it looks.

use super::Panel;
use super::ballot::Ballot;
use super::member::Member;
use super::settings::ADVOCATE;
use crate::drill::{Drill, Observed, Severity};
use crate::results::Recorder;
use crate::text::spelling::count;

/// Up to this share of the ballots may lack a verdict for only a warning. More fail the drill.
const MAX_MISSING_PERCENT: usize = 10;

/// How much of a reply without a verdict the report shows.
const EXCERPT_CHARS: usize = 300;

impl Panel {
    /// Describes the drill for a member, or for the devil's advocate.
    pub(super) fn answers_drill(&self, member: &Member) -> Drill {
        let name = &member.name;
        let fixture_count = self.fixtures.len();
        let mut drill = self
            .new_drill(
                &format!("answers[{name}]"),
                format!("{name} gives verdicts"),
            )
            .expecting("a verdict on every change")
            .reason(
                "A member without a verdict abstains, and leaves the panel smaller than it looks.",
            )
            .fix(format!(
                "Make {name} give exactly one line such as `Verdict: MEDIUM`."
            ));

        if name == ADVOCATE {
            // At worst it objects to every verdict, and each objection goes back to every member.
            drill.calls = fixture_count * (1 + self.members.len());
            drill
                .stimulus("the changes on which the members agreed too readily")
                .at(self.entry.location(ADVOCATE))
        } else {
            drill.calls = fixture_count;
            let changes = count(fixture_count, "change");
            drill.stimulus(format!("{changes}, with no other opinion shown"))
        }
    }

    /// Records the drill's result, from the ballots that the member cast.
    pub(super) fn record_answers(
        &self,
        member: &Member,
        ballots: &[Ballot],
        recorder: &mut Recorder,
    ) {
        let missing: Vec<&Ballot> = ballots
            .iter()
            .filter(|ballot| ballot.verdict.is_none())
            .collect();
        let severity = if missing.len() * 100 > ballots.len() * MAX_MISSING_PERCENT {
            Severity::Failure
        } else {
            Severity::Warning
        };
        let tally = format!(
            "a verdict on {} of {}",
            ballots.len() - missing.len(),
            count(ballots.len(), "change")
        );

        // A question that was really asked explains more than one that was never sent.
        let example = missing
            .iter()
            .find(|ballot| !ballot.was_not_asked())
            .or(missing.first());
        let observed = match example {
            Some(ballot) => explain_missing_verdict(ballot, tally),
            None => Observed::sound(tally),
        };

        let drill = self.answers_drill(member).severity(severity);
        recorder.record(&drill, observed.executed(), None);
    }
}

/// Reports the `tally` of verdicts, with the reason why this ballot has none. A member that was
/// never asked is not to blame, so its result is unknown.
fn explain_missing_verdict(ballot: &Ballot, tally: String) -> Observed {
    let Some(fault) = &ballot.reply.fault else {
        return Observed::defect(tally).detail(ballot.excerpt(EXCERPT_CHARS));
    };

    let actual = format!("{tally}; {}", fault.why);
    if ballot.was_not_asked() {
        Observed::unknown(actual).fix(&fault.fix)
    } else {
        Observed::defect(actual)
            .fix(&fault.fix)
            .detail(ballot.excerpt(EXCERPT_CHARS))
    }
}
