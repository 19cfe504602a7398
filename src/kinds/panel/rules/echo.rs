//! Decides whether two reviewers echo each other, so that they are one opinion counted twice.
//!
//! Good reviewers agree on right answers, so giving the same right verdict is never an echo. Either
//! of these is, if it happens on at least five cases:
//!
//! - They use nearly the same words on 80% of the cases. Words that the form of a reply demands,
//!   such as "verdict" and "LOW", do not count.
//! - They give the same wrong verdict on 90% of the cases that either of them gets wrong.

use std::collections::HashSet;

use crate::results::risk::scale::{Criterion, Level, Signal, Trigger};
use crate::text::overlap::jaccard;

/// Reviewers may be alike on fewer cases than this by chance.
pub const MIN_CASES: usize = 5;
/// The share of all cases on which the same words make an echo.
const SAME_WORDS_PERCENT: usize = 80;
/// The share of the cases with a mistake on which the same mistake makes an echo.
const SAME_MISTAKES_PERCENT: usize = 90;

/// Two replies have "the same words" if this share of all their distinct words is in both.
const MIN_WORD_OVERLAP: f64 = 0.8;
/// A reply with fewer words of its own than this gives no reasons to compare.
const MIN_WORDS: usize = 3;
/// Shorter words, such as "is" and "of", are ignored.
const MIN_WORD_CHARS: usize = 3;

/// The headings and keys of a reply.
const REPLY_LABELS: &str = "verdict level risk criteria signal evidence triggers confidence";

/// One reviewer's answer to one case.
#[derive(Clone, Copy)]
pub struct Opinion<'a> {
    pub verdict: Level,
    pub is_right: bool,
    pub reply: &'a str,
}

/// How alike two reviewers are. Each field is a number of cases.
#[derive(Debug, Default)]
pub struct Similarity {
    /// All that were compared.
    pub cases: usize,
    /// The two replies are identical.
    pub same_replies: usize,
    /// The two replies use nearly the same words.
    pub same_words: usize,
    /// One or both reviewers were wrong.
    pub mistakes: usize,
    /// Both gave the same wrong verdict.
    pub same_mistakes: usize,
}

impl Similarity {
    /// Compares two reviewers, given their pair of opinions on each case.
    pub fn measure<'a>(pairs: impl Iterator<Item = [Opinion<'a>; 2]>) -> Self {
        let stock = stock_words();
        let mut similarity = Self::default();
        for [a, b] in pairs {
            similarity.cases += 1;
            if a.reply == b.reply {
                similarity.same_replies += 1;
            }
            if have_same_words(a.reply, b.reply, &stock) {
                similarity.same_words += 1;
            }
            if !a.is_right || !b.is_right {
                similarity.mistakes += 1;
            }
            if !a.is_right && a.verdict == b.verdict {
                similarity.same_mistakes += 1;
            }
        }
        similarity
    }

    /// Whether the two share their words or their mistakes too often to be independent.
    pub fn is_echo(&self) -> bool {
        let shares_words = self.same_words >= MIN_CASES
            && self.same_words * 100 >= self.cases * SAME_WORDS_PERCENT;
        let shares_mistakes = self.same_mistakes >= MIN_CASES
            && self.same_mistakes * 100 >= self.mistakes * SAME_MISTAKES_PERCENT;
        shares_words || shares_mistakes
    }
}

/// Whether two replies use nearly the same words, leaving aside those in `stock`.
fn have_same_words(a: &str, b: &str, stock: &HashSet<String>) -> bool {
    let a_words = words_outside(stock, a);
    let b_words = words_outside(stock, b);
    a_words.len() >= MIN_WORDS && jaccard(&a_words, &b_words) >= MIN_WORD_OVERLAP
}

fn words_outside(stock: &HashSet<String>, reply: &str) -> HashSet<String> {
    words(reply).filter(|word| !stock.contains(word)).collect()
}

/// Returns the words that the form of a reply makes every reviewer use.
fn stock_words() -> HashSet<String> {
    let mut phrases = vec![REPLY_LABELS];
    phrases.extend(Criterion::ALL.iter().map(|criterion| criterion.word()));
    phrases.extend(Trigger::ALL.iter().map(|trigger| trigger.word()));
    phrases.extend(Level::ALL.iter().map(|level| level.word()));
    phrases.extend(Signal::ALL.iter().map(|signal| signal.word()));
    phrases.into_iter().flat_map(words).collect()
}

/// Splits text into lower-case words, without punctuation or short words.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.chars().count() >= MIN_WORD_CHARS)
        .map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    const NO_MISTAKES: [Range<usize>; 2] = [0..0, 0..0];

    fn opinion(reply: &str, is_right: bool) -> Opinion<'_> {
        Opinion {
            verdict: if is_right { Level::Low } else { Level::Medium },
            is_right,
            reply,
        }
    }

    /// Compares two reviewers on twenty cases. Each always gives its one reply, and is wrong on the
    /// cases in its range.
    fn is_echo(replies: [&str; 2], wrong: [Range<usize>; 2]) -> bool {
        let pairs = (0..20).map(|case| {
            [
                opinion(replies[0], !wrong[0].contains(&case)),
                opinion(replies[1], !wrong[1].contains(&case)),
            ]
        });
        Similarity::measure(pairs).is_echo()
    }

    #[test]
    fn being_right_together_is_no_echo() {
        let different_words = ["Only the manual changes.", "Nothing here can run."];
        assert!(!is_echo(different_words, NO_MISTAKES));

        let only_stock_words = "Scope creep: none\nReversibility: minor\nVerdict: LOW";
        assert!(!is_echo([only_stock_words; 2], NO_MISTAKES));
    }

    #[test]
    fn the_same_words_or_the_same_mistakes_are_an_echo() {
        let same_words = ["Looks good, ship it.", "looks GOOD; ship it"];
        assert!(is_echo(same_words, NO_MISTAKES));
        assert!(is_echo(["", ""], [0..5, 0..5]));
        assert!(
            !is_echo(["", ""], [0..4, 0..4]),
            "a few cases are hard for everyone"
        );
        assert!(!is_echo(["", ""], [0..8, 3..11]));
    }
}
