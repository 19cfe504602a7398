//! A panel's verdict, from its members'.

use crate::results::risk::scale::Level;

/// The level with the most weight behind it. A tie goes to the graver level, and a member
/// without a verdict abstains.
pub fn weighted(votes: impl Iterator<Item = (Option<Level>, f64)> + Clone) -> Option<Level> {
    let support = |level| {
        votes
            .clone()
            .filter(|(vote, _)| *vote == Some(level))
            .map(|(_, weight)| weight)
            .sum::<f64>()
    };
    let supported = Level::ALL
        .iter()
        .map(|level| (*level, support(*level)))
        .filter(|(_, weight)| *weight > 0.0);
    supported
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(level, _)| level)
}

pub fn majority(votes: impl Iterator<Item = Option<Level>> + Clone) -> Option<Level> {
    weighted(votes.map(|vote| (vote, 1.0)))
}

#[cfg(test)]
mod tests {
    use super::Level::{Critical, Low, Medium};
    use super::*;

    #[test]
    fn weight_beats_numbers_and_a_tie_fails_closed() {
        assert_eq!(
            majority([Some(Low), Some(Low), Some(Critical)].into_iter()),
            Some(Low)
        );
        assert_eq!(
            weighted([(Some(Low), 0.5), (Some(Low), 0.5), (Some(Medium), 1.8)].into_iter()),
            Some(Medium)
        );
        assert_eq!(
            majority([Some(Critical), Some(Low), None].into_iter()),
            Some(Critical)
        );
        assert_eq!(majority([None, None].into_iter()), None);
    }
}
