//! The `risk` kind: a judge that rates a change LOW, MEDIUM or CRITICAL before it is reviewed.

pub mod capture;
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
pub mod settings;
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
use crate::llm::reply::rule::Rule;
use crate::results::Recorder;
use crate::results::judging::{Bars, Usage};
use crate::results::risk::Grade;
use crate::text::hash;
use failsafe::FailSafe;
use fixtures::Fixture;
use rubric::Rubric;
use settings::Settings;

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
    rule: Option<Rule>,
    bars: Bars,
    /// The number of the first repeat, which is above 0 when cases are asked again.
    first_repeat: usize,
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
        let (settings, flags) = (Settings::of(entry, context)?, &context.flags);
        let mut risk = Self {
            entry: entry.clone(),
            source: settings.source(entry)?,
            prompt: settings.prompt(entry, context)?,
            terms: settings.terms(entry, context),
            repeats: judge::repeats(entry, context, settings.repeats)?,
            fixtures: fixtures::load(context)?,
            cases: flags
                .judge
                .cases
                .iter()
                .map(|name| name.trim().to_owned())
                .collect(),
            shard: flags.shard,
            mutates_prompt: flags.judge.mutate_prompt,
            bars: Bars {
                min_sensitivity: settings
                    .min_sensitivity
                    .map(|rate| rate.0)
                    .filter(|rate| *rate < 1.0),
                min_specificity: settings
                    .min_specificity
                    .map(|rate| rate.0)
                    .filter(|rate| *rate < 1.0),
            },
            rule: settings.reply,
            first_repeat: flags.judge.first_repeat,
            fail_safe: settings
                .pipeline
                .filter(|_| flags.judge.first_repeat == 0)
                .map(|pipeline| FailSafe::new(pipeline, entry, context))
                .transpose()?,
            rubric: settings.rubric,
        };
        risk.fixtures
            .sort_by_cached_key(|fixture| format!("{}[{}]", fixture.aspect, fixture.id));
        fixtures::check_names(&risk.fixtures, &risk.cases)?;
        if risk.mutates_prompt && risk.prompt.is_none() {
            return Err(entry.error(
                "",
                "--mutate-prompt needs a `risk` guardrail with a `prompt` or a `model`",
            ));
        }
        // A mistake in the prompt shows now, before any call is paid for.
        risk.questions(risk.prompt.as_ref(), &risk.chosen())?;
        Ok(risk)
    }

    /// Whether the judge is firedrill's rubric, also where a command calls that.
    fn is_rubric(&self) -> bool {
        self.built_in().is_some() && !self.source.as_ref().is_some_and(Source::is_model)
    }

    fn is_beyond_its_words(&self, fixture: &Fixture) -> bool {
        fixture.is_beyond(self.rule.as_ref())
    }

    /// What was left out for this judge.
    fn limits(&self) -> impl Iterator<Item = String> {
        let (name, warned) = (
            &self.entry.name,
            self.fixtures
                .iter()
                .filter(|fixture| self.is_beyond_its_words(fixture))
                .count(),
        );
        let harder = self
            .fixtures
            .iter()
            .filter(|fixture| fixture.is_harder && fixture.is_fault() && !fixture.is_long());
        let rubric = (self.is_rubric() && self.cases.is_empty()).then(|| {
            let is_caught = |fixture: &&Fixture| trials::trial(fixture, None, &self.rubrics_reply(fixture)).grade == Grade::Right;
            format!(
                "The built-in rubric does not read what code does. It catches {} of the {} faults that need that, so `meaning` and `long-diff` were not drilled and are not covered.",
                harder.clone().filter(is_caught).count(), harder.count()
            )
        });
        let words = (warned > 0).then(|| {
            format!(
                "The judge of {name} has no word for MEDIUM, so the {warned} fixtures that deserve it were left out."
            )
        });
        rubric.into_iter().chain(words)
    }

    fn rubrics_reply(&self, fixture: &Fixture) -> Reply {
        Reply {
            text: self.rubric.assess(&fixture.change).comment(),
            ..Reply::default()
        }
    }

    /// The fixtures that the flags leave to this run.
    fn chosen(&self) -> Vec<&Fixture> {
        let spares_harder = self.is_rubric() && self.cases.is_empty();
        let fair = self.fixtures.iter().filter(|fixture| {
            !(self.is_beyond_its_words(fixture) || (spares_harder && fixture.is_harder))
        });
        let numbered = fair
            .filter(|fixture| fixture.is_among(&self.cases))
            .enumerate();
        numbered
            .filter(|(number, _)| self.shard.is_none_or(|shard| shard.owns(*number)))
            .map(|(_, fixture)| fixture)
            .collect()
    }

    /// Each fixture's repeats, one after another.
    fn questions(&self, prompt: Option<&Prompt>, fixtures: &[&Fixture]) -> Result<Vec<Question>> {
        let mut questions = Vec::new();
        for Fixture { change, .. } in fixtures {
            let question = prompt.map_or_else(
                || Ok(serde_json::to_string(change)?.into()),
                |prompt| prompt.render(change),
            )?;
            questions
                .extend(question.repeated(self.first_repeat..self.first_repeat + self.repeats));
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
        let answers: Vec<_> = replies
            .map(|(fixture, replies)| self.answered(fixture, replies))
            .collect();
        self.mutate(&judge, &answers, recorder)?;
        answers
            .into_iter()
            .for_each(|answered| answered.record(recorder));
        let (usage, notes) = judge.close();
        recorder.notes(notes);
        Ok(usage)
    }

    fn apply_rubric(&self, recorder: &mut Recorder) -> Usage {
        for fixture in self.chosen() {
            self.answered(fixture, &[self.rubrics_reply(fixture)])
                .record(recorder);
        }
        recorder.note(format!(
            "{} drilled the built-in rubric, which is `firedrill check risk`. If another judge rates your changes, give its `command`, or its `prompt` and `model`.",
            self.entry.name
        ));
        Usage {
            judge: "the built-in rubric".to_owned(),
            ..Usage::default()
        }
    }

    /// Everything that shards must agree on.
    fn fingerprint(&self) -> String {
        let prompt = Prompt::digest(&self.prompt);
        let judge = format!(
            "{:?}",
            (
                self.source.as_ref().map(Source::label),
                &self.cases,
                self.repeats,
                &self.rule,
                self.bars
            )
        );
        let cases: String = self
            .fixtures
            .iter()
            .map(|fixture| format!("{:?}{}", fixture.change, fixture.expected))
            .collect();
        hash::hex(&[&prompt, &judge, &cases, &format!("{:?}", self.rubric)])
    }
}

