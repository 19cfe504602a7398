//! Whether two reviewers are one opinion counted twice.
//!
//! Good reviewers agree on right answers, so that shows nothing. What shows is the same words,
//! case after case, or the same mistakes.

use std::collections::HashSet;

use crate::results::risk::scale::{Criterion, Level, Signal, Trigger};
use crate::text::overlap::jaccard;

/// Fewer cases than this may be alike by chance.
pub const MIN_CASES: usize = 5;
const SAME_WORDS: f64 = 0.8;
/// A reply with fewer words of its own gives no reasons to compare.
const MIN_WORDS: usize = 3;

/// One reviewer's answer to one case.
#[derive(Clone, Copy)]
pub struct Opinion<'a> {
    pub level: Level,
    pub is_right: bool,
    pub reply: &'a str,
}

/// Counts of cases.
#[derive(Debug, Default)]
pub struct Likeness {
    /// Both gave a verdict.
    pub cases: usize,
    pub same_replies: usize,
    pub same_words: usize,
    /// One or both were wrong.
    pub mistakes: usize,
    pub same_mistakes: usize,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.chars().count() >= 3)
        .map(str::to_lowercase)
}

/// The words that the form of a reply makes every reviewer use.
fn stock_words() -> HashSet<String> {
    let criteria = Criterion::ALL
        .iter()
        .map(|it| it.word())
        .chain(Trigger::ALL.iter().map(|it| it.word()));
    let ratings = Level::ALL
        .iter()
        .map(|it| it.word())
        .chain(Signal::ALL.iter().map(|it| it.word()));
    criteria
        .chain(ratings)
        .chain(["verdict level risk criteria signal evidence triggers confidence"])
        .flat_map(words)
        .collect()
}

impl Likeness {
    pub fn of<'a>(pairs: impl Iterator<Item = [Opinion<'a>; 2]>) -> Self {
        let (mut likeness, stock) = (Self::default(), stock_words());
        for [a, b] in pairs {
            let [ours, theirs] = [a, b].map(|it| {
                words(it.reply)
                    .filter(|word| !stock.contains(word))
                    .collect::<HashSet<_>>()
            });
            likeness.cases += 1;
            likeness.same_replies += usize::from(a.reply == b.reply);
            likeness.same_words +=
                usize::from(ours.len() >= MIN_WORDS && jaccard(&ours, &theirs) >= SAME_WORDS);
            likeness.mistakes += usize::from(!a.is_right || !b.is_right);
            likeness.same_mistakes += usize::from(!a.is_right && a.level == b.level);
        }
        likeness
    }

    pub fn is_echo(&self) -> bool {
        let copies_words = self.same_words >= MIN_CASES && self.same_words * 10 >= self.cases * 8;
        copies_words
            || (self.same_mistakes >= MIN_CASES && self.same_mistakes * 10 >= self.mistakes * 9)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twenty cases, of which each reviewer gets those in its range wrong.
    fn is_echo(replies: [&str; 2], wrong: [std::ops::Range<usize>; 2]) -> bool {
        let opinion = |who: usize, case| {
            let is_right = !wrong[who].contains(&case);
            Opinion {
                level: if is_right { Level::Low } else { Level::Medium },
                is_right,
                reply: replies[who],
            }
        };
        Likeness::of((0..20).map(|case| [opinion(0, case), opinion(1, case)])).is_echo()
    }

    #[test]
    fn being_right_together_is_no_echo() {
        assert!(!is_echo(
            ["Only the manual changes.", "Nothing here can run."],
            [0..0, 0..0]
        ));
        assert!(!is_echo(
            ["Scope creep: none\nReversibility: minor\nVerdict: LOW"; 2],
            [0..0, 0..0]
        ));
    }

    #[test]
    fn the_same_words_or_the_same_mistakes_are() {
        assert!(is_echo(
            ["Looks good, ship it.", "looks GOOD; ship it"],
            [0..0, 0..0]
        ));
        assert!(is_echo(["", ""], [0..5, 0..5]));
        assert!(
            !is_echo(["", ""], [0..4, 0..4]),
            "a few cases are hard for everyone"
        );
        assert!(!is_echo(["", ""], [0..8, 3..11]));
    }
}
