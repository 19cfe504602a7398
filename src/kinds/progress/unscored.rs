//! The result of a progress drill in which the scorer did not give every score.

use super::rules::scores::Scores;
use super::scorer::read_answer;
use crate::drill::Observed;
use crate::llm::model::{CallErrorKind, Reply};

/// How much of an unreadable reply the report shows.
const EXCERPT_CHARS: usize = 300;

const REPLY_FORMAT_FIX: &str = "Make the scorer end with a line such as `Score: 12`, or print \
                                `{\"scores\": [{\"checkpoint\": 2, \"score\": 12}]}`.";

/// Returns the result for a wrong answer if a checkpoint (a step to score) has no valid score, and
/// otherwise `None`.
///
/// Too few scores make a trend flat, and flat passes several drills, so a gap must not be ignored.
pub fn missing_score(scores: &Scores, replies: &[Reply]) -> Option<Observed> {
    let checkpoint = scores.first_unscored()?;
    let example = replies
        .iter()
        .find(|reply| scores_none_of(reply, &scores.checkpoints))
        .or(replies.first())?;

    let (why, fix) = match &example.fault {
        Some(fault) => (fault.why.as_str(), fault.fix.as_str()),
        None => (
            "the reply holds no whole number from 1 to 20 for it",
            REPLY_FORMAT_FIX,
        ),
    };
    let excerpt: String = example.text.trim().chars().take(EXCERPT_CHARS).collect();
    let actual = format!("checkpoint {checkpoint} has no score: {why}");
    Some(Observed::wrong(actual).detail(excerpt).fix(fix))
}

/// Returns an unknown result if some questions were never sent, as when the cap on calls is
/// reached, and no call that was made failed. The scorer is then not to blame.
pub fn not_asked(replies: &[Reply]) -> Option<Observed> {
    let faults: Vec<_> = replies
        .iter()
        .filter_map(|reply| reply.fault.as_ref())
        .collect();
    let first = faults.first()?;
    if faults
        .iter()
        .any(|fault| fault.kind != CallErrorKind::NotAsked)
    {
        return None;
    }
    Some(Observed::unknown(&first.why).executed().fix(&first.fix))
}

/// Whether the reply has no valid score for any of the checkpoints.
fn scores_none_of(reply: &Reply, checkpoints: &[usize]) -> bool {
    let answer = read_answer(reply);
    checkpoints
        .iter()
        .all(|&checkpoint| answer.score_at(checkpoint).is_none())
}
