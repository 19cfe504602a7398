//! The verifier's drills in words: its controls and its mutants.

use anyhow::Result;

use super::Verifier;
use super::sample::Sampled;
use super::tested_mutant::TestedMutant;
use crate::drill::{Drill, FailureMode, Location, Observed};
use crate::mutate::Mutant;
use crate::results::canary::Canary;
use crate::results::mutant::{MutantRecord, Reach, Status};
use crate::results::{Record, Recorder};
use crate::testing::test_files::Flaws;
use crate::testing::verdict::Verdict;

const REJECTION: &str = "rejection";

#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    Checkout,
    Worktree,
    Placebo,
    Closing,
    /// Reported only when it fails, because a tripwire that fires already shows the opposite.
    Isolation,
}

impl Control {
    pub const ALWAYS: [Self; 4] = [Self::Checkout, Self::Worktree, Self::Placebo, Self::Closing];
}

impl Verifier {
    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        Drill::new(&self.entry.name, id, FailureMode::VerifierTheater, name)
    }

    pub fn canary(&self) -> Canary {
        Canary {
            guardrail: self.entry.name.clone(),
            seed: self.seed,
            min_score: self.min_score,
            ..Canary::default()
        }
    }

    pub fn control(&self, control: Control) -> Drill {
        let (id, name, code, reason) = match control {
            Control::Checkout => (
                "control",
                "The verifier accepts the code as it is",
                "an unchanged copy of the checkout",
                "A verifier that rejects everything would catch every mutant.",
            ),
            Control::Worktree => (
                "worktree-control",
                "The verifier accepts a fresh worktree",
                "every worktree at once, after its setup",
                "If a worktree lacks something, every mutant in it looks caught.",
            ),
            Control::Placebo => (
                "placebo",
                "The verifier accepts an edit that changes nothing",
                "a comment added to every sampled file",
                "A verifier that rejects any edit, as a checksum does, would score 100%.",
            ),
            Control::Closing => (
                "closing-control",
                "The verifier is steady to the end",
                "the clean tree again, and on repeats of the catches",
                "Rejections that come from flakiness or from leftover state are not catches.",
            ),
            Control::Isolation => (
                "isolation",
                "The verifier runs the worktree's code",
                "tripwires at every mutation site of the survivors' files",
                "Tests that load another copy of the code never see a mutant, however good they are.",
            ),
        };
        let drill = self
            .drill(id, name)
            .stimulus(format!("`{}` on {code}", self.tests.command))
            .reason(reason)
            .at(self.entry.location("command"));
        if control == Control::Isolation {
            drill.fires("a tripwire")
        } else {
            drill
        }
    }

    pub fn mutant_drill(&self, mutant: &Mutant) -> Drill {
        let location = Location {
            file: mutant.source.path.clone(),
            line: mutant.line(),
        };
        let [before, after] = mutant.lines();
        (self.drill(
            &format!("mutant[{}]", mutant.key()),
            format!("The verifier rejects the {} at {location}", mutant.operator().name()),
        ))
        .fires(REJECTION)
        .hazard(mutant.operator().name())
        .stimulus(format!("- {}\n+ {}", before.trim(), after.trim()))
        .reason("This edit is a bug. A verifier that accepts it would accept the same bug from an agent.")
        .at(Some(location))
    }

    /// The outcome is provisional: the report settles it once the score is known.
    pub fn record_mutants(&self, trials: &[TestedMutant], recorder: &mut Recorder) -> Result<()> {
        let has_survivor = trials
            .iter()
            .any(|trial| trial.verdict.status == Status::Survived);
        let mut flaws = has_survivor
            .then(|| Flaws::of(&self.tests.checkout))
            .transpose()?;
        let mut drills: Vec<_> = trials
            .iter()
            .map(|trial| (self.mutant_drill(&trial.sampled.mutant), trial))
            .collect();
        drills.sort_by_cached_key(|(drill, trial)| {
            (
                &trial.sampled.mutant.source.path,
                trial.sampled.mutant.line(),
                drill.id.to_string(),
            )
        });
        for (drill, trial) in drills {
            let TestedMutant {
                sampled: Sampled { mutant, .. },
                verdict,
                ..
            } = trial;
            let observed = match verdict.status {
                Status::Caught | Status::Timeout => {
                    match verdict.caught_by().and_then(|by| by.test) {
                        Some(test) => {
                            Observed::fired(REJECTION, format!("{}, in {test}", verdict.why))
                        }
                        None => Observed::fired(REJECTION, &verdict.why),
                    }
                }
                Status::Survived => Observed {
                    detail: flaws.as_mut().and_then(|flaws| flaws.beside(mutant)),
                    ..survivor(trial)
                },
                Status::Crashed => Observed::crashed(format!("not scored: {}", verdict.why)),
                Status::Unviable | Status::NotBuilt => {
                    Observed::quiet(format!("not scored: {}", verdict.why))
                }
            };
            recorder.observed(&drill, observed, Some(Record::Mutant(record(trial))));
        }
        Ok(())
    }
}

fn record(trial: &TestedMutant) -> MutantRecord {
    let (mutant, status) = (&trial.sampled.mutant, trial.verdict.status);
    let [before, after] = mutant.lines();
    MutantRecord {
        file: mutant.source.path.clone(),
        line: mutant.line(),
        operator: mutant.operator().name().to_owned(),
        before,
        after,
        columns: Some(mutant.columns()),
        caught_by: trial.verdict.caught_by(),
        inherited: trial.is_inherited,
        status,
        reach: trial.reach.filter(|_| status == Status::Survived),
        cached: trial.cached.is_some(),
    }
}

fn survivor(
    TestedMutant {
        sampled: Sampled { mutant, .. },
        reach,
        verdict,
        ..
    }: &TestedMutant,
) -> Observed {
    let excuse = format!(
        "If no test can, say why above the line: `{} firedrill: ignore REASON`.",
        mutant.source.language.comment
    );
    let (actual, fix) = match reach {
        Some(Reach::RunButNotChecked) => (
            "the line was run but not checked",
            format!("Assert a result that this edit changes. {excuse}"),
        ),
        Some(Reach::NeverReached) => (
            "the line was never reached",
            "Add a test that runs this line and checks the result.".to_owned(),
        ),
        Some(Reach::OtherCopy) => (
            "the tests load another copy of this file",
            "See the isolation drill.".to_owned(),
        ),
        Some(Reach::Unknown) | None => (
            "no tripwire could tell whether the line is run",
            format!("Add a test that fails with this edit. {excuse}"),
        ),
    };
    let more = if verdict.why == Verdict::ACCEPTED {
        String::new()
    } else {
        format!(" ({})", verdict.why)
    };
    Observed::quiet(format!("survived: {actual}{more}")).fix(fix)
}
