//! Works through the survivors one at a time, asks the generators for tests, and collects the tests
//! that are kept.
//!
//! Each survivor is tried against the tests that were kept before it, because one of those may kill
//! it too.
//!
//! A survivor is a mutant (a small planted bug) that the project's test command, the verifier,
//! missed. A test kills it by failing on it. A generator is a model or a command that writes tests,
//! each reply is a candidate, and a tier says how strong a generator is.

use std::collections::BTreeMap;

use anyhow::Result;

use super::addition::Addition;
use super::brief::Brief;
use super::contest::{Candidate, Contest};
use super::generators::Generators;
use super::ladder::Ladder;
use super::pattern_store::PatternStore;
use super::placement::Placement;
use super::proof::{self, KeptTest, PatchReview, additions_of};
use super::prover::Prover;
use crate::drill::{DrillId, Jobs};
use crate::llm::judge::{Judge, Question};
use crate::llm::model::{CallErrorKind, Reply};
use crate::mutate::Mutant;
use crate::results::hardening::{Attempt, Contribution, Fate, Hardening, Outcome, Survivor, Tier};
use crate::results::mutant::Reach;
use crate::testing::command::TestCommand;

/// The state of one `harden` run, which carries over from each survivor to the next.
pub struct Campaign<'a> {
    tests: &'a TestCommand,
    generators: &'a Generators,
    /// The means to ask each generator, in the order of `generators.all`. Generators are asked just
    /// as judges are.
    clients: Vec<Judge<'a>>,
    prover: Prover<'a>,
    placement: Placement<'a>,
    pattern_store: PatternStore,
    /// One ladder for each starting tier, so that easy kills do not send hard code to a small
    /// model.
    ladders: BTreeMap<Tier, Ladder>,
    kept: Vec<KeptTest>,
}

/// What the generators have cost so far, all together.
#[derive(Default)]
struct Spending {
    calls: usize,
    tokens: u64,
}

/// How one round of asking the generators ended.
enum RoundOutcome {
    /// A candidate with these additions kills the mutant.
    Won(Vec<Addition>),
    /// Every candidate was turned down.
    Lost,
    /// No generator could be asked, as when the cap on calls is reached.
    NobodyAsked,
}

impl<'a> Campaign<'a> {
    /// Connects to the generators, and checks that the verifier accepts the unchanged code.
    pub fn open(tests: &'a TestCommand, generators: &'a Generators) -> Result<Self> {
        // The clients come first, so that a missing API key shows before a slow build.
        let clients = generators
            .all
            .iter()
            .map(|generator| Judge::open(&generator.source, &generators.terms))
            .collect::<Result<_>>()?;
        Ok(Self {
            tests,
            generators,
            clients,
            prover: Prover::open(tests)?,
            placement: Placement::new(&tests.checkout),
            pattern_store: PatternStore::open(&tests.checkout)?,
            ladders: BTreeMap::new(),
            kept: Vec::new(),
        })
    }

    /// Has a test written for the mutant if it still survives, and records its fate, candidates and
    /// cost in `survivor`.
    pub fn try_to_kill(
        &mut self,
        mutant: &Mutant,
        reach: Option<Reach>,
        survivor: &mut Survivor,
    ) -> Result<()> {
        let before = self.spending();
        survivor.fate = match self.fate_without_new_test(mutant)? {
            Some(fate) => fate,
            None => self.generate_test(mutant, reach, survivor)?,
        };
        let after = self.spending();
        survivor.calls = after.calls - before.calls;
        survivor.tokens = after.tokens - before.tokens;
        Ok(())
    }

    /// Adds up the calls and tokens that all generators have used so far.
    fn spending(&self) -> Spending {
        let mut total = Spending::default();
        for client in &self.clients {
            let usage = client.usage();
            total.calls += usage.calls;
            total.tokens += usage.input_tokens + usage.output_tokens;
        }
        total
    }

    /// Runs the mutant against today's tests and those kept so far, and returns its fate. Returns
    /// `None` if it survives them.
    fn fate_without_new_test(&mut self, mutant: &Mutant) -> Result<Option<Fate>> {
        let with_kept = self.prover.run_mutant(&additions_of(&self.kept), mutant)?;
        if with_kept.accepted() {
            return Ok(None);
        }
        if !with_kept.failed_a_test() {
            // Something other than a test rejects it now, such as the compiler.
            return Ok(Some(Fate::Stale));
        }
        let without_kept = self.prover.run_mutant(&[], mutant)?;
        if without_kept.failed_a_test() {
            return Ok(Some(Fate::AlreadyCaught));
        }
        Ok(Some(Fate::Killed))
    }

