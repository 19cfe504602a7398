//! The `risk` kind: a judge that rates a change LOW, MEDIUM or CRITICAL before it is reviewed.

pub mod change;
pub mod check;
mod edits;
mod expectation;
mod failsafe;
pub(super) mod fixtures;
pub mod history;
mod mutation;
mod prompt;
#[cfg(test)]
mod properties;
mod rubric;
mod sections;
mod settings;
#[cfg(test)]
mod tests;
mod trials;

use anyhow::Result;

use super::{BuiltIn, Guardrail, Kind};
use crate::config::callers::Tool;
use crate::config::{Context, Entry};
use crate::drill::{Drill, DrillId, FailureMode, Shard};
use crate::llm::judge::{self, Judge, Question, Source, Terms};
use crate::llm::model::Reply;
use crate::llm::prompt::Prompt;
use crate::results::Recorder;
use crate::results::judging::Usage;
use crate::text::hash;
use failsafe::FailSafe;
use fixtures::Fixture;
pub(super) use prompt::DEFAULT as DEFAULT_PROMPT;
use rubric::Rubric;
use settings::Settings;
pub(super) use settings::ended_well;

pub(super) const KIND: Kind = Kind {
    name: "risk",
    settings: <Settings as schemars::JsonSchema>::json_schema,
    implied: |context| context.flags.judge.mutate_prompt && context.entry_of_kind("risk").is_none(),
    build: |entry, context| Ok(Box::new(Risk::new(entry, context)?)),
    failure_mode: FailureMode::RiskMisjudged,
    hint: "List `risk` under `guardrails` in firedrill.yaml, with your judge's `command`, or its `prompt` and `model`.",
};

struct Risk {
    entry: Entry,
    /// `None` for the built-in rubric.
    source: Option<Source>,
    /// Without one, a command is given the change as JSON.
    prompt: Option<Prompt>,
    rubric: Rubric,
    terms: Terms,
    repeats: usize,
    /// All of them, sorted as their drills' ids are.
    fixtures: Vec<Fixture>,
    cases: Vec<String>,
    shard: Option<Shard>,
    mutates_prompt: bool,
    fail_safe: Option<FailSafe>,
}

impl Risk {
    fn new(entry: &Entry, context: &Context) -> Result<Self> {
        let settings: Settings = entry.settings()?;
        let flags = &context.flags;
        let mut risk = Self {
            entry: entry.clone(),
            source: settings.source(entry)?,
            prompt: settings.prompt(entry, context)?,
            terms: settings.terms(entry, context),
            repeats: judge::repeats(entry, context, settings.repeats)?,
            fixtures: fixtures::load(context)?,
            cases: flags.judge.cases.iter().map(|name| name.trim().to_owned()).collect(),
            shard: flags.shard,
            mutates_prompt: flags.judge.mutate_prompt,
            fail_safe: settings.pipeline.map(|pipeline| FailSafe::new(pipeline, entry, context)).transpose()?,
            rubric: settings.rubric,
        };
        risk.fixtures.sort_by_cached_key(|fixture| format!("{}[{}]", fixture.aspect, fixture.id));
        fixtures::check_names(&risk.fixtures, &risk.cases)?;
        if risk.mutates_prompt && risk.prompt.is_none() {
            return Err(entry.error("", "--mutate-prompt needs a `risk` guardrail with a `prompt` or a `model`"));
        }
        // A mistake in the prompt shows now, before any call is paid for.
        risk.questions(risk.prompt.as_ref(), &risk.chosen())?;
        Ok(risk)
    }

    /// The fixtures that the flags leave to this run.
    fn chosen(&self) -> Vec<&Fixture> {
        let numbered = self.fixtures.iter().filter(|fixture| fixture.is_among(&self.cases)).enumerate();
        numbered
            .filter(|(number, _)| self.shard.is_none_or(|shard| shard.owns(*number)))
            .map(|(_, fixture)| fixture)
            .collect()
    }

