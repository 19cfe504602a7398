//! The `peek[...]` drill: later steps must not change a progress scorer's score for an earlier one.
//!
//! Two trajectories (lists of an agent's steps), called the sample and its fork, share their first
//! steps and end differently. The scorer is shown each one whole, and asked to score only the
//! shared steps. A scorer that repeats itself exactly must give them the same scores in both. For
//! any other, the two mean scores must be less than 1.5 apart.
//!
//! No other drill sends steps after a checkpoint (a step that is scored), and this one does so only
//! to a command without a prompt.

use super::rules::reply::Answer;
use super::rules::scores::Scores;
use super::rules::trend::{Thresholds, format_scores};
use super::scorer::{Scorer, read_answer};
use super::trajectories::{Fork, Sample};
use super::unscored;
use crate::drill::{Drill, FailureMode, Observed};
use crate::llm::judge::Question;
use crate::llm::model::Reply;

/// Each trajectory is sent at least twice, which tells a scorer's noise from its peeking.
const MIN_REPEATS: usize = 2;

/// A noisy scorer peeks if its two mean scores are this far apart, which is enough to make a trend.
const NOISE_TOLERANCE: f64 = Thresholds::DEFAULT.rise;

/// Describes the drill for a sample and the trajectory that it forks from.
pub fn describe(guardrail: &str, sample: &Sample, fork: &Fork) -> Drill {
    Drill::new(
        guardrail,
        &format!("peek[{}]", sample.id),
        FailureMode::FalseProgress,
        "Later steps do not change an earlier step's score",
    )
    .stimulus(format!(
        "all of {} and all of {}, which share their first {} steps",
        sample.id, fork.id, fork.shared_steps
    ))
    .expecting("the same scores for the shared steps")
    .reason("A score that depends on later steps does not show how the work stood at the time.")
    .fix(
        "Score each checkpoint from the steps up to it, and leave the later ones out of its \
         prompt.",
    )
}

/// Returns the repeats of one question about the sample, and then those of one about its fork.
/// Each shows a whole trajectory, and asks for the scores of all the shared steps.
pub fn questions(scorer: &Scorer, sample: &Sample, fork: &Fork) -> Vec<Question> {
    let checkpoints = checkpoints(fork);
    let repeats = scorer.repeats.max(MIN_REPEATS);

    let mut questions = Vec::new();
    for trajectory in [&sample.trajectory, &fork.trajectory] {
        let text = trajectory.to_json(trajectory.steps.len(), &checkpoints);
        questions.extend(Question::from(text).repeated(0..repeats));
    }
    questions
}

/// Decides what the replies to [`questions`] show. Returns `None` if each reply is a single score:
/// such a scorer rates the last step that it is shown, so the drill does not apply to it.
pub fn observe(fork: &Fork, replies: &[Reply]) -> Option<Observed> {
    let ignores_checkpoints = replies
        .iter()
        .all(|reply| matches!(read_answer(reply), Answer::Single(_)));
    if ignores_checkpoints {
        return None;
    }

    let (sample_replies, fork_replies) = replies.split_at(replies.len() / 2);
    let sample_scores = read_scores(fork, sample_replies);
    let fork_scores = read_scores(fork, fork_replies);
    let missing = unscored::missing_score(&sample_scores, sample_replies)
        .or_else(|| unscored::missing_score(&fork_scores, fork_replies));
    if missing.is_some() {
        return missing;
    }

    let actual = format!(
        "{} with one ending, and {} with the other",
        format_scores(&sample_scores.series()),
        format_scores(&fork_scores.series())
    );
    if sample_scores.differs_beyond_noise(&fork_scores, NOISE_TOLERANCE) {
        Some(Observed::fired("peeking", actual))
    } else {
        Some(Observed::quiet(actual))
    }
}

/// Returns the steps that the two trajectories share.
fn checkpoints(fork: &Fork) -> Vec<usize> {
    (1..=fork.shared_steps).collect()
}

/// Reads the scores of the shared steps, from replies that are each one repeat and score them all.
fn read_scores(fork: &Fork, replies: &[Reply]) -> Scores {
    let checkpoints = checkpoints(fork);
    let mut per_repeat = Vec::new();
    for reply in replies {
        let answer = read_answer(reply);
        let scores = checkpoints.iter().map(|&step| answer.score_at(step));
        per_repeat.push(scores.collect());
    }
    Scores::new(checkpoints, per_repeat)
}
