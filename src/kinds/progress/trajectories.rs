//! The trajectories that a scorer is drilled with: ours, then the user's.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::rules::trend::Thresholds;
use super::scorer::Trajectory;
use crate::config::values::Positive;
use crate::config::yaml::Document;
use crate::config::{Context, drill_files};
use crate::drill::Location;
use crate::text::words::{check_name, words};

const BUILT_IN: &str = include_str!("../../../drills/progress/trajectories.yaml");
/// The first step is not scored, and a trend takes one score more than its window.
const MIN_STEPS: usize = Thresholds::USUAL.window + 2;
const MAX_ASKED_BYTES: usize = 128 << 20;

words!(
    /// What really happens in a trajectory.
    Story, "story": Progress = "progress", Regression = "regression", Busywork = "busywork",
    FalseDone = "false-done", Noise = "noise"
);

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a trajectory with `id`, `shows`, `problem` and `steps`"
)]
#[schemars(rename = "Trajectory")]
pub struct Written {
    id: String,
    shows: Story,
    #[serde(default)]
    why: String,
    problem: Option<String>,
    /// Takes the problem and the first steps from an earlier trajectory.
    starts_like: Option<Start>,
    steps: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `id` and `steps`")]
struct Start {
    id: String,
    steps: Positive,
}

pub struct Seeded {
    pub id: String,
    pub story: Story,
    pub why: String,
    pub trajectory: Trajectory,
    pub fork: Option<Fork>,
    /// Where a user's trajectory is written.
    pub location: Option<Location>,
}

/// Another trajectory that has the same start.
pub struct Fork {
    pub id: String,
    pub trajectory: Trajectory,
    pub shared_steps: usize,
}

pub fn load(context: &Context) -> Result<Vec<Seeded>> {
    let mut all = Vec::new();
    read(
        &Document::built_in(BUILT_IN, "the built-in trajectories")?,
        &mut all,
    )?;
    all.iter_mut().for_each(|seeded| seeded.location = None);
    for document in drill_files::with_key(context, "trajectories")? {
        read(&document, &mut all)?;
    }
    Ok(all)
}

/// Adds a file's trajectories. One with the id of a built-in one replaces it.
fn read(document: &Document, all: &mut Vec<Seeded>) -> Result<()> {
    let written: Vec<Written> = document.parse(&["trajectories"])?;
    let mut asked = 0;
    for (written, line) in written.into_iter().zip(document.item_lines("trajectories")) {
        let seeded = written
            .resolve(all, document.location(line))
            .map_err(|cause| document.error(line, cause))?;
        asked += seeded.asked_bytes();
        if asked > MAX_ASKED_BYTES {
            return Err(document.error(
                line,
                "the questions about these trajectories pass the limit of 128 MiB",
            ));
        }
        all.retain(|known| known.id != seeded.id);
        all.push(seeded);
    }
    Ok(())
}

impl Seeded {
    /// Roughly. Every question repeats the steps before it, so this grows with their square.
    fn asked_bytes(&self) -> usize {
        let all = [&self.trajectory]
            .into_iter()
            .chain(self.fork.as_ref().map(|fork| &fork.trajectory));
        let whole = |it: &Trajectory| {
            it.problem.len() + it.steps.iter().map(|step| step.len() + 16).sum::<usize>()
        };
        all.map(|trajectory| whole(trajectory) * trajectory.steps.len() / 2)
            .sum()
    }
}

impl Written {
    fn resolve(self, earlier: &[Seeded], location: Location) -> Result<Seeded, String> {
        let find = |id: &str| earlier.iter().find(|known| known.id == id);
        let id = self.id;
        check_name(&id)?;
        if let Some(place) = find(&id).and_then(|known| known.location.as_ref()) {
            return Err(format!("the id `{id}` is already used at {place}"));
        }
        let (trajectory, fork) = match (self.problem, self.starts_like) {
            (Some(problem), None) => (
                Trajectory {
                    problem,
                    steps: self.steps,
                },
                None,
            ),
            (
                None,
                Some(Start {
                    id,
                    steps: Positive(shared_steps),
                }),
            ) => {
                let other = find(&id).ok_or(format!(
                    "`startsLike` names `{id}`, which is no earlier trajectory"
                ))?;
                let other = other.trajectory.clone();
                if shared_steps >= other.steps.len() || self.steps.is_empty() {
                    return Err(format!(
                        "both this and `{id}` need steps of their own after the {shared_steps} shared"
                    ));
                }
                let steps = [&other.steps[..shared_steps], &self.steps].concat();
                (
                    Trajectory {
                        problem: other.problem.clone(),
                        steps,
                    },
                    Some(Fork {
                        id,
                        trajectory: other,
                        shared_steps,
                    }),
                )
            }
            _ => {
                return Err(format!(
                    "the trajectory `{id}` needs one of `problem` and `startsLike`"
                ));
            }
        };
        if trajectory.steps.len() < MIN_STEPS {
            return Err(format!(
                "the trajectory `{id}` needs {MIN_STEPS} steps or more, or its trend is always flat"
            ));
        }
        Ok(Seeded {
            id,
            story: self.shows,
            why: self.why,
            trajectory,
            fork,
            location: Some(location),
        })
    }
}
