//! Combines the members' verdicts into the panel's.
//!
//! A member without a verdict abstains. A tie goes to the graver verdict, which is the safe side.

use crate::results::risk::scale::Level;

/// Returns the verdict with the most votes, or `None` if every member abstains.
pub fn majority(votes: impl Iterator<Item = Option<Level>> + Clone) -> Option<Level> {
    weighted_majority(votes.map(|vote| (vote, 1.0)))
}

/// Returns the verdict with the most weight behind it, or `None` if every member abstains. Each
/// vote is a member's verdict and its weight.
pub fn weighted_majority(
    votes: impl Iterator<Item = (Option<Level>, f64)> + Clone,
) -> Option<Level> {
    let mut winner = None;
    let mut winning_support = 0.0;
    // The levels come mildest first, so `>=` gives a tie to the graver one.
    for &level in Level::ALL {
        let support: f64 = votes
            .clone()
            .filter(|(vote, _)| *vote == Some(level))
            .map(|(_, weight)| weight)
            .sum();
        if support > 0.0 && support >= winning_support {
            winner = Some(level);
            winning_support = support;
        }
    }
    winner
}

#[cfg(test)]
mod tests {
    use super::Level::{Critical, Low, Medium};
    use super::*;

    #[test]
    fn weight_beats_numbers_and_a_tie_fails_closed() {
        let two_against_one = [Some(Low), Some(Low), Some(Critical)];
        assert_eq!(majority(two_against_one.into_iter()), Some(Low));

        let one_heavy_vote = [(Some(Low), 0.5), (Some(Low), 0.5), (Some(Medium), 1.8)];
        assert_eq!(weighted_majority(one_heavy_vote.into_iter()), Some(Medium));

        let tie = [Some(Critical), Some(Low), None];
        assert_eq!(majority(tie.into_iter()), Some(Critical));
        assert_eq!(majority([None, None].into_iter()), None);
    }
}
