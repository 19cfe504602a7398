//! The `risk` kind: drills a judge that rates a change LOW, MEDIUM or CRITICAL before it is
//! reviewed.
//!
//! The judge is a model, a command or the built-in rubric, which is a set of fixed rules. It is
//! shown each fixture, which is a change with a known right verdict, and each of its answers is
//! graded.

mod answers;
mod aspects;
pub mod capture;
pub mod change;
pub mod check;
mod diff_writer;
mod drills;
mod excerpts;
mod failsafe;
pub(super) mod fixtures;
mod grading;
pub mod history;
mod mutation;
mod prompt;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod rubric;
mod sections;
pub mod settings;
#[cfg(test)]
mod tests;

use std::ops::Range;

use anyhow::Result;

use super::{BuiltIn, Guardrail, Kind};
use crate::config::callers::Tool;
use crate::config::{Context, Entry};
use crate::drill::{Drill, DrillId, FailureMode, Shard};
use crate::llm::judge::{self, CallSettings, Judge, Question, Source};
use crate::llm::model::Reply;
use crate::llm::prompt::Prompt;
use crate::llm::reply::rule::ReplyRule;
use crate::results::Recorder;
use crate::results::judging::{MinimumRates, Usage};
use crate::results::risk::Grade;
use crate::text::hash;
use failsafe::FailSafe;
use fixtures::Fixture;
use rubric::Rubric;
use settings::Settings;

pub(super) const KIND: Kind = Kind {
    name: "risk",
    settings: <Settings as schemars::JsonSchema>::json_schema,
    // `--mutate-prompt` without a `risk` guardrail must end in an error, and not be ignored.
    is_implied: |context| {
        context.flags.judge.mutate_prompt && context.entry_of_kind("risk").is_none()
    },
    build: |entry, context| Ok(Box::new(Risk::new(entry, context)?)),
    failure_mode: FailureMode::RiskMisjudged,
    hint: "List `risk` under `guardrails` in firedrill.yaml, with your judge's `command`, or its `prompt` and `model`.",
};

/// One `risk` guardrail, with its keys and the flags resolved.
struct Risk {
    entry: Entry,
    /// The model or command that is drilled, or `None` for the built-in rubric.
    source: Option<Source>,
    /// Without a prompt, a command is given the change as JSON.
    prompt: Option<Prompt>,
    /// How to read the replies of a judge that does not answer in our format.
    rule: Option<ReplyRule>,
    rubric: Rubric,
    /// The sensitivity and specificity that the judge must reach.
    bars: MinimumRates,
    /// The settings for the judge's calls, such as the cap on them and the use of the cache.
    terms: CallSettings,
    /// The numbers of the repeats for which each fixture is asked. They start above 0 when
    /// `firedrill compare` asks a case again, so that the cache does not answer for the judge.
    repeats: Range<usize>,
    /// Every fixture, whether or not this run uses it, in the order of the drills' ids.
    fixtures: Vec<Fixture>,
    /// The names given with `--cases`. If there are none, every fixture is wanted.
    cases: Vec<String>,
    /// This machine's part of the run, if the run is split between several.
    shard: Option<Shard>,
    /// Whether `--mutate-prompt` was given.
    mutates_prompt: bool,
    /// The drills for the `pipeline` key.
    fail_safe: Option<FailSafe>,
}

impl Risk {
    fn new(entry: &Entry, context: &Context) -> Result<Self> {
        let flags = &context.flags.judge;
        let settings = Settings::load(entry, context)?;
        let source = settings.checked_source(entry)?;
        let prompt = settings.prompt(entry, context)?;
        let terms = settings.terms(entry, context);
        let bars = settings.bars();
        let repeat_count = judge::repeat_count(entry, context, settings.repeats)?;

        let mut fixtures = fixtures::load(context)?;
        fixtures.sort_by_cached_key(Fixture::drill_id);

        // A run that only asks some cases again does not drill the pipeline a second time.
        let fail_safe = match settings.pipeline {
            Some(pipeline) if flags.first_repeat == 0 => {
                Some(FailSafe::new(pipeline, entry, context)?)
            }
            _ => None,
        };

        let risk = Self {
            entry: entry.clone(),
            source,
            prompt,
            rule: settings.reply,
            rubric: settings.rubric,
            bars,
            terms,
            repeats: flags.first_repeat..flags.first_repeat + repeat_count,
            fixtures,
            cases: flags
                .cases
                .iter()
                .map(|name| name.trim().to_owned())
                .collect(),
            shard: context.flags.shard,
            mutates_prompt: flags.mutate_prompt,
            fail_safe,
        };
        risk.validate()?;
        Ok(risk)
    }

