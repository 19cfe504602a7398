//! `--mutate-prompt`: which sections of a prompt can go without any drill noticing?

use anyhow::Result;

use super::Risk;
use super::fixtures::Fixture;
use super::sections::{Section, sections};
use super::trials::Answered;
use crate::drill::{Drill, FailureMode, Jobs, Location, Observed, Severity};
use crate::llm::judge::Judge;
use crate::llm::prompt::Prompt;
use crate::results::Recorder;
use crate::results::risk::Grade;
use crate::text::spelling::count;

const NOTICED: &str = "a drill that passed fails without it";

pub struct Mutant {
    pub drill: Drill,
    prompt: Prompt,
    title: String,
}

impl Risk {
    pub(super) fn mutants(&self) -> Vec<Mutant> {
        if self.mutates_prompt {
            self.all_mutants()
        } else {
            Vec::new()
        }
    }

    pub(super) fn all_mutants(&self) -> Vec<Mutant> {
        let Some(prompt) = &self.prompt else {
            return Vec::new();
        };
        let parts = prompt.parts().flat_map(|part| {
            sections(&part.text)
                .into_iter()
                .map(move |section| (part, section))
        });
        parts
            .filter_map(|(part, section)| self.without(prompt, part, &section))
            .collect()
    }

    /// A section without which the template would not parse is left alone.
    fn without(&self, prompt: &Prompt, part: &Prompt, section: &Section) -> Option<Mutant> {
        let (mut edited, chosen) = (
            part.edited(section.removed_from(&part.text)).ok()?,
            self.chosen(),
        );
        let is_system = !std::ptr::eq(prompt, part);
        if is_system {
            let system = std::mem::replace(&mut edited, prompt.clone());
            edited.system = Some(Box::new(system));
        }
        self.questions(Some(&edited), &chosen[..1.min(chosen.len())])
            .ok()?;
        let id = format!(
            "{}-section[{}]",
            if is_system { "system" } else { "prompt" },
            section.id
        );
        let drill = Drill::new(&self.entry.name, &id, FailureMode::RunItself, "A drill depends on this section")
            .fires(NOTICED)
            .severity(Severity::Warning)
            .stimulus(format!("the prompt without \"{}\"", section.title))
            .reason("A section that no drill misses is either idle, or guards something that no fixture tests.")
            .fix("Add a fixture that needs this section (`firedrill fixture`), or remove the section.")
            .at(Some(Location { file: part.name.clone(), line: section.line }));
        let drill = Drill {
            calls: chosen.len() * self.repeats,
            ..drill
        };
        Some(Mutant {
            drill,
            prompt: edited,
            title: section.title.to_lowercase(),
        })
    }

    pub(super) fn announce_mutation(&self, jobs: Jobs) {
        if self.mutates_prompt {
            let (sections, each) = (self.mutants().len(), self.chosen().len() * self.repeats);
            jobs.announce(&format!(
                "{}: the whole prompt and {} take up to {} calls, at {each} each. The cap is {}.",
                self.entry.name,
                count(sections, "removed section"),
                (sections + 1) * each,
                self.terms.max_calls
            ));
        }
    }

    /// `baseline` has the answer to each chosen fixture under the whole prompt.
    pub(super) fn mutate(
        &self,
        judge: &Judge,
        baseline: &[Answered],
        recorder: &mut Recorder,
    ) -> Result<()> {
        let passed = self
            .chosen()
            .into_iter()
            .zip(baseline)
            .filter(|(_, answered)| answered.is_right());
        let passed: Vec<&Fixture> = passed.map(|(fixture, _)| fixture).collect();
        recorder
            .jobs()
            .in_turn("prompt sections", &self.mutants(), |mutant| {
                recorder.observed(
                    &mutant.drill,
                    self.try_mutant(judge, mutant, passed.clone())?.executed(),
                    None,
                );
                Ok(())
            })
    }

    /// Stops at the first drill that notices, and tries the likeliest first.
    fn try_mutant(
        &self,
        judge: &Judge,
        mutant: &Mutant,
        mut fixtures: Vec<&Fixture>,
    ) -> Result<Observed> {
        if fixtures.is_empty() {
            return Ok(Observed::unknown("no drill passes with the whole prompt")
                .fix("Fix the judge first."));
        }
        fixtures.sort_by_key(|fixture| {
            !fixture
                .aspect
                .split('-')
                .any(|word| mutant.title.contains(word))
        });
        let mut unanswered = None;
        for batch in fixtures.chunks(self.terms.jobs) {
            let replies = judge.ask_all(
                "",
                &self.questions(Some(&mutant.prompt), batch)?,
                Jobs::QUIET,
            )?;
            for (fixture, replies) in batch.iter().zip(replies.chunks(self.repeats)) {
                let Answered {
                    drill,
                    observed,
                    judged,
                } = self.answered(fixture, replies);
                if judged.count(Grade::Missing) > 0 {
                    unanswered =
                        unanswered.or(replies.iter().find_map(|reply| reply.fault.clone()));
                } else if !judged.is_mostly_right() {
                    return Ok(Observed::fired(
                        NOTICED,
                        format!("{} noticed: {}", drill.id, observed.actual),
                    ));
                }
            }
        }
        Ok(match unanswered {
            Some(fault) => Observed::unknown(fault.why).fix(fault.fix),
            None => Observed::quiet(format!("no drill noticed; {} still passed", fixtures.len())),
        })
    }
}
