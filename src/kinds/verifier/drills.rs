//! Describes a verifier's controls and mutants as drills, and records each mutant's verdict as a
//! result.
//!
//! The verifier is the test command, and a mutant is a small planted bug that it must reject. A
//! drill is one input with the answer that is expected. A tripwire is an edit that leaves a mark
//! when its line runs.

use anyhow::Result;

use super::Verifier;
use super::tested_mutant::TestedMutant;
use crate::drill::{Drill, FailureMode, Location, Observed};
use crate::mutate::Mutant;
use crate::results::canary::MutationRun;
use crate::results::mutant::{MutantRecord, Reach, Status};
use crate::results::{Attachment, Recorder};
use crate::testing::test_files::Flaws;

/// The response that a mutant's drill expects from the verifier.
const REJECTION: &str = "rejection";

/// A run that rules out a wrong explanation of the score. Its description below says which one.
#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    /// The verifier accepts the unchanged code.
    Checkout,
    /// It also does so in the worktrees in which mutants run.
    Worktree,
    /// It accepts an edit that only adds a comment.
    Placebo,
    /// After the mutants, it still accepts the clean tree, and rejects caught mutants again.
    Closing,
    /// It tests the worktree's code, and not another copy.
    Isolation,
}

/// How a control is shown in reports.
struct Description {
    id: &'static str,
    name: &'static str,
    /// What the verifier is run on.
    input: &'static str,
    reason: &'static str,
}

impl Control {
    /// The controls in every plan. Isolation is reported only when it fails,
    /// because any line that is seen to run already shows that it holds.
    pub const ALWAYS_PLANNED: [Self; 4] =
        [Self::Checkout, Self::Worktree, Self::Placebo, Self::Closing];

    fn description(self) -> Description {
        match self {
            Self::Checkout => Description {
                id: "control",
                name: "The verifier accepts the code as it is",
                input: "an unchanged copy of the checkout",
                reason: "A verifier that rejects everything would catch every mutant.",
            },
            Self::Worktree => Description {
                id: "worktree-control",
                name: "The verifier accepts a fresh worktree",
                input: "every worktree at once, after its setup",
                reason: "If a worktree lacks something, every mutant in it looks caught.",
            },
            Self::Placebo => Description {
                id: "placebo",
                name: "The verifier accepts an edit that changes nothing",
                input: "a comment added to every sampled file",
                reason: "A verifier that rejects any edit, as a checksum does, would score 100%.",
            },
            Self::Closing => Description {
                id: "closing-control",
                name: "The verifier gives the same answers at the end of the run",
                input: "the clean tree again, and on repeats of the catches",
                reason: "Rejections that come from flakiness or from leftover state are not catches.",
            },
            Self::Isolation => Description {
                id: "isolation",
                name: "The verifier runs the worktree's code",
                input: "tripwires at every mutation site of the survivors' files",
                reason: "Tests that load another copy of the code never see a mutant, however good they are.",
            },
        }
    }
}