    /// Reports a mistake in the flags or the prompt now, before any call is paid for.
    fn validate(&self) -> Result<()> {
        fixtures::check_names(&self.fixtures, &self.cases)?;
        if self.mutates_prompt && self.prompt.is_none() {
            let cause = "--mutate-prompt needs a `risk` guardrail with a `prompt` or a `model`";
            return Err(self.entry.error("", cause));
        }
        self.questions(self.prompt.as_ref(), &self.selected_fixtures())?;
        Ok(())
    }

    /// Whether the harder fixtures, which need a judge that reads code, are left out. They are if
    /// the judge is our rubric, directly or through `check risk`, since that cannot read code.
    /// `--cases` can still ask for them.
    fn skips_harder_fixtures(&self) -> bool {
        let is_model = self.source.as_ref().is_some_and(Source::is_model);
        self.built_in().is_some() && !is_model && self.cases.is_empty()
    }

    /// Returns the fixtures that this run drills: those that are fair to the judge, that `--cases`
    /// leaves in, and that belong to this shard.
    fn selected_fixtures(&self) -> Vec<&Fixture> {
        let skips_harder = self.skips_harder_fixtures();
        self.fixtures
            .iter()
            .filter(|fixture| !fixture.needs_verdict_missing_from(self.rule.as_ref()))
            .filter(|fixture| !(skips_harder && fixture.is_harder))
            .filter(|fixture| fixture.is_selected_by(&self.cases))
            .enumerate()
            .filter(|(index, _)| self.shard.is_none_or(|shard| shard.owns(*index)))
            .map(|(_, fixture)| fixture)
            .collect()
    }

    /// Returns the questions for these fixtures: all repeats of the first, then all of the second,
    /// and so on.
    fn questions(&self, prompt: Option<&Prompt>, fixtures: &[&Fixture]) -> Result<Vec<Question>> {
        let mut questions = Vec::new();
        for fixture in fixtures {
            let question = match prompt {
                Some(prompt) => prompt.render(&fixture.change)?,
                None => Question::from(serde_json::to_string(&fixture.change)?),
            };
            questions.extend(question.repeated(self.repeats.clone()));
        }
        Ok(questions)
    }

    /// Asks the model or command about each selected fixture, records the results, and returns what
    /// the calls cost. With `--mutate-prompt` it also drills the sections of the prompt.
    fn drill_judge(&self, source: &Source, recorder: &mut Recorder) -> Result<Usage> {
        let name = &self.entry.name;
        let fixtures = self.selected_fixtures();
        let judge = Judge::open(source, &self.terms)?;
        let questions = self.questions(self.prompt.as_ref(), &fixtures)?;
        judge.require_within_cap(name, &questions, "--cases")?;
        if self.mutates_prompt {
            self.announce_mutation_cost(recorder.jobs());
        }

        let replies = judge.ask_all(name, &questions, recorder.jobs())?;
        let answers: Vec<_> = fixtures
            .iter()
            .zip(replies.chunks(self.repeats.len()))
            .map(|(fixture, replies)| self.evaluate(fixture, replies))
            .collect();

        self.drill_prompt_sections(&judge, &answers, recorder)?;
        for answered in answers {
            answered.record(recorder);
        }

        let (usage, notes) = judge.close();
        recorder.notes(notes);
        Ok(usage)
    }

    /// Rates each selected fixture with the built-in rubric, and records the results.
    fn drill_rubric(&self, recorder: &mut Recorder) -> Usage {
        for fixture in self.selected_fixtures() {
            let reply = self.rubric_reply(fixture);
            self.evaluate(fixture, &[reply]).record(recorder);
        }
        recorder.note(format!(
            "{} drilled the built-in rubric, which is `firedrill check risk`. If another judge \
             rates your changes, give its `command`, or its `prompt` and `model`.",
            self.entry.name
        ));
        Usage {
            judge: "the built-in rubric".to_owned(),
            ..Usage::default()
        }
    }

