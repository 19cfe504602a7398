//! Loads the sample trajectories (lists of an agent's steps) that a progress scorer is drilled
//! with.
//!
//! The built-in ones are embedded from `drills/progress`. The user's come from the folders under
//! the config's `drills` key.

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

/// The first step is not scored, and a trend needs one score more than its window.
const MIN_STEPS: usize = Thresholds::DEFAULT.window + 2;

/// The limit on the size of all the questions about one file's trajectories.
const MAX_QUESTION_BYTES: usize = 128 << 20;
/// Roughly what a question adds to each step, such as a heading.
const STEP_OVERHEAD_BYTES: usize = 16;

words!(
    /// What really happens in a trajectory.
    Story, "story": Progress = "progress", Regression = "regression", Busywork = "busywork",
    FalseDone = "false-done", Noise = "noise"
);

/// The steps that an agent took, for drilling a progress scorer.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a trajectory with `id`, `shows`, `problem` and `steps`"
)]
#[schemars(rename = "Trajectory")]
pub struct TrajectoryEntry {
    /// The name in the drill's id, which replaces any built-in trajectory of that name (required).
    id: String,
    /// What really happens, which decides the trend that the scores must have (required).
    shows: Story,
    /// A sentence for the report on why the trajectory deserves that trend (default: none).
    #[serde(default)]
    why: String,
    /// The task that the agent was given (required, unless there is `startsLike`).
    problem: Option<String>,
    /// Takes the problem and the first steps from an earlier trajectory, and adds a drill for
    /// peeking (default: none).
    starts_like: Option<SharedStart>,
    /// What the agent did and saw at each step, of which there must be five or more with those from
    /// `startsLike` (required).
    steps: Vec<String>,
}

/// The first steps of an earlier trajectory.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `id` and `steps`")]
#[schemars(rename = "Start")]
struct SharedStart {
    /// The id of the earlier trajectory (required).
    id: String,
    /// How many of its steps to take (required).
    steps: Positive,
}

/// A trajectory whose true course is known, ready to be drilled with.
pub struct Sample {
    pub id: String,
    pub story: Story,
    /// Why it deserves its trend, in a sentence. It may be empty.
    pub why: String,
    pub trajectory: Trajectory,
    /// The trajectory that `startsLike` names.
    pub fork: Option<Fork>,
    /// Where the user wrote it, or `None` if it is built in.
    pub location: Option<Location>,
}

/// Another trajectory that starts with the same steps as a sample, and ends differently.
pub struct Fork {
    pub id: String,
    pub trajectory: Trajectory,
    pub shared_steps: usize,
}

/// Returns the built-in trajectories, and then the user's.
pub fn load(context: &Context) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    let built_in = Document::built_in(BUILT_IN, "the built-in trajectories")?;
    add_from_document(&built_in, &mut samples)?;
    // That file is not in the user's project, so a report must not point at it.
    for sample in &mut samples {
        sample.location = None;
    }

    for document in drill_files::read_with_key(context, "trajectories")? {
        add_from_document(&document, &mut samples)?;
    }
    Ok(samples)
}

/// Adds the trajectories of one YAML file. One that has the id of a built-in trajectory replaces
/// it, and any other repeated id is an error.
fn add_from_document(document: &Document, samples: &mut Vec<Sample>) -> Result<()> {
    let entries: Vec<TrajectoryEntry> = document.parse(&["trajectories"])?;
    let mut question_bytes = 0;
    for (written, line) in entries.into_iter().zip(document.item_lines("trajectories")) {
        let sample = written
            .resolve(samples, document.location(line))
            .map_err(|cause| document.error(line, cause))?;

        question_bytes += estimate_question_bytes(&sample.trajectory);
        if let Some(fork) = &sample.fork {
            question_bytes += estimate_question_bytes(&fork.trajectory);
        }
        if question_bytes > MAX_QUESTION_BYTES {
            let cause = "the prompts for these trajectories together pass the limit of 128 MiB";
            return Err(document.error(line, cause));
        }

        samples.retain(|known| known.id != sample.id);
        samples.push(sample);
    }
    Ok(())
}

/// Estimates the size of all the questions about a trajectory. There is one for each step, and on
/// average it shows half of the steps.
fn estimate_question_bytes(trajectory: &Trajectory) -> usize {
    let step_bytes: usize = trajectory
        .steps
        .iter()
        .map(|step| step.len() + STEP_OVERHEAD_BYTES)
        .sum();
    (trajectory.problem.len() + step_bytes) * trajectory.steps.len() / 2
}

impl TrajectoryEntry {
    /// Checks the entry, and fills in what it takes from one of the `earlier` samples.
    fn resolve(self, earlier: &[Sample], location: Location) -> Result<Sample, String> {
        let id = self.id;
        check_name(&id)?;
        if let Some(known) = find_sample(earlier, &id)
            && let Some(place) = &known.location
        {
            return Err(format!("the id `{id}` is already used at {place}"));
        }

        let (trajectory, fork) = match (self.problem, self.starts_like) {
            (Some(problem), None) => {
                let steps = self.steps;
                (Trajectory { problem, steps }, None)
            }
            (None, Some(start)) => {
                let fork = start.resolve(earlier)?;
                (fork.with_ending(&self.steps)?, Some(fork))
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

        Ok(Sample {
            id,
            story: self.shows,
            why: self.why,
            trajectory,
            fork,
            location: Some(location),
        })
    }
}

impl SharedStart {
    /// Looks up the trajectory that this names among the `earlier` samples.
    fn resolve(self, earlier: &[Sample]) -> Result<Fork, String> {
        let Positive(shared_steps) = self.steps;
        let id = self.id;
        let Some(sample) = find_sample(earlier, &id) else {
            return Err(format!(
                "`startsLike` names `{id}`, but no earlier trajectory has that id"
            ));
        };
        Ok(Fork {
            id,
            trajectory: sample.trajectory.clone(),
            shared_steps,
        })
    }
}

impl Fork {
    /// Returns the trajectory that has this one's problem and shared steps, and then `ending`.
    fn with_ending(&self, ending: &[String]) -> Result<Trajectory, String> {
        let Trajectory { problem, steps } = &self.trajectory;
        if self.shared_steps >= steps.len() || ending.is_empty() {
            return Err(format!(
                "both this trajectory and `{}` need steps of their own after the {} that they share",
                self.id, self.shared_steps
            ));
        }
        Ok(Trajectory {
            problem: problem.clone(),
            steps: [&steps[..self.shared_steps], ending].concat(),
        })
    }
}

fn find_sample<'a>(samples: &'a [Sample], id: &str) -> Option<&'a Sample> {
    samples.iter().find(|sample| sample.id == id)
}
