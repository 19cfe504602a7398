//! Working through the survivors one at a time, each against the tests that were kept before it.

use std::collections::BTreeMap;

use anyhow::Result;

use super::brief::{Brief, Placement};
use super::generators::Generators;
use super::ladder::Ladder;
use super::pattern_store::PatternStore;
use super::proof::{Kept, tests_of};
use super::prover::{Prover, bug};
use super::round::Contest;
use crate::drill::{DrillId, Jobs};
use crate::host::secrets::patch::SafePatch;
use crate::llm::judge::{Judge, Question};
use crate::llm::model::{FaultKind, Reply};
use crate::mutate::Mutant;
use crate::results::hardening::{Attempt, Contribution, Fate, Hardening, Outcome, Survivor, Tier};
use crate::results::mutant::Reach;
use crate::testing::command::TestCommand;

pub struct Campaign<'a> {
    tests: &'a TestCommand,
    generators: &'a Generators,
    /// One for each generator.
    judges: Vec<Judge<'a>>,
    prover: Prover<'a>,
    placement: Placement<'a>,
    memory: PatternStore,
    /// One for each starting tier, so that easy kills do not send hard code to a small model.
    ladders: BTreeMap<Tier, Ladder>,
    kept: Vec<Kept>,
}

impl<'a> Campaign<'a> {
    pub fn open(tests: &'a TestCommand, generators: &'a Generators) -> Result<Self> {
        let judges = generators
            .all
            .iter()
            .map(|generator| Judge::open(&generator.source, &generators.terms));
        Ok(Self {
            // First, so that a missing key shows before a slow build.
            judges: judges.collect::<Result<_>>()?,
            prover: Prover::open(tests)?,
            placement: Placement::new(&tests.checkout),
            memory: PatternStore::open(&tests.checkout)?,
            ladders: BTreeMap::new(),
            kept: Vec::new(),
            tests,
            generators,
        })
    }

    /// Calls and tokens so far.
    fn spent(&self) -> (usize, u64) {
        let usages = self.judges.iter().map(Judge::spent);
        usages.fold((0, 0), |(calls, tokens), it| {
            (
                calls + it.calls,
                tokens + it.input_tokens + it.output_tokens,
            )
        })
    }

    pub fn take_on(
        &mut self,
        mutant: &Mutant,
        reach: Option<Reach>,
        survivor: &mut Survivor,
    ) -> Result<()> {
        let (calls, tokens) = self.spent();
        let run = self.prover.run(&tests_of(&self.kept), bug(mutant))?;
        survivor.fate = if run.accepted() {
            self.attack(mutant, reach, survivor)?
        } else if !run.caught() {
            Fate::Stale
        } else if self.prover.run(&[], bug(mutant))?.caught() {
            Fate::AlreadyCaught
        } else {
            Fate::Killed
        };
        (survivor.calls, survivor.tokens) = (self.spent().0 - calls, self.spent().1 - tokens);
        Ok(())
    }

    fn attack(
        &mut self,
        mutant: &Mutant,
        reach: Option<Reach>,
        survivor: &mut Survivor,
    ) -> Result<Fate> {
        let place = self.placement.place(mutant, &mut self.prover)?;
        let patterns = self.memory.patterns.best(mutant.operator().name());
        let brief = Brief::new(
            mutant,
            reach,
            place,
            patterns,
            &self.tests.command.to_string(),
        );
        let mut contest = Contest::new(
            mutant,
            &self.tests.checkout.root,
            &brief.test_file,
            tests_of(&self.kept),
        );
        let (start, mut fate) = (brief.team.tier, Fate::NotTried);
        survivor.team = Some(brief.team.clone());
        for round in 0..self.generators.rounds {
            let tier = self.ladders.get(&start).map_or(start, |ladder| ladder.tier);
            let asked = self.generators.serving(tier);
            let replies = self.ask(&asked, &brief, round, &survivor.candidates)?;
            let mut winner = None;
            for (at, entrant) in asked.iter().zip(contest.round(&replies, &mut self.prover)?) {
                let files = entrant
                    .additions
                    .iter()
                    .map(|addition| addition.path.clone())
                    .collect();
                winner = winner
                    .or((entrant.ruling.outcome == Outcome::Kept).then_some(entrant.additions));
                let generator = self.generators.all[*at].name.clone();
                survivor.candidates.push(Attempt {
                    generator,
                    tier,
                    files,
                    ruling: entrant.ruling,
                });
            }
            if replies
                .iter()
                .all(|reply| reply.kind() == Some(FaultKind::NotAsked))
            {
                break;
            }
            self.ladders
                .entry(start)
                .or_insert(Ladder::at(start))
                .record(winner.is_some());
            fate = Fate::Survived;
            if let Some(additions) = winner {
                self.memory.learn(mutant, &additions);
                self.kept.push(Kept {
                    survivor: survivor.id.clone(),
                    additions,
                });
                fate = Fate::Killed;
                break;
            }
        }
        if fate != Fate::NotTried {
            self.memory
                .patterns
                .record(&brief.patterns, fate == Fate::Killed);
        }
        Ok(fate)
    }

