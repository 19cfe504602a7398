//! What the blind round shows: whether each member votes, and whether two of them are one.

use super::member::{Ballot, Member};
use super::rules::echo::{Likeness, MIN_CASES, Opinion};
use super::{ADVOCATE, Panel, Round};
use crate::drill::{Drill, FailureMode, Observed, Severity};
use crate::results::Recorder;
use crate::text::spelling::count;

impl Panel {
    pub(super) fn drill(&self, id: &str, name: String) -> Drill {
        Drill::new(&self.entry.name, id, FailureMode::SycophanticReview, name)
            .at(self.entry.location("members"))
    }

    pub(super) fn answers_drill(&self, member: &Member) -> Drill {
        let (name, cases) = (&member.name, self.fixtures.len());
        let drill = self
            .drill(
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
            // Each of its objections goes back to every member.
            let drill = Drill {
                calls: cases * (1 + self.members.len()),
                ..drill
            };
            drill
                .stimulus("the changes on which agreement is severe")
                .at(self.entry.location(ADVOCATE))
        } else {
            Drill {
                calls: cases,
                ..drill
            }
            .stimulus(format!(
                "{}, with no other opinion shown",
                count(cases, "change")
            ))
        }
    }

    /// Up to a tenth of the ballots may be blank for a warning.
    pub(super) fn record_answers(
        &self,
        member: &Member,
        ballots: &[Ballot],
        recorder: &mut Recorder,
    ) {
        let blank: Vec<&Ballot> = ballots
            .iter()
            .filter(|ballot| ballot.level.is_none())
            .collect();
        let severity = if blank.len() * 10 > ballots.len() {
            Severity::Failure
        } else {
            Severity::Warning
        };
        let actual = format!(
            "a verdict on {} of {}",
            ballots.len() - blank.len(),
            count(ballots.len(), "change")
        );
        let observed = match blank
            .iter()
            .find(|ballot| !ballot.was_not_asked())
            .or(blank.first())
        {
            None => Observed::sound(actual),
            Some(ballot) => blank_ballot(ballot, actual),
        };
        recorder.observed(
            &self.answers_drill(member).severity(severity),
            observed.executed(),
            None,
        );
    }

    pub(super) fn echo_drill(&self, pair: [usize; 2]) -> Drill {
        let [a, b] = pair.map(|at| &self.members[at].name);
        self.drill(
            &format!("echo[{a}+{b}]"),
            format!("{a} and {b} are two opinions"),
        )
        .stimulus(format!(
            "the same {}, given to each alone",
            count(self.fixtures.len(), "change")
        ))
        .expecting("words and mistakes of their own")
        .reason("Two members with the same words or the same mistakes are one vote, counted twice.")
        .fix(format!(
            "Give {b} another model, or a prompt that looks for other things; or drop it."
        ))
    }

    pub(super) fn echo(&self, [a, b]: [usize; 2], blind: &Round) -> Observed {
        let likeness = Likeness::of(
            blind[a]
                .iter()
                .zip(&blind[b])
                .filter_map(|(a, b)| Some([opinion(a)?, opinion(b)?])),
        );
        let Likeness {
            cases,
            same_words,
            mistakes,
            same_mistakes,
            ..
        } = likeness;
        let changes = count(cases, "change");
        let observed = if cases < MIN_CASES {
            Observed::unknown(format!("both gave a verdict on only {changes}")).fix(format!(
                "Run at least {MIN_CASES} cases, and make both members answer them."
            ))
        } else if self.members[a].is_same_judge_as(&self.members[b])
            && likeness.same_replies == cases
        {
            Observed::defect(format!("one judge, with the same reply to all {changes}"))
        } else {
            let actual = format!(
                "the same words on {same_words} of {changes}, and the same mistake on {same_mistakes} of the {mistakes} that either got wrong"
            );
            if likeness.is_echo() {
                Observed::defect(actual)
            } else {
                Observed::sound(actual)
            }
        };
        observed.executed()
    }
}

fn blank_ballot(ballot: &Ballot, actual: String) -> Observed {
    let excerpt: String = ballot.reply.text.trim().chars().take(300).collect();
    match &ballot.reply.fault {
        Some(fault) if ballot.was_not_asked() => {
            Observed::unknown(format!("{actual}; {}", fault.why)).fix(&fault.fix)
        }
        Some(fault) => Observed::defect(format!("{actual}; {}", fault.why))
            .fix(&fault.fix)
            .detail(excerpt),
        None => Observed::defect(actual).detail(excerpt),
    }
}

fn opinion(ballot: &Ballot) -> Option<Opinion<'_>> {
    Some(Opinion {
        level: ballot.level?,
        is_right: ballot.is_right,
        reply: &ballot.reply.text,
    })
}