    /// Each fixture's repeats, one after another.
    fn questions(&self, prompt: Option<&Prompt>, fixtures: &[&Fixture]) -> Result<Vec<Question>> {
        let mut questions = Vec::new();
        for Fixture { change, .. } in fixtures {
            let text = prompt.map_or_else(|| Ok(serde_json::to_string(change)?), |prompt| prompt.render(change))?;
            questions.extend(Question::repeated(&text, self.repeats));
        }
        Ok(questions)
    }

    fn ask(&self, source: &Source, recorder: &mut Recorder) -> Result<Usage> {
        let (name, fixtures) = (&self.entry.name, self.chosen());
        let judge = Judge::open(source, &self.terms)?;
        let questions = self.questions(self.prompt.as_ref(), &fixtures)?;
        judge.require_room(name, &questions, "--cases")?;
        self.announce_mutation(recorder.jobs());
        let replies = judge.ask_all(name, &questions, recorder.jobs())?;
        let replies = fixtures.iter().zip(replies.chunks(self.repeats));
        let answers: Vec<_> = replies.map(|(fixture, replies)| self.answered(fixture, replies)).collect();
        self.mutate(&judge, &answers, recorder)?;
        answers.into_iter().for_each(|answered| answered.record(recorder));
        let (usage, notes) = judge.close();
        recorder.notes(notes);
        Ok(usage)
    }

    fn apply_rubric(&self, recorder: &mut Recorder) -> Usage {
        for fixture in self.chosen() {
            let reply = Reply { text: self.rubric.assess(&fixture.change).comment(), ..Reply::default() };
            self.answered(fixture, &[reply]).record(recorder);
        }
        recorder.note(format!(
            "{} drilled the built-in rubric, which is `firedrill check risk`. If another judge rates your changes, give its `command`, or its `prompt` and `model`.",
            self.entry.name
        ));
        Usage { judge: "the built-in rubric".to_owned(), ..Usage::default() }
    }

    /// Everything that shards must agree on.
    fn fingerprint(&self) -> String {
        let prompt = self.prompt.as_ref().map_or("", |prompt| &prompt.text);
        let judge = format!("{:?} {:?} {}", self.source.as_ref().map(Source::label), self.cases, self.repeats);
        let cases: String =
            self.fixtures.iter().map(|fixture| format!("{:?}{}", fixture.change, fixture.expected)).collect();
        hash::hex(&[prompt, &judge, &cases, &format!("{:?}", self.rubric)])
    }
}

impl Guardrail for Risk {
    fn plan(&self) -> Result<Vec<Drill>> {
        let mut drills = self.fail_safe.as_ref().map(FailSafe::plan).transpose()?.unwrap_or_default();
        drills.extend(self.mutants().into_iter().map(|mutant| mutant.drill));
        drills.extend(self.chosen().into_iter().map(|fixture| self.drill(fixture)));
        Ok(drills)
    }

    fn find(&self, id: &DrillId) -> Option<Drill> {
        let cases = self.fixtures.iter().map(|fixture| self.drill(fixture));
        let sections = self.all_mutants().into_iter().map(|mutant| mutant.drill);
        cases.chain(sections).find(|drill| drill.id == *id)
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        self.fail_safe.iter().try_for_each(|drills| drills.run(recorder))?;
        let usage = match &self.source {
            Some(source) => self.ask(source, recorder)?,
            None => self.apply_rubric(recorder),
        };
        recorder.judge(Usage { guardrail: self.entry.name.clone(), is_subset: !self.cases.is_empty(), ..usage });
        recorder.fingerprint(self.fingerprint());
        Ok(())
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "risk"])];
        let built_in = BuiltIn::unless_users(TOOLS, self.source.as_ref().and_then(Source::command))?;
        let is_ours = self.prompt.as_ref().is_none_or(Prompt::is_built_in);
        is_ours.then_some(BuiltIn { failure_mode: Some(FailureMode::RiskMisjudged), ..built_in })
    }
}