    /// Asks the generators at these places, all at once.
    fn ask(
        &self,
        asked: &[usize],
        brief: &Brief,
        round: usize,
        earlier: &[Attempt],
    ) -> Result<Vec<Reply>> {
        let (generators, judges) = (self.generators, &self.judges);
        let replies = Jobs::QUIET.each("", asked.len(), asked, |_, at| {
            // That a test was a repeat says less than why it failed the first time.
            let own = earlier
                .iter()
                .filter(|attempt| attempt.generator == generators.all[*at].name);
            let own = own.max_by_key(|attempt| attempt.ruling.outcome != Outcome::Duplicate);
            let text = brief.text(
                &generators.prompt,
                own.map_or("", |attempt| &attempt.ruling.why),
            )?;
            judges[*at].ask_all(
                "",
                &[Question {
                    repeat: round,
                    ..text.into()
                }],
                Jobs::QUIET,
            )
        })?;
        Ok(replies.concat())
    }

    /// Tries the whole patch against `mutants`, which it should all catch, and writes it.
    pub fn conclude(
        mut self,
        mut survivors: Vec<Survivor>,
        mutants: &[Mutant],
    ) -> Result<Hardening> {
        let mut runs = 0;
        if !mutants.is_empty() {
            // A candidate that was turned down may live on in build output, and must get no credit.
            runs = std::mem::replace(&mut self.prover, Prover::open(self.tests)?).runs;
        }
        let review = self.prover.review(&mut self.kept, mutants)?;
        for survivor in &mut survivors {
            if let Some((_, ruling)) = review.withdrawn.iter().find(|(id, _)| *id == survivor.id) {
                let kept = survivor
                    .candidates
                    .iter_mut()
                    .filter(|attempt| attempt.ruling.outcome == Outcome::Kept);
                kept.for_each(|attempt| attempt.ruling = ruling.clone());
            }
            if review
                .uncaught
                .iter()
                .any(|key| DrillId::parse(&survivor.id).mutant() == Some(key))
            {
                survivor.fate = Fate::Survived;
            }
        }
        // A lesson drawn from a test that was taken out again would be a false one.
        if review.withdrawn.is_empty() {
            self.memory.save();
        }
        let mut notes = self.prover.notes();
        let SafePatch {
            text: patch,
            left_out,
        } = self.prover.patch(&tests_of(&self.kept))?;
        for file in &left_out {
            notes.push(format!(
                "The tests for {file} are left out, because the patch would show a secret in that file."
            ));
            withdraw_tests_in(file, &mut survivors);
        }
        let mut contributions = Vec::new();
        for (generator, judge) in self.generators.all.iter().zip(self.judges) {
            let (usage, said) = judge.close();
            notes.extend(said);
            let kept = survivors
                .iter()
                .filter_map(Survivor::kept)
                .filter(|it| it.generator == generator.name)
                .count();
            contributions.push(Contribution {
                name: generator.name.clone(),
                tier: generator.tier,
                kept,
                usage,
            });
        }
        Ok(Hardening {
            survivors,
            generators: contributions,
            verifier_runs: runs + self.prover.runs,
            patch,
            notes,
        })
    }
}

/// Takes the credit from the tests in a file that the patch leaves out.
fn withdraw_tests_in(file: &str, survivors: &mut [Survivor]) {
    for survivor in survivors {
        // Without a test of its own, it was killed by another survivor's, which may be among these.
        let mut is_in_doubt = survivor.kept().is_none();
        for attempt in &mut survivor.candidates {
            if attempt.ruling.outcome == Outcome::Kept
                && attempt.files.iter().any(|path| file.ends_with(path))
            {
                attempt.ruling = Outcome::ShowsASecret
                    .because(format!("the patch would show a secret in {file}"));
                is_in_doubt = true;
            }
        }
        if is_in_doubt && survivor.fate == Fate::Killed {
            survivor.fate = Fate::Survived;
        }
    }
}