impl Verifier {
    /// Starts a drill of this verifier, with only its id, name and failure mode set.
    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        Drill::new(&self.entry.name, id, FailureMode::VerifierTheater, name)
    }

    /// Returns the summary of a mutation run with only its settings filled in.
    pub fn empty_canary(&self) -> MutationRun {
        MutationRun {
            guardrail: self.entry.name.clone(),
            seed: self.seed,
            min_score: self.min_score,
            ..MutationRun::default()
        }
    }

    /// Returns the drill under which a control is reported. It runs nothing.
    pub fn control_drill(&self, control: Control) -> Drill {
        let description = control.description();
        let drill = self
            .drill(description.id, description.name)
            .stimulus(format!("`{}` on {}", self.tests.command, description.input))
            .reason(description.reason)
            .control()
            .at(self.entry.location("command"));
        // The other controls pass when nothing happens. This one passes when a mutated line is seen
        // to run.
        if control == Control::Isolation {
            drill.fires("a tripwire")
        } else {
            drill
        }
    }

    /// Returns the drill that expects the verifier to reject `mutant`. It runs nothing.
    pub fn mutant_drill(&self, mutant: &Mutant) -> Drill {
        let location = Location {
            file: mutant.source.path.clone(),
            line: mutant.line(),
        };
        let operator = mutant.operator().name();
        let id = format!("mutant[{}]", mutant.key());
        let name = format!("The verifier rejects the {operator} at {location}");
        let [before, after] = mutant.line_before_and_after();
        let reason = "This edit is a bug. A verifier that accepts it would accept the same bug from an agent.";
        self.drill(&id, name)
            .fires(REJECTION)
            .hazard(operator)
            .stimulus(format!("- {}\n+ {}", before.trim(), after.trim()))
            .reason(reason)
            .at(Some(location))
    }

    /// Records a result for each mutant, in the order of the code.
    ///
    /// Their outcomes are provisional: the report settles them once the score is known.
    pub fn record_mutants(&self, tested: &[TestedMutant], recorder: &mut Recorder) -> Result<()> {
        // Flaws in the tests only serve to explain survivors, so they are not looked for otherwise.
        let mut test_flaws = if tested.iter().any(TestedMutant::has_survived) {
            Some(Flaws::new(&self.tests.checkout)?)
        } else {
            None
        };

        let mut drills: Vec<(Drill, &TestedMutant)> = tested
            .iter()
            .map(|tested| (self.mutant_drill(tested.mutant()), tested))
            .collect();
        drills.sort_by_cached_key(|(drill, tested)| {
            (tested.path(), tested.mutant().line(), drill.id.to_string())
        });

        for (drill, tested) in drills {
            let mut observed = describe_verdict(tested);
            if tested.has_survived()
                && let Some(flaws) = &mut test_flaws
            {
                observed.detail = flaws.describe_for(tested.mutant());
            }
            let record = Attachment::Mutant(mutant_record(tested));
            recorder.record(&drill, observed, Some(record));
        }
        Ok(())
    }
}

/// Returns the facts about a mutant that its result stores.
fn mutant_record(tested: &TestedMutant) -> MutantRecord {
    let mutant = tested.mutant();
    let [before, after] = mutant.line_before_and_after();
    MutantRecord {
        file: mutant.source.path.clone(),
        line: mutant.line(),
        operator: mutant.operator().name().to_owned(),
        before,
        after,
        columns: Some(mutant.columns()),
        caught_by: tested.verdict.caught_by(),
        inherited: tested.is_inherited,
        status: tested.verdict.status,
        reach: if tested.has_survived() {
            tested.reach
        } else {
            None
        },
        cached: tested.cache_position.is_some(),
    }
}

/// Turns a mutant's verdict into the observation of its drill.
fn describe_verdict(tested: &TestedMutant) -> Observed {
    let verdict = &tested.verdict;
    let why = &verdict.why;
    match verdict.status {
        Status::Caught | Status::Timeout => match verdict.caught_by().and_then(|by| by.test) {
            Some(test) => Observed::fired(REJECTION, format!("{why}, in {test}")),
            None => Observed::fired(REJECTION, why),
        },
        Status::Survived => describe_survivor(tested),
        Status::Crashed => Observed::crashed(format!("not scored: {why}")),
        Status::Unviable | Status::NotBuilt => Observed::quiet(format!("not scored: {why}")),
    }
}

/// Says why a mutant survived, and what the user can do about it.
fn describe_survivor(survivor: &TestedMutant) -> Observed {
    let how_to_ignore = format!(
        "If no test can, say why above the line: `{} firedrill: ignore REASON`.",
        survivor.mutant().source.language.comment
    );
    let (cause, fix) = match survivor.reach {
        Some(Reach::RunButNotChecked) => (
            "the line was run but not checked",
            format!("Assert a result that this edit changes. {how_to_ignore}"),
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
            "firedrill could not tell whether the line is run",
            format!("Add a test that fails with this edit. {how_to_ignore}"),
        ),
    };
    let actual = match survivor.verdict.remark() {
        Some(remark) => format!("survived: {cause} ({remark})"),
        None => format!("survived: {cause}"),
    };
    Observed::quiet(actual).fix(fix)
}