    /// Asks the generators for a test, round after round, until one is kept or the rounds run out.
    /// It adds that test to `self.kept` and each candidate to `survivor`, and updates the ladder
    /// and the store of edge-case patterns.
    fn generate_test(
        &mut self,
        mutant: &Mutant,
        reach: Option<Reach>,
        survivor: &mut Survivor,
    ) -> Result<Fate> {
        let location = self.placement.locate(mutant, &mut self.prover)?;
        let operator = mutant.operator().name();
        let patterns = self.pattern_store.patterns.best_for(operator);
        let verifier_command = self.tests.command.to_string();
        let brief = Brief::new(mutant, reach, location, patterns, &verifier_command);
        survivor.team = Some(brief.team.clone());

        let root = &self.tests.checkout.root;
        let mut contest = Contest::new(mutant, root, &brief.test_file, additions_of(&self.kept));
        let mut fate = Fate::NotTried;
        for round in 0..self.generators.rounds {
            match self.play_round(round, &brief, &mut contest, &mut survivor.candidates)? {
                RoundOutcome::NobodyAsked => break,
                RoundOutcome::Lost => {
                    self.ladder_for(&brief).record_failure();
                    fate = Fate::Survived;
                }
                RoundOutcome::Won(additions) => {
                    self.ladder_for(&brief).record_success();
                    self.pattern_store.learn(mutant, &additions);
                    self.kept.push(KeptTest {
                        survivor_id: survivor.id.clone(),
                        additions,
                    });
                    fate = Fate::Killed;
                    break;
                }
            }
        }

        if fate != Fate::NotTried {
            self.pattern_store.patterns.record(&brief.patterns, fate);
        }
        Ok(fate)
    }

    /// Returns the ladder, which tracks the tier to ask, for code as complex as the brief's.
    fn ladder_for(&mut self, brief: &Brief) -> &mut Ladder {
        let start = brief.team.tier;
        self.ladders
            .entry(start)
            .or_insert_with(|| Ladder::starting_at(start))
    }

    /// Asks the generators of the current tier once, has `contest` try their replies, and adds each
    /// to `attempts`.
    fn play_round(
        &mut self,
        round: usize,
        brief: &Brief,
        contest: &mut Contest,
        attempts: &mut Vec<Attempt>,
    ) -> Result<RoundOutcome> {
        let tier = self.ladder_for(brief).tier();
        let generator_indices = self.generators.indices_for(tier);
        let replies = self.ask(&generator_indices, brief, round, attempts)?;
        let candidates = contest.try_replies(&replies, &mut self.prover)?;

        let mut outcome = RoundOutcome::Lost;
        for (&index, Candidate { additions, result }) in generator_indices.iter().zip(candidates) {
            let files = additions.iter().map(|added| added.path.clone()).collect();
            if result.outcome == Outcome::Kept {
                outcome = RoundOutcome::Won(additions);
            }
            attempts.push(Attempt {
                generator: self.generators.all[index].name.clone(),
                tier,
                files,
                result,
            });
        }

        let nobody_was_asked = replies
            .iter()
            .all(|reply| reply.error_kind() == Some(CallErrorKind::NotAsked));
        if nobody_was_asked {
            return Ok(RoundOutcome::NobodyAsked);
        }
        Ok(outcome)
    }

    /// Asks the generators with these indices in parallel, and returns their replies in the same
    /// order.
    fn ask(
        &self,
        generator_indices: &[usize],
        brief: &Brief,
        round: usize,
        earlier_attempts: &[Attempt],
    ) -> Result<Vec<Reply>> {
        let generators = self.generators;
        let clients = &self.clients;
        let threads = generator_indices.len();
        let replies = Jobs::QUIET.run_parallel("", threads, generator_indices, |_, &index| {
            let feedback = feedback_for(&generators.all[index].name, earlier_attempts);
            let prompt = brief.prompt_text(&generators.prompt, feedback)?;
            // The round's number keeps the cache from giving the last round's reply to the same prompt.
            let question = Question {
                repeat: round,
                ..prompt.into()
            };
            clients[index].ask_all("", &[question], Jobs::QUIET)
        })?;
        Ok(replies.concat())
    }