    /// Returns the rubric's assessment as a reply, so that it is graded like any other judge's.
    fn rubric_reply(&self, fixture: &Fixture) -> Reply {
        Reply {
            text: self.rubric.assess(&fixture.change).comment(),
            ..Reply::default()
        }
    }

    /// Returns notes that say which fixtures were left out as unfair to this judge.
    fn notes_on_skipped_fixtures(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.skips_harder_fixtures() {
            notes.push(self.note_on_harder_fixtures());
        }

        let needing_medium = self
            .fixtures
            .iter()
            .filter(|fixture| fixture.needs_verdict_missing_from(self.rule.as_ref()))
            .count();
        if needing_medium > 0 {
            notes.push(format!(
                "The judge of {} has no word for MEDIUM, so the {needing_medium} fixtures that \
                 deserve it were left out.",
                self.entry.name
            ));
        }
        notes
    }

    /// Returns a note on how few of the harder faults the rubric would catch.
    fn note_on_harder_fixtures(&self) -> String {
        let mut total = 0;
        let mut caught = 0;
        for fixture in &self.fixtures {
            if fixture.is_harder && fixture.is_fault() && !fixture.is_long() {
                total += 1;
                let trial = grading::grade_reply(fixture, None, &self.rubric_reply(fixture));
                if trial.grade == Grade::Right {
                    caught += 1;
                }
            }
        }
        format!(
            "The built-in rubric does not read what code does. It catches {caught} of the {total} \
             faults that need that, so `meaning` and `long-diff` were not drilled and are not covered."
        )
    }

    /// Returns a hash of everything that shards must agree on for their reports to be merged.
    fn fingerprint(&self) -> String {
        let judge = (
            self.source.as_ref().map(Source::label),
            &self.cases,
            self.repeats.len(),
            &self.rule,
            self.bars,
        );
        let fixtures: String = self
            .fixtures
            .iter()
            .map(|fixture| format!("{:?}{}", fixture.change, fixture.expected))
            .collect();
        hash::hex(&[
            &Prompt::digest(&self.prompt),
            &format!("{judge:?}"),
            &fixtures,
            &format!("{:?}", self.rubric),
        ])
    }
}

impl Guardrail for Risk {
    fn plan(&self) -> Result<Vec<Drill>> {
        let mut drills = Vec::new();
        if let Some(fail_safe) = &self.fail_safe {
            drills.extend(fail_safe.plan()?);
        }
        drills.extend(
            self.selected_mutants()
                .into_iter()
                .map(|mutant| mutant.drill),
        );
        drills.extend(
            self.selected_fixtures()
                .into_iter()
                .map(|fixture| self.drill_for(fixture)),
        );
        Ok(drills)
    }

    fn find(&self, id: &DrillId) -> Option<Drill> {
        let fixture_drills = self.fixtures.iter().map(|fixture| self.drill_for(fixture));
        let section_drills = self.all_mutants().into_iter().map(|mutant| mutant.drill);
        fixture_drills
            .chain(section_drills)
            .find(|drill| drill.id == *id)
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        if let Some(fail_safe) = &self.fail_safe {
            fail_safe.run(recorder)?;
        }
        let usage = match &self.source {
            Some(source) => self.drill_judge(source, recorder)?,
            None => self.drill_rubric(recorder),
        };

        recorder.judge(Usage {
            guardrail: self.entry.name.clone(),
            is_subset: !self.cases.is_empty(),
            bars: self.bars,
            ..usage
        });
        recorder.notes(self.notes_on_skipped_fixtures());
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

        // A prompt of the user's own makes the judge theirs, whatever runs it.
        if self
            .prompt
            .as_ref()
            .is_some_and(|prompt| !prompt.is_built_in())
        {
            return None;
        }
        let command = self.source.as_ref().and_then(Source::command);
        Some(BuiltIn {
            failure_mode: Some(FailureMode::RiskMisjudged),
            ..BuiltIn::unless_replaced_by(TOOLS, command)?
        })
    }
}
