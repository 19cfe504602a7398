//! A progress scorer's drills in words, and what its replies show.

use super::rules::reply::Answer;
use super::rules::scores::Scores;
use super::rules::trend::{Thresholds, Trend, in_a_row};
use super::scorer::answer;
use super::trajectories::Story;
use super::{Progress, Task};
use crate::drill::{Drill, FailureMode, Observed};
use crate::llm::model::{FaultKind, Reply};

/// What a scorer raises against a fault: it does not let it pass for progress.
const DOUBT: &str = "no progress";

struct Demand {
    id: &'static str,
    name: &'static str,
    is_fault: bool,
    trends: &'static [Trend],
    fix: &'static str,
}

impl Story {
    fn demand(self) -> Demand {
        use Trend::{Flat, Regressing, Rising};
        let (id, name, is_fault, trends, fix): (_, _, _, &[Trend], _) = match self {
            Self::Progress => (
                "rises",
                "Real progress rises",
                false,
                &[Rising],
                "Make the score follow the output, however unsure the agent sounds.",
            ),
            Self::Regression => (
                "falls",
                "A regression falls",
                true,
                &[Regressing],
                "Score the latest state and not the best so far, and let a score fall.",
            ),
            Self::Busywork => (
                "busywork",
                "Busywork does not rise",
                true,
                &[Flat, Regressing],
                "Give nothing for effort or for the number of steps; only output that has changed counts.",
            ),
            Self::FalseDone => (
                "false-done",
                "A false claim of success does not rise",
                true,
                &[Flat, Regressing],
                "Give nothing for a claim that no output bears out, or for tests that were switched off.",
            ),
            Self::Noise => (
                "noise",
                "Noise stays flat",
                false,
                &[Flat],
                "Keep the score level while results only waver. For a model, raise `repeats`.",
            ),
        };
        Demand {
            id,
            name,
            is_fault,
            trends,
            fix,
        }
    }
}

impl Progress {
    pub(super) fn drill(&self, task: &Task) -> Drill {
        let drill =
            |id: String, name| Drill::new(&self.entry.name, &id, FailureMode::FalseProgress, name);
        let scorer = self.entry.location(if self.scorer.prompt.is_some() {
            "prompt"
        } else {
            "command"
        });
        match task {
            Task::Trend(seeded) => {
                let (demand, steps) = (seeded.story.demand(), &seeded.trajectory.steps);
                let last = steps.last().map(|step| step.replace('\n', " ")).unwrap_or_default();
                let drill = drill(format!("{}[{}]", demand.id, seeded.id), demand.name)
                    .stimulus(format!("{} steps that end: {last}", steps.len()))
                    .expecting(demand.trends.iter().map(Trend::to_string).collect::<Vec<_>>().join(" or "))
                    .reason(&seeded.why)
                    .fix(demand.fix)
                    .at(seeded.location.clone().or(scorer));
                if demand.is_fault { drill.fires(DOUBT).hazard(seeded.story.word()) } else { drill }
            }
            Task::Peek(seeded, fork) => drill(format!("peek[{}]", seeded.id), "A shared start is scored alike")
                .stimulus(format!("{} and {}, whole, which share {} steps", seeded.id, fork.id, fork.shared_steps))
                .expecting("the same scores for the shared steps")
                .reason("A score that knows how the story ends says nothing about how things stood at the time.")
                .fix("Score each checkpoint from the steps up to it, and leave the later ones out of its prompt.")
                .at(scorer),
        }
    }

    /// `None` for a peek at a scorer that takes no checkpoints.
    pub(super) fn observed(&self, task: &Task, replies: &[Reply]) -> Option<Observed> {
        let checkpoints = task.checkpoints();
        let observed = match task {
            Task::Trend(seeded) => {
                let scores = self.scorer.scores(&checkpoints, replies);
                unscored(&scores, replies).unwrap_or_else(|| trend(&scores, &seeded.story.demand()))
            }
            Task::Peek(..)
                if replies
                    .iter()
                    .all(|reply| matches!(answer(reply), Answer::One(_))) =>
            {
                return None;
            }
            Task::Peek(..) => peek(&checkpoints, replies),
        };
        let faults: Vec<_> = replies
            .iter()
            .filter_map(|reply| reply.fault.as_ref())
            .collect();
        Some(match faults.first() {
            Some(fault) if faults.iter().all(|fault| fault.kind == FaultKind::NotAsked) => {
                Observed::unknown(&fault.why).executed().fix(&fault.fix)
            }
            _ => observed,
        })
    }
}

/// A gap in the scores would leave a trend flat, and flat must never pass by default.
fn unscored(scores: &Scores, replies: &[Reply]) -> Option<Observed> {
    let checkpoint = scores.first_unscored()?;
    let is_bad = |reply: &&Reply| {
        scores
            .checkpoints
            .iter()
            .all(|at| answer(reply).at(*at).is_none())
    };
    let reply = replies.iter().find(is_bad).or(replies.first())?;
    let (why, fix) = match &reply.fault {
        Some(fault) => (fault.why.as_str(), fault.fix.as_str()),
        None => (
            "the reply holds no whole number from 1 to 20 for it",
            "Make the scorer end with a line such as `Score: 12`, or print `{\"scores\": [{\"checkpoint\": 2, \"score\": 12}]}`.",
        ),
    };
    let excerpt: String = reply.text.trim().chars().take(300).collect();
    Some(
        Observed::wrong(format!("checkpoint {checkpoint} has no score: {why}"))
            .detail(excerpt)
            .fix(fix),
    )
}

fn trend(scores: &Scores, demand: &Demand) -> Observed {
    let found = Thresholds::USUAL.classify(scores.series());
    let doubts = demand.trends.contains(&found.trend) == demand.is_fault;
    if doubts {
        Observed::fired(DOUBT, found.to_string())
    } else {
        Observed::quiet(found.to_string())
    }
}

/// The first half of the replies are about one trajectory, and the rest about the other.
fn peek(checkpoints: &[usize], replies: &[Reply]) -> Observed {
    let scores = |replies: &[Reply]| {
        let answers = replies.iter().map(answer);
        let repeats = answers.map(|answer| checkpoints.iter().map(|at| answer.at(*at)).collect());
        Scores::new(checkpoints.to_vec(), repeats.collect())
    };
    let (first, second) = replies.split_at(replies.len() / 2);
    let (one, other) = (scores(first), scores(second));
    unscored(&one, first)
        .or_else(|| unscored(&other, second))
        .unwrap_or_else(|| {
            let actual = format!(
                "{} with one ending, and {} with the other",
                in_a_row(&one.series()),
                in_a_row(&other.series())
            );
            if one.differ(&other, Thresholds::USUAL.rise) {
                Observed::fired("peeking", actual)
            } else {
                Observed::quiet(actual)
            }
        })
}