    /// Checks all of the kept tests together, and returns the patch. A test that lets one of
    /// `must_be_caught` through is withdrawn. If none is, the edge-case patterns are saved for
    /// later runs.
    pub fn finish(
        mut self,
        mut survivors: Vec<Survivor>,
        must_be_caught: &[Mutant],
    ) -> Result<Hardening> {
        let mut earlier_runs = 0;
        if !must_be_caught.is_empty() {
            // A candidate that was turned down may live on in build output and must get no credit, so start afresh.
            earlier_runs = self.prover.run_count();
            self.prover = Prover::open(self.tests)?;
        }
        let review = proof::review_patch(&mut self.prover, &mut self.kept, must_be_caught)?;
        for survivor in &mut survivors {
            apply_review(&review, survivor);
        }
        // A pattern that was learned from a withdrawn test would be a false lesson.
        if review.withdrawn.is_empty() {
            self.pattern_store.save();
        }

        let mut notes = self.prover.notes();
        let patch = self.prover.patch(&additions_of(&self.kept))?;
        for file in &patch.left_out {
            notes.push(format!(
                "The tests for {file} are left out, because the patch would show a secret in that file."
            ));
            for survivor in &mut survivors {
                withdraw_tests_in(file, survivor);
            }
        }

        let mut contributions = Vec::new();
        for (generator, client) in self.generators.all.iter().zip(self.clients) {
            let (usage, client_notes) = client.close();
            notes.extend(client_notes);
            contributions.push(Contribution {
                name: generator.name.clone(),
                tier: generator.tier,
                kept: count_kept_tests(&generator.name, &survivors),
                usage,
            });
        }
        Ok(Hardening {
            survivors,
            generators: contributions,
            verifier_runs: earlier_runs + self.prover.run_count(),
            patch: patch.text,
            notes,
        })
    }
}

/// Returns why a generator's last candidate was turned down, or an empty string if it has offered
/// none.
///
/// Duplicates are passed over if possible. That a test was a repeat says less than why it failed
/// the first time.
fn feedback_for<'a>(generator: &str, attempts: &'a [Attempt]) -> &'a str {
    let newest_first: Vec<&Attempt> = attempts
        .iter()
        .rev()
        .filter(|attempt| attempt.generator == generator)
        .collect();
    newest_first
        .iter()
        .find(|attempt| attempt.result.outcome != Outcome::Duplicate)
        .or(newest_first.first())
        .map_or("", |&attempt| &attempt.result.why)
}

/// Updates a survivor whose test was withdrawn in the review, or whose mutant the final patch does
/// not catch.
fn apply_review(review: &PatchReview, survivor: &mut Survivor) {
    if let Some(reason) = review.withdrawn.get(&survivor.id) {
        for attempt in &mut survivor.candidates {
            if attempt.result.outcome == Outcome::Kept {
                attempt.result = reason.clone();
            }
        }
    }

    let id = DrillId::parse(&survivor.id);
    let is_uncaught = review
        .uncaught_keys
        .iter()
        .any(|key| id.mutant() == Some(key));
    if is_uncaught {
        survivor.fate = Fate::Survived;
    }
}

/// Takes back a survivor's kill if it may rest on a test in `file`, which the patch leaves out
/// because of a secret.
fn withdraw_tests_in(file: &str, survivor: &mut Survivor) {
    // A survivor without a test of its own was killed by another survivor's, which may be in this file.
    let mut is_kill_in_doubt = survivor.kept().is_none();
    for attempt in &mut survivor.candidates {
        // `file` is named from the top of the repository, and the attempt's files from the project's root.
        let is_in_file = attempt
            .files
            .iter()
            .any(|path| std::path::Path::new(file).ends_with(path));
        if attempt.result.outcome == Outcome::Kept && is_in_file {
            let why = format!("the patch would show a secret in {file}");
            attempt.result = Outcome::ShowsASecret.because(why);
            is_kill_in_doubt = true;
        }
    }
    if is_kill_in_doubt && survivor.fate == Fate::Killed {
        survivor.fate = Fate::Survived;
    }
}

fn count_kept_tests(generator: &str, survivors: &[Survivor]) -> usize {
    survivors
        .iter()
        .filter_map(Survivor::kept)
        .filter(|attempt| attempt.generator == generator)
        .count()
}
