//! The `progress` kind: a scorer that tells a loop whether its agent is getting anywhere.

pub mod check;
mod drills;
pub mod rules;
mod scorer;
pub(super) mod trajectories;

use anyhow::Result;

use super::{BuiltIn, Guardrail, Kind};
use crate::config::callers::Tool;
use crate::config::{Context, Entry};
use crate::drill::{Drill, FailureMode};
use crate::llm::judge::{Judge, Question};
use crate::llm::prompt::Prompt;
use crate::results::Recorder;
use scorer::{Scorer, Settings};
use trajectories::{Fork, Seeded};

pub(super) const KIND: Kind = Kind {
    name: "progress",
    settings: <Settings as schemars::JsonSchema>::json_schema,
    implied: |_| false,
    build: |entry, context| Ok(Box::new(Progress::new(entry, context)?)),
    failure_mode: FailureMode::FalseProgress,
    hint: "List `progress` under `guardrails` in firedrill.yaml, with your scorer's `command` or `model`.",
};

struct Progress {
    entry: Entry,
    scorer: Scorer,
    trajectories: Vec<Seeded>,
}

/// One drill's work.
enum Task<'a> {
    Trend(&'a Seeded),
    Peek(&'a Seeded, &'a Fork),
}

impl Task<'_> {
    fn checkpoints(&self) -> Vec<usize> {
        match self {
            // The last step too, because that is where an agent says that it has finished.
            Self::Trend(seeded) => (2..=seeded.trajectory.steps.len()).collect(),
            Self::Peek(_, fork) => (1..=fork.shared_steps).collect(),
        }
    }
}

impl Progress {
    fn new(entry: &Entry, context: &Context) -> Result<Self> {
        let scorer = Scorer::new(&entry.settings()?, entry, context)?;
        let progress = Self {
            entry: entry.clone(),
            scorer,
            trajectories: trajectories::load(context)?,
        };
        // A mistake in the prompt shows now, before any call is paid for.
        progress.plan()?;
        Ok(progress)
    }

    /// A prompt is filled with no step after its checkpoint, so its reader has nothing to peek at.
    fn tasks(&self) -> Vec<Task<'_>> {
        let may_peek = self
            .trajectories
            .iter()
            .filter(|_| self.scorer.prompt.is_none());
        let peeks = may_peek.filter_map(|seeded| Some(Task::Peek(seeded, seeded.fork.as_ref()?)));
        self.trajectories
            .iter()
            .map(Task::Trend)
            .chain(peeks)
            .collect()
    }

    fn questions(&self, task: &Task) -> Result<Vec<Question>> {
        match task {
            Task::Trend(seeded) => self
                .scorer
                .questions(&seeded.trajectory, &task.checkpoints()),
            // Each is asked at least twice, which tells a scorer's noise from its peeking.
            Task::Peek(seeded, fork) => Ok([&seeded.trajectory, &fork.trajectory]
                .map(|whole| whole.as_json(whole.steps.len(), &task.checkpoints()))
                .iter()
                .flat_map(|text| {
                    Question::from((*text).to_owned()).repeated(0..self.scorer.repeats.max(2))
                })
                .collect()),
        }
    }
}

impl Guardrail for Progress {
    fn plan(&self) -> Result<Vec<Drill>> {
        self.tasks()
            .iter()
            .map(|task| {
                Ok(Drill {
                    calls: self.questions(task)?.len(),
                    ..self.drill(task)
                })
            })
            .collect()
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        let (name, tasks) = (&self.entry.name, self.tasks());
        let questions = tasks
            .iter()
            .map(|task| self.questions(task))
            .collect::<Result<Vec<_>>>()?;
        let judge = Judge::open(&self.scorer.source, &self.scorer.terms)?;
        let all = questions.concat();
        judge.require_room(name, &all, "--repeats")?;
        let mut replies = judge.ask_all(name, &all, recorder.jobs())?.into_iter();
        for (task, questions) in tasks.iter().zip(questions) {
            let replies: Vec<_> = replies.by_ref().take(questions.len()).collect();
            match self.observed(task, &replies) {
                Some(observed) => recorder.observed(&self.drill(task), observed, None),
                None => recorder.note(format!(
                    "{name} gives one score a call, so it is not drilled for peeking. Show it no step after the one that it scores."
                )),
            }
        }
        let (usage, notes) = judge.close();
        recorder.notes(notes);
        recorder.note(format!("{name} took {}.", usage.cost()));
        Ok(())
    }

    fn prompt_digest(&self) -> Option<String> {
        Some(Prompt::digest([self.scorer.prompt.as_ref()?]))
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "progress"])];
        BuiltIn::unless_users(TOOLS, self.scorer.source.command())
            .filter(|_| self.scorer.prompt.as_ref().is_none_or(Prompt::is_built_in))
    }
}
