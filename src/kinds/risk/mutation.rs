//! `--mutate-prompt`: removes one section of a judge's prompt at a time, to find the sections that
//! no drill depends on.
//!
//! A judge is a model or a command that rates the risk of a change. Each of its drills asks it
//! about one fixture, which is a change with the verdict that it should get.

use anyhow::Result;

use super::Risk;
use super::answers::Answered;
use super::fixtures::Fixture;
use super::sections::{Section, split_into_sections};
use crate::drill::{Drill, FailureMode, Jobs, Location, Observed, Severity};
use crate::llm::judge::Judge;
use crate::llm::prompt::Prompt;
use crate::results::Recorder;
use crate::results::risk::Grade;
use crate::text::spelling::count;

/// What a section's drill expects to happen.
const SECTION_IS_NEEDED: &str = "a drill that passed fails without it";

/// The prompt with one section removed.
pub struct PromptMutant {
    pub drill: Drill,
    prompt: Prompt,
    /// The title of the removed section, in lower case.
    section_title: String,
}

/// Which of a prompt's two templates a section is in.
#[derive(Clone, Copy)]
enum Template {
    SystemMessage,
    UserMessage,
}

impl Risk {
    /// Returns the mutants that this run tries: all of them with `--mutate-prompt`, and else none.
    pub(super) fn selected_mutants(&self) -> Vec<PromptMutant> {
        if self.mutates_prompt {
            self.all_mutants()
        } else {
            Vec::new()
        }
    }

    /// Returns a mutant for each section of the system message, and then of the prompt.
    pub(super) fn all_mutants(&self) -> Vec<PromptMutant> {
        let Some(prompt) = &self.prompt else {
            return Vec::new();
        };
        let mut mutants = Vec::new();
        if let Some(system) = &prompt.system {
            mutants.extend(self.mutants_of(prompt, system, Template::SystemMessage));
        }
        mutants.extend(self.mutants_of(prompt, prompt, Template::UserMessage));
        mutants
    }

    /// Returns a mutant of `prompt` for each section of `part`, which is one of its two templates.
    /// A section is skipped if the template cannot be parsed or filled in without it.
    fn mutants_of(&self, prompt: &Prompt, part: &Prompt, template: Template) -> Vec<PromptMutant> {
        let fixtures = self.selected_fixtures();
        let sample_fixture = &fixtures[..fixtures.len().min(1)];

        let mut mutants = Vec::new();
        for section in split_into_sections(&part.text) {
            let Ok(shortened) = part.with_text(section.removed_from(&part.text)) else {
                continue;
            };
            let mutated = match template {
                Template::UserMessage => shortened,
                Template::SystemMessage => {
                    let mut mutated = prompt.clone();
                    mutated.system = Some(Box::new(shortened));
                    mutated
                }
            };
            if self.questions(Some(&mutated), sample_fixture).is_err() {
                continue;
            }

            let mut drill = self.section_drill(&section, &part.name, template);
            drill.calls = fixtures.len() * self.repeats.len();
            mutants.push(PromptMutant {
                drill,
                prompt: mutated,
                section_title: section.title.to_lowercase(),
            });
        }
        mutants
    }

    /// Returns the drill that removes `section` from the template in `file`.
    fn section_drill(&self, section: &Section, file: &str, template: Template) -> Drill {
        let id = match template {
            Template::SystemMessage => format!("system-section[{}]", section.id),
            Template::UserMessage => format!("prompt-section[{}]", section.id),
        };
        let name = "Removing this section of the prompt makes a drill fail";
        let reason = "If no drill fails without a section, either it has no effect, or no fixture \
                      tests what it is for.";
        let fix = "Add a fixture that needs this section (`firedrill fixture`), or remove the \
                   section.";

        Drill::new(&self.entry.name, &id, FailureMode::RunItself, name)
            .fires(SECTION_IS_NEEDED)
            .severity(Severity::Warning)
            .stimulus(format!("the prompt without \"{}\"", section.title))
            .reason(reason)
            .fix(fix)
            .at(Some(Location {
                file: file.to_owned(),
                line: section.line,
            }))
    }

    /// Tells the user how many calls the mutants can take, before any call is made.
    pub(super) fn announce_mutation_cost(&self, jobs: Jobs) {
        let sections = self.selected_mutants().len();
        let calls_per_prompt = self.selected_fixtures().len() * self.repeats.len();
        jobs.announce(&format!(
            "{}: the whole prompt and {} take up to {} calls, at {calls_per_prompt} each. The cap is {}.",
            self.entry.name,
            count(sections, "removed section"),
            (sections + 1) * calls_per_prompt,
            self.terms.max_calls
        ));
    }

    /// Tries each selected mutant, and records whether a drill depends on its section.
    ///
    /// `baseline` holds the outcome for each selected fixture with the whole prompt.
    pub(super) fn drill_prompt_sections(
        &self,
        judge: &Judge,
        baseline: &[Answered],
        recorder: &mut Recorder,
    ) -> Result<()> {
        let passing: Vec<&Fixture> = self
            .selected_fixtures()
            .into_iter()
            .zip(baseline)
            .filter(|(_, answered)| answered.is_right())
            .map(|(fixture, _)| fixture)
            .collect();

        let jobs = recorder.jobs();
        jobs.run_in_order("prompt sections", &self.selected_mutants(), |mutant| {
            let observed = self.try_mutant(judge, mutant, passing.clone())?;
            recorder.record(&mutant.drill, observed.executed(), None);
            Ok(())
        })
    }

    /// Asks again, with the mutated prompt, about the fixtures that passed with the whole one. It
    /// stops at the first that now fails.
    fn try_mutant(
        &self,
        judge: &Judge,
        mutant: &PromptMutant,
        mut passing: Vec<&Fixture>,
    ) -> Result<Observed> {
        if passing.is_empty() {
            let observed = Observed::unknown("no drill passes with the whole prompt");
            return Ok(observed.fix("Fix the judge first."));
        }
        // Fixtures on the section's own subject are the likeliest to fail, so they go first.
        passing.sort_by_key(|fixture| !mutant.is_about(&fixture.aspect));

        let mut first_call_error = None;
        for batch in passing.chunks(self.terms.jobs) {
            let questions = self.questions(Some(&mutant.prompt), batch)?;
            let replies = judge.ask_all("", &questions, Jobs::QUIET)?;

            for (fixture, replies) in batch.iter().zip(replies.chunks(self.repeats.len())) {
                let answered = self.evaluate(fixture, replies);
                if answered.judged.count(Grade::Missing) > 0 {
                    // A call that got no reply says nothing about the section.
                    if first_call_error.is_none() {
                        first_call_error = replies.iter().find_map(|reply| reply.fault.clone());
                    }
                } else if !answered.judged.is_mostly_right() {
                    let actual = format!(
                        "{} noticed: {}",
                        answered.drill.id, answered.observed.actual
                    );
                    return Ok(Observed::fired(SECTION_IS_NEEDED, actual));
                }
            }
        }

        Ok(match first_call_error {
            Some(error) => Observed::unknown(error.why).fix(error.fix),
            None => Observed::quiet(format!("no drill noticed; {} still passed", passing.len())),
        })
    }
}

impl PromptMutant {
    /// Whether the removed section's title has a word of `aspect`, such as "scope" of
    /// `scope-creep`.
    fn is_about(&self, aspect: &str) -> bool {
        aspect
            .split('-')
            .any(|word| self.section_title.contains(word))
    }
}
