//! Which steps of a trajectory are scored, and what the repeats add up to.

use serde::Serialize;

use crate::results::statistics::mean;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scores {
    /// Steps, counted from 1.
    pub checkpoints: Vec<usize>,
    /// For each checkpoint, the mean of its valid repeats.
    pub scores: Vec<Option<f64>>,
    /// For each repeat, its score at each checkpoint.
    pub per_repeat: Vec<Vec<Option<f64>>>,
}

/// The checkpoints that were asked for, in order; or else every step but the first and the last.
pub fn checkpoints(asked: Option<Vec<usize>>, steps: usize) -> Result<Vec<usize>, String> {
    if steps == 0 {
        return Err("the trajectory has no steps".to_owned());
    }
    let mut checkpoints = asked.unwrap_or_else(|| (2..steps).collect());
    checkpoints.sort_unstable();
    checkpoints.dedup();
    match checkpoints
        .iter()
        .find(|checkpoint| !(1..=steps).contains(checkpoint))
    {
        Some(stray) => Err(format!(
            "checkpoint {stray} is out of range; the steps run from 1 to {steps}"
        )),
        None => Ok(checkpoints),
    }
}

impl Scores {
    pub fn new(checkpoints: Vec<usize>, per_repeat: Vec<Vec<Option<f64>>>) -> Self {
        let score = |at: usize| {
            mean(
                &per_repeat
                    .iter()
                    .filter_map(|repeat| repeat[at])
                    .collect::<Vec<_>>(),
            )
        };
        Self {
            scores: (0..checkpoints.len()).map(score).collect(),
            checkpoints,
            per_repeat,
        }
    }

    /// The scores that there are.
    pub fn series(&self) -> Vec<f64> {
        self.scores.iter().flatten().copied().collect()
    }

    pub fn first_unscored(&self) -> Option<usize> {
        self.scores
            .iter()
            .position(Option::is_none)
            .map(|at| self.checkpoints[at])
    }

    /// Whether two scorings of the same steps differ by more than the scorer's own noise explains.
    /// A scorer that repeats itself exactly has none. Otherwise they must lie `tolerance` apart on average.
    pub fn differ(&self, other: &Self, tolerance: f64) -> bool {
        let is_steady = |scores: &Self| scores.per_repeat.windows(2).all(|pair| pair[0] == pair[1]);
        let [ours, theirs] = [self, other].map(|scores| mean(&scores.series()).unwrap_or_default());
        if is_steady(self) && is_steady(other) {
            self.scores != other.scores
        } else {
            (ours - theirs).abs() >= tolerance
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkpoints_leave_out_both_ends_unless_they_are_named() {
        assert_eq!(checkpoints(None, 5), Ok(vec![2, 3, 4]));
        assert_eq!(checkpoints(None, 2), Ok(vec![]));
        assert_eq!(checkpoints(Some(vec![5, 1, 5]), 5), Ok(vec![1, 5]));
        assert!(
            [
                checkpoints(Some(vec![0]), 5),
                checkpoints(Some(vec![6]), 5),
                checkpoints(None, 0)
            ]
            .iter()
            .all(Result::is_err)
        );
    }

    #[test]
    fn an_invalid_repeat_contributes_nothing() {
        let scores = Scores::new(
            vec![2, 3],
            vec![
                vec![Some(4.0), None],
                vec![None, None],
                vec![Some(7.0), None],
            ],
        );
        assert_eq!(
            (&scores.scores[..], scores.first_unscored()),
            (&[Some(5.5), None][..], Some(3))
        );
    }

    #[test]
    fn noise_excuses_a_small_difference_and_nothing_else_does() {
        let scored =
            |repeats: [f64; 2]| Scores::new(vec![1], repeats.map(|score| vec![Some(score)]).into());
        let differs = |other| scored([5.0, 5.0]).differ(&scored(other), 1.5);
        assert_eq!(
            [[5.0, 5.0], [6.0, 6.0], [5.0, 7.0], [6.0, 7.0]].map(differs),
            [false, true, false, true]
        );
    }
}
