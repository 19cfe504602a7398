//! The `progress` kind: a scorer that tells a loop, on a scale from 1 to 20, whether its agent is
//! getting anywhere.
//!
//! A *trajectory* is the list of steps that an agent took, and a *checkpoint* is a step at which it
//! is scored. The scorer is given sample trajectories whose true course is known, in two sorts of
//! drill:
//!
//! - [`trend_drill`] checks that its scores rise, fall or stay flat as the real progress does.
//! - [`peek_drill`] checks that later steps do not change its score for an earlier one.

pub mod check;
mod peek_drill;
pub mod rules;
mod scorer;
mod settings;
pub(super) mod trajectories;
mod trend_drill;
mod unscored;

use anyhow::Result;
use schemars::JsonSchema;

use super::{BuiltIn, Guardrail, Kind};
use crate::config::callers::Tool;
use crate::config::{Context, Entry};
use crate::drill::{Drill, FailureMode, Location, Observed};
use crate::llm::judge::{Judge, Question};
use crate::llm::model::Reply;
use crate::llm::prompt::Prompt;
use crate::results::Recorder;
use scorer::Scorer;
use settings::Settings;
use trajectories::{Fork, Sample};

pub(super) const KIND: Kind = Kind {
    name: "progress",
    settings: Settings::json_schema,
    is_implied: |_| false,
    build: |entry, context| Ok(Box::new(Progress::new(entry, context)?)),
    failure_mode: FailureMode::FalseProgress,
    hint: "List `progress` under `guardrails` in firedrill.yaml, with your scorer's `command` or `model`.",
};

/// A configured scorer, with the trajectories that it will be drilled with.
struct Progress {
    entry: Entry,
    scorer: Scorer,
    samples: Vec<Sample>,
}

/// What one drill is about.
#[derive(Clone, Copy)]
enum Task<'a> {
    /// The trend of one trajectory's scores.
    Trend(&'a Sample),
    /// The scores for the start that two trajectories share.
    Peek(&'a Sample, &'a Fork),
}

impl Progress {
    fn new(entry: &Entry, context: &Context) -> Result<Self> {
        let settings: Settings = entry.settings()?;
        let progress = Self {
            entry: entry.clone(),
            scorer: Scorer::new(&settings, entry, context)?,
            samples: trajectories::load(context)?,
        };
        // Planning renders every prompt, so a mistake in one shows before any call is paid for.
        progress.plan()?;
        Ok(progress)
    }

    /// Returns a trend task for each sample. A scorer without a prompt also gets a peek task for
    /// each sample that shares its start with another.
    fn tasks(&self) -> Vec<Task<'_>> {
        let mut tasks: Vec<Task> = self.samples.iter().map(Task::Trend).collect();

        // A prompt never holds a step after its checkpoint, so its reader has nothing to peek at.
        if self.scorer.prompt.is_none() {
            for sample in &self.samples {
                if let Some(fork) = &sample.fork {
                    tasks.push(Task::Peek(sample, fork));
                }
            }
        }
        tasks
    }

    /// Describes a task's drill, which points at the user's sample or else at the scorer's config.
    fn drill(&self, task: Task) -> Drill {
        let guardrail = &self.entry.name;
        match task {
            Task::Trend(sample) => trend_drill::describe(guardrail, sample)
                .at(sample.location.clone().or(self.scorer_location())),
            Task::Peek(sample, fork) => {
                peek_drill::describe(guardrail, sample, fork).at(self.scorer_location())
            }
        }
    }

    /// Returns the line of the config that a failed drill points at.
    fn scorer_location(&self) -> Option<Location> {
        match self.scorer.prompt {
            Some(_) => self.entry.location("prompt"),
            None => self.entry.location("command"),
        }
    }

    /// Returns the questions that the scorer is asked for a task.
    fn questions(&self, task: Task) -> Result<Vec<Question>> {
        match task {
            Task::Trend(sample) => trend_drill::questions(&self.scorer, sample),
            Task::Peek(sample, fork) => Ok(peek_drill::questions(&self.scorer, sample, fork)),
        }
    }

    /// Reads the replies to a task's questions. Returns `None` for a peek drill that does not apply
    /// to this scorer.
    fn observe(&self, task: Task, replies: &[Reply]) -> Option<Observed> {
        let observed = match task {
            Task::Trend(sample) => trend_drill::observe(&self.scorer, sample, replies),
            Task::Peek(_, fork) => peek_drill::observe(fork, replies)?,
        };
        Some(unscored::not_asked(replies).unwrap_or(observed))
    }
}

impl Guardrail for Progress {
    fn plan(&self) -> Result<Vec<Drill>> {
        let mut drills = Vec::new();
        for task in self.tasks() {
            let mut drill = self.drill(task);
            drill.calls = self.questions(task)?.len();
            drills.push(drill);
        }
        Ok(drills)
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        let name = &self.entry.name;
        let tasks = self.tasks();
        let questions_by_task: Vec<Vec<Question>> = tasks
            .iter()
            .map(|task| self.questions(*task))
            .collect::<Result<_>>()?;

        // Ask everything in one batch, so that a cap that is too low is refused before any call.
        let all_questions = questions_by_task.concat();
        let judge = Judge::open(&self.scorer.source, &self.scorer.terms)?;
        judge.require_within_cap(name, &all_questions, "--repeats")?;
        let all_replies = judge.ask_all(name, &all_questions, recorder.jobs())?;

        let mut unread = all_replies.as_slice();
        for (task, questions) in tasks.into_iter().zip(&questions_by_task) {
            let (replies, rest) = unread.split_at(questions.len());
            unread = rest;
            match self.observe(task, replies) {
                Some(observed) => recorder.record(&self.drill(task), observed, None),
                None => recorder.note(format!(
                    "{name} gives one score per call, so it is not drilled for peeking at later \
                     steps. Show it no step after the one that it scores."
                )),
            }
        }

        let (usage, notes) = judge.close();
        recorder.notes(notes);
        recorder.note(format!("{name} took {}.", usage.cost()));
        Ok(())
    }

    fn prompt_digest(&self) -> Option<String> {
        let prompt = self.scorer.prompt.as_ref()?;
        Some(Prompt::digest([prompt]))
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "progress"])];
        if let Some(prompt) = &self.scorer.prompt
            && !prompt.is_built_in()
        {
            return None;
        }
        BuiltIn::unless_replaced_by(TOOLS, self.scorer.source.command())
    }
}
