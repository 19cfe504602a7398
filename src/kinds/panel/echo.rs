//! The `echo[A+B]` drill: two members of a panel must not be one opinion counted twice.
//!
//! It compares the ballots that they cast alone, so it makes no calls of its own. They echo each
//! other if they use the same words or make the same mistakes, as [`super::rules::echo`] defines
//! it, or if they are one judge, listed twice, whose replies never vary.

use super::Panel;
use super::ballot::{Ballot, BlindRound};
use super::rules::echo::{MIN_CASES, Opinion, Similarity};
use crate::drill::{Drill, Observed};
use crate::text::spelling::count;

impl Panel {
    /// Returns the indices of every two members, each pair once.
    pub(super) fn member_pairs(&self) -> Vec<[usize; 2]> {
        let mut pairs = Vec::new();
        for first in 0..self.members.len() {
            for second in first + 1..self.members.len() {
                pairs.push([first, second]);
            }
        }
        pairs
    }

    /// Describes the drill for the two members with these indices.
    pub(super) fn echo_drill(&self, pair: [usize; 2]) -> Drill {
        let [first, second] = pair.map(|index| &self.members[index].name);
        let changes = count(self.fixtures.len(), "change");
        self.new_drill(
            &format!("echo[{first}+{second}]"),
            format!("{first} and {second} do not echo each other"),
        )
        .stimulus(format!("the same {changes}, given to each alone"))
        .expecting("replies that differ in their wording and their mistakes")
        .reason("Two members with the same words or the same mistakes are one vote, counted twice.")
        .fix(format!(
            "Give {second} another model, or a prompt that looks for other things; or drop it."
        ))
    }

    /// Decides whether the two members with these indices echo each other.
    pub(super) fn observe_echo(&self, [first, second]: [usize; 2], blind: &BlindRound) -> Observed {
        // Only the fixtures on which both gave a verdict can be compared.
        let opinions = blind.by_member[first]
            .iter()
            .zip(&blind.by_member[second])
            .filter_map(|(a, b)| Some([as_opinion(a)?, as_opinion(b)?]));
        let similarity = Similarity::measure(opinions);
        let changes = count(similarity.cases, "change");

        if similarity.cases < MIN_CASES {
            return Observed::unknown(format!("both gave a verdict on only {changes}"))
                .fix(format!(
                    "Run at least {MIN_CASES} cases, and make both members answer them."
                ))
                .executed();
        }

        let is_same_judge = self.members[first].is_same_judge_as(&self.members[second]);
        if is_same_judge && similarity.same_replies == similarity.cases {
            let actual =
                format!("they are the same judge, and gave identical replies to all {changes}");
            return Observed::defect(actual).executed();
        }

        let actual = format!(
            "the same words on {} of {changes}, and the same mistake on {} of the {} that either \
             got wrong",
            similarity.same_words, similarity.same_mistakes, similarity.mistakes
        );
        if similarity.is_echo() {
            Observed::defect(actual).executed()
        } else {
            Observed::sound(actual).executed()
        }
    }
}

/// Converts a ballot to the form in which members are compared, or `None` if it has no verdict.
fn as_opinion(ballot: &Ballot) -> Option<Opinion<'_>> {
    Some(Opinion {
        verdict: ballot.verdict?,
        is_right: ballot.is_right,
        reply: &ballot.reply.text,
    })
}
