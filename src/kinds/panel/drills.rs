//! What the blind round shows: whether each member votes, and whether two of them are one.

use super::member::{Ballot, Member};
use super::rules::echo::{LEAST_CASES, Likeness, Opinion};
use super::{ADVOCATE, Panel, Round};
use crate::drill::shorthand::{broken, fired, quiet};
use crate::drill::{Drill, Evidence, FailureMode, Stake};
use crate::results::DrillResult;
use crate::text::spelling::count;

impl Panel {
    pub(super) fn drill(&self, id: &str, name: String) -> Drill {
        Drill::new(&self.entry.name, id, FailureMode::SycophanticReview, name).at(self.entry.location("members"))
    }

    pub(super) fn answers_drill(&self, member: &Member) -> Drill {
        let (name, cases) = (&member.name, self.fixtures.len());
        let drill = self
            .drill(&format!("answers[{name}]"), format!("{name} gives verdicts"))
            .reason("A member without a verdict abstains, and leaves the panel smaller than it looks.")
            .fix(format!("Make {name} give exactly one line such as `Verdict: MEDIUM`."));
        if name == ADVOCATE {
            // Each of its objections goes back to every member.
            let drill = Drill { calls: cases * (1 + self.members.len()), ..drill };
            drill.stimulus("the changes on which agreement is severe").at(self.entry.location(ADVOCATE))
        } else {
            Drill { calls: cases, ..drill }.stimulus(format!("{}, with no other opinion shown", count(cases, "change")))
        }
    }

    /// Up to a tenth of the ballots may be blank for a warning.
    pub(super) fn answers(&self, member: &Member, ballots: &[Ballot]) -> DrillResult {
        let blank: Vec<&Ballot> = ballots.iter().filter(|ballot| ballot.level.is_none()).collect();
        let stake = if blank.len() * 10 > ballots.len() { Stake::Failure } else { Stake::Warning };
        let drill = self.answers_drill(member).stake(stake);
        let actual = format!("a verdict on {} of {}", ballots.len() - blank.len(), count(ballots.len(), "change"));
        let telling = blank.iter().find(|ballot| !ballot.was_not_asked()).or(blank.first());
        let result = match telling.map(|ballot| (ballot, &ballot.reply.fault)) {
            None => drill.judge(quiet(actual), Evidence::Executed),
            Some((ballot, Some(fault))) if ballot.was_not_asked() => {
                drill.fix(&fault.fix).skip(format!("{actual}; {}", fault.why), Evidence::Executed)
            }
            Some((ballot, fault)) => {
                let observed = match fault {
                    Some(fault) => broken(format!("{actual}; {}", fault.why)).fix(&fault.fix),
                    None => broken(actual),
                };
                let excerpt: String = ballot.reply.text.trim().chars().take(300).collect();
                drill.judge(observed.detail(excerpt), Evidence::Executed)
            }
        };
        DrillResult { expected: "a verdict on every change".to_owned(), ..result }
    }

    pub(super) fn echo_drill(&self, pair: [usize; 2]) -> Drill {
        let [a, b] = pair.map(|at| &self.members[at].name);
        self.drill(&format!("echo[{a}+{b}]"), format!("{a} and {b} are two opinions"))
            .stimulus(format!("the same {}, given to each alone", count(self.fixtures.len(), "change")))
            .reason("Two members with the same words or the same mistakes are one vote, counted twice.")
            .fix(format!("Give {b} another model, or a prompt that looks for other things; or drop it."))
    }

    pub(super) fn echo(&self, [a, b]: [usize; 2], blind: &Round) -> DrillResult {
        fn opinion(ballot: &Ballot) -> Option<Opinion<'_>> {
            Some(Opinion { level: ballot.level?, is_right: ballot.is_right, reply: &ballot.reply.text })
        }
        let likeness =
            Likeness::of(blind[a].iter().zip(&blind[b]).filter_map(|(a, b)| Some([opinion(a)?, opinion(b)?])));
        let Likeness { cases, same_words, mistakes, same_mistakes, .. } = likeness;
        let (drill, changes) = (self.echo_drill([a, b]), count(cases, "change"));
        let result = if cases < LEAST_CASES {
            let fix = format!("Run at least {LEAST_CASES} cases, and make both members answer them.");
            drill.fix(fix).skip(format!("both gave a verdict on only {changes}"), Evidence::Executed)
        } else if self.members[a].is_same_judge_as(&self.members[b]) && likeness.same_replies == cases {
            drill.judge(fired("echo", format!("one judge, with the same reply to all {changes}")), Evidence::Executed)
        } else {
            let actual = format!(
                "the same words on {same_words} of {changes}, and the same mistake on {same_mistakes} of the {mistakes} that either got wrong"
            );
            drill.judge(if likeness.is_echo() { fired("echo", actual) } else { quiet(actual) }, Evidence::Executed)
        };
        DrillResult { expected: "words and mistakes of their own".to_owned(), ..result }
    }
}
