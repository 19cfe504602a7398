//! `--mutate-prompt`: which sections of a prompt can go without any drill noticing?

use anyhow::Result;

use super::Risk;
use super::fixtures::Fixture;
use super::sections::sections;
use crate::drill::{Drill, Evidence, FailureMode, Location, Observation, Observed, Runner, Stake};
use crate::llm::judge::Judge;
use crate::llm::prompt::Prompt;
use crate::results::risk::Grade;
use crate::results::{DrillResult, Outcome};
use crate::text::spelling::count;

const NOTICED: &str = "a drill that passed fails without it";

pub struct Mutant {
    pub drill: Drill,
    prompt: Prompt,
    title: String,
}

impl Risk {
    pub(super) fn mutants(&self) -> Vec<Mutant> {
        if self.mutates_prompt { self.all_mutants() } else { Vec::new() }
    }

    /// A section without which the template would not parse is left alone.
    pub(super) fn all_mutants(&self) -> Vec<Mutant> {
        let Some(prompt) = &self.prompt else { return Vec::new() };
        let mutants = sections(&prompt.text).into_iter().filter_map(|section| {
            let edited = prompt.edited(section.removed_from(&prompt.text)).ok()?;
            self.questions(Some(&edited), &self.chosen()[..1.min(self.chosen().len())]).ok()?;
            let id = format!("prompt-section[{}]", section.id);
            let drill = Drill::new(&self.entry.name, &id, FailureMode::RunItself, "A drill depends on this section")
                .fires(NOTICED)
                .stake(Stake::Warning)
                .stimulus(format!("the prompt without \"{}\"", section.title))
                .reason("A section that no drill misses is either idle, or guards something that no fixture tests.")
                .fix("Add a fixture that needs this section (`firedrill fixture`), or remove the section.")
                .at(Some(Location { file: prompt.name.clone(), line: section.line }));
            let drill = Drill { calls: self.chosen().len() * self.repeats, ..drill };
            Some(Mutant { drill, prompt: edited, title: section.title.to_lowercase() })
        });
        mutants.collect()
    }

    pub(super) fn announce_mutation(&self, runner: &Runner) {
        if self.mutates_prompt {
            let (sections, each) = (self.mutants().len(), self.chosen().len() * self.repeats);
            runner.announce(&format!(
                "{}: the whole prompt and {} take up to {} calls, at {each} each. The cap is {}.",
                self.entry.name,
                count(sections, "removed section"),
                (sections + 1) * each,
                self.terms.max_calls
            ));
        }
    }

    /// `baseline` has the result of each chosen fixture under the whole prompt.
    pub(super) fn mutate(&self, judge: &Judge, baseline: &[DrillResult], runner: &Runner) -> Result<Vec<DrillResult>> {
        let passed = self.chosen().into_iter().zip(baseline).filter(|(_, result)| result.outcome == Outcome::Passed);
        let passed: Vec<&Fixture> = passed.map(|(fixture, _)| fixture).collect();
        runner.each("prompt sections", 1, &self.mutants(), |_, mutant| self.try_mutant(judge, mutant, passed.clone()))
    }

    /// Stops at the first drill that notices, and tries the likeliest first.
    fn try_mutant(&self, judge: &Judge, mutant: &Mutant, mut fixtures: Vec<&Fixture>) -> Result<DrillResult> {
        let drill = &mutant.drill;
        let skip = |why: &str, fix: &str| Ok(drill.clone().fix(fix).skip(why, Evidence::Executed));
        if fixtures.is_empty() {
            return skip("no drill passes with the whole prompt", "Mend the judge first.");
        }
        fixtures.sort_by_key(|fixture| !fixture.aspect.split('-').any(|word| mutant.title.contains(word)));
        let mut unanswered = None;
        for batch in fixtures.chunks(self.terms.jobs) {
            let replies = judge.ask_all("", &self.questions(Some(&mutant.prompt), batch)?, &Runner { quiet: true })?;
            for (fixture, replies) in batch.iter().zip(replies.chunks(self.repeats)) {
                let result = self.result(fixture, replies);
                if result.judged.is_some_and(|judged| judged.count(Grade::Missing) > 0) {
                    unanswered = unanswered.or(replies.iter().find_map(|reply| reply.fault.clone()));
                } else if result.outcome == Outcome::Failed {
                    let noticed = Observed::from(Observation::Fired(NOTICED.to_owned()));
                    return Ok(drill.judge(
                        noticed.actual(format!("{} noticed: {}", result.id, result.actual)),
                        Evidence::Executed,
                    ));
                }
            }
        }
        match unanswered {
            Some(fault) => skip(&fault.why, &fault.fix),
            None => {
                let actual = format!("no drill noticed; {} still passed", fixtures.len());
                Ok(drill.judge(Observed::from(Observation::Quiet).actual(actual), Evidence::Executed))
            }
        }
    }
}
