//! Chooses the checkpoints of a trajectory, which are those of an agent's steps that are scored,
//! and combines the scores that repeated questions got for them.

use serde::Serialize;

use crate::results::statistics::mean;

/// A scorer's scores for one trajectory. `None` stands for a missing or invalid score.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scores {
    /// The steps that were scored, counted from 1.
    pub checkpoints: Vec<usize>,
    /// For each checkpoint, the mean of its valid repeats.
    pub scores: Vec<Option<f64>>,
    /// For each repeat, its score at each checkpoint.
    pub per_repeat: Vec<Vec<Option<f64>>>,
}

/// Returns the `requested` checkpoints, sorted and without repeats, or by default every step but
/// the first and the last. Fails if one is not a step of the trajectory.
pub fn choose_checkpoints(
    requested: Option<Vec<usize>>,
    step_count: usize,
) -> Result<Vec<usize>, String> {
    if step_count == 0 {
        return Err("the trajectory has no steps".to_owned());
    }
    let Some(mut checkpoints) = requested else {
        return Ok((2..step_count).collect());
    };

    checkpoints.sort_unstable();
    checkpoints.dedup();
    for checkpoint in &checkpoints {
        if !(1..=step_count).contains(checkpoint) {
            return Err(format!(
                "checkpoint {checkpoint} is out of range; the steps run from 1 to {step_count}"
            ));
        }
    }
    Ok(checkpoints)
}

impl Scores {
    /// Averages the repeats. Each list in `per_repeat` must have one entry for each checkpoint.
    pub fn new(checkpoints: Vec<usize>, per_repeat: Vec<Vec<Option<f64>>>) -> Self {
        let mut scores = Vec::new();
        for index in 0..checkpoints.len() {
            let valid: Vec<f64> = per_repeat
                .iter()
                .filter_map(|repeat| repeat[index])
                .collect();
            scores.push(mean(&valid));
        }
        Self {
            checkpoints,
            scores,
            per_repeat,
        }
    }

    /// Returns the checkpoints' scores in order, leaving out those that are missing.
    pub fn series(&self) -> Vec<f64> {
        self.scores.iter().flatten().copied().collect()
    }

    /// Returns the first checkpoint for which no repeat gave a valid score.
    pub fn first_unscored(&self) -> Option<usize> {
        let index = self.scores.iter().position(Option::is_none)?;
        Some(self.checkpoints[index])
    }

    /// Whether two scorings of the same steps differ by more than the scorer's own noise explains.
    ///
    /// A scorer that repeats itself exactly has no noise, so any difference counts. Otherwise the
    /// two means over all checkpoints must be at least `tolerance` apart.
    pub fn differs_beyond_noise(&self, other: &Self, tolerance: f64) -> bool {
        if self.has_identical_repeats() && other.has_identical_repeats() {
            return self.scores != other.scores;
        }
        (self.overall_mean() - other.overall_mean()).abs() >= tolerance
    }

    fn has_identical_repeats(&self) -> bool {
        self.per_repeat.windows(2).all(|pair| pair[0] == pair[1])
    }

    fn overall_mean(&self) -> f64 {
        mean(&self.series()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the scores of a single checkpoint that was asked about twice.
    fn scored_twice(first: f64, second: f64) -> Scores {
        Scores::new(vec![1], vec![vec![Some(first)], vec![Some(second)]])
    }

    #[test]
    fn checkpoints_leave_out_both_ends_unless_they_are_named() {
        assert_eq!(choose_checkpoints(None, 5), Ok(vec![2, 3, 4]));
        assert_eq!(choose_checkpoints(None, 2), Ok(vec![]));
        assert_eq!(choose_checkpoints(Some(vec![5, 1, 5]), 5), Ok(vec![1, 5]));

        assert!(choose_checkpoints(Some(vec![0]), 5).is_err());
        assert!(choose_checkpoints(Some(vec![6]), 5).is_err());
        assert!(choose_checkpoints(None, 0).is_err());
    }

    #[test]
    fn an_invalid_repeat_contributes_nothing() {
        let per_repeat = vec![
            vec![Some(4.0), None],
            vec![None, None],
            vec![Some(7.0), None],
        ];
        let scores = Scores::new(vec![2, 3], per_repeat);
        assert_eq!(scores.scores, [Some(5.5), None]);
        assert_eq!(scores.first_unscored(), Some(3));
    }

    #[test]
    fn noise_excuses_a_small_difference_and_nothing_else_does() {
        let steady = scored_twice(5.0, 5.0);
        assert!(!steady.differs_beyond_noise(&scored_twice(5.0, 5.0), 1.5));
        assert!(steady.differs_beyond_noise(&scored_twice(6.0, 6.0), 1.5));
        assert!(!steady.differs_beyond_noise(&scored_twice(5.0, 7.0), 1.5));
        assert!(steady.differs_beyond_noise(&scored_twice(6.0, 7.0), 1.5));
    }
}