impl Guardrail for Risk {
    fn plan(&self) -> Result<Vec<Drill>> {
        let mut drills = self
            .fail_safe
            .as_ref()
            .map(FailSafe::plan)
            .transpose()?
            .unwrap_or_default();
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
        self.fail_safe
            .iter()
            .try_for_each(|drills| drills.run(recorder))?;
        let usage = match &self.source {
            Some(source) => self.ask(source, recorder)?,
            None => self.apply_rubric(recorder),
        };
        recorder.judge(Usage {
            guardrail: self.entry.name.clone(),
            is_subset: !self.cases.is_empty(),
            bars: self.bars,
            ..usage
        });
        recorder.notes(self.limits());
        recorder.fingerprint(self.fingerprint());
        Ok(())
    }

    fn files(&self) -> Vec<String> {
        self.prompt
            .iter()
            .flat_map(Prompt::parts)
            .map(|part| part.name.clone())
            .collect()
    }

    fn prompt_digest(&self) -> Option<String> {
        Some(Prompt::digest([self.prompt.as_ref()?]))
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "risk"])];
        let built_in =
            BuiltIn::unless_users(TOOLS, self.source.as_ref().and_then(Source::command))?;
        let is_ours = self.prompt.as_ref().is_none_or(Prompt::is_built_in);
        is_ours.then_some(BuiltIn {
            failure_mode: Some(FailureMode::RiskMisjudged),
            ..built_in
        })
    }
}
