//! Checks that a rejected mutant (a small planted bug) was rejected for its behaviour, and not for
//! its text.
//!
//! A verifier, the project's test command, may hide a linter, a formatter or a threshold on
//! coverage, each of which rejects mutants that no test catches. So it is tried on edits that keep
//! the behaviour: an *equivalent edit* of the mutant's line, a spoilt layout, unused code. An
//! equivalent edit has a mutant's shape but changes no behaviour, such as `b > a` for `a < b`.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use parking_lot::Mutex;

use super::tested_mutant::TestedMutant;
use crate::mutate::equivalent_edits::{self, Change};
use crate::mutate::{Mutant, Source, combine, layout, probes};
use crate::results::mutant::Status;
use crate::testing::command::Run;
use crate::testing::verdict::{Discounted, Doubt, Verdict};
use crate::testing::workers::{Edit, Workers, real_edit};

/// What the experiments have shown about one verifier so far.
#[derive(Default)]
pub struct RejectionCheck {
    /// The keys of the mutants whose equivalent edits were accepted.
    cleared: HashSet<String>,
    /// For each compiled language, whether this verifier's build failures look like failing tests.
    builds_silently: HashMap<&'static str, bool>,
    /// By the file's path.
    thresholds: Mutex<HashMap<String, Threshold>>,
}

/// Whether the verifier has a threshold on coverage, so that it rejects code in a file for never
/// being run.
#[derive(Clone)]
enum Threshold {
    Absent,
    /// Holds the lines, reduced to their letters, that the verifier prints only when coverage is
    /// too low.
    Present(HashSet<String>),
    Unknown,
}

impl RejectionCheck {
    /// Before the mutants run, finds the tests that judge source text, and tries many equivalent
    /// edits at once.
    ///
    /// One run does both, if the verifier accepts it. The mutants whose edits were accepted are
    /// remembered as cleared, and what a rejection shows goes into `workers.calibration`.
    pub fn probe(&mut self, workers: &mut Workers, mutants: &[&Mutant]) -> Result<()> {
        if mutants.is_empty() {
            return Ok(());
        }
        for mutant in mutants {
            self.probe_build_failure(workers, mutant)?;
        }

        // Where the runner reports its tests, most catches will name one, so a single round is
        // enough. There, an equivalent edit that did not compile would only cost builds.
        let reports_tests = workers.calibration.tests > 0;
        let mut candidates = mutants.to_vec();
        candidates.retain(|mutant| !reports_tests || mutant.source.language.runs_top_level);
        let mut rounds = equivalent_edits::rounds(&candidates);
        if reports_tests {
            rounds.truncate(1);
        }

        let paths: Vec<&str> = combine::by_file(mutants).into_keys().collect();
        let first_round = match rounds.first() {
            Some(round) => combine::changed_together(round),
            None => Vec::new(),
        };
        let combined = run_probe(workers, &respaced(mutants, &first_round))?;
        let accepted_combined = combined.accepted();
        if !accepted_combined {
            let layout_only = if first_round.is_empty() {
                combined
            } else {
                run_probe(workers, &respaced(mutants, &[]))?
            };
            if is_refusal(&layout_only) {
                workers.calibration.learn_layout(&layout_only, &paths);
            }
        }

        for (index, round) in rounds.iter().enumerate() {
            let is_already_accepted = index == 0 && accepted_combined;
            if !is_already_accepted {
                let run = run_probe(workers, &combine::changed_together(round))?;
                if !run.accepted() {
                    workers.calibration.learn_equivalent_edits(&run, &paths);
                    continue;
                }
            }
            self.cleared
                .extend(round.iter().map(|(mutant, _)| mutant.key().to_owned()));
        }
        Ok(())
    }

    /// Breaks the build on purpose, once per language, to see whether its output can be told from a
    /// failing test's. The answer is kept in `builds_silently`.
    fn probe_build_failure(&mut self, workers: &Workers, mutant: &Mutant) -> Result<()> {
        let source = &mutant.source;
        let is_needed = source.language.is_compiled
            && workers.tests.build.is_none()
            && !mutant.is_conditional()
            && !self.builds_silently.contains_key(source.language.name);
        if !is_needed {
            return Ok(());
        }
        let broken = (source.path.clone(), probes::unbuildable(source));
        let run = workers.attempt(0, &[broken], workers.patient_limits())?;
        // An acceptance shows only that this one file is not built.
        if !run.accepted() {
            let is_silent = workers.calibration.build_failure(&run).is_none();
            self.builds_silently.insert(source.language.name, is_silent);
        }
        Ok(())
    }

    /// Returns the final verdict on a rejection that no test of behaviour is known to have made.
    ///
    /// Each other explanation is tried in turn, and the catch stands if none of them holds.
    pub fn settle(
        &self,
        workers: &Workers,
        job: usize,
        mutant: &Mutant,
        mut caught: Verdict,
    ) -> Result<Verdict> {
        let doubt = caught.doubt.take().unwrap_or_default();
        if self.rejects_equivalent_edit(workers, job, mutant, &caught)? {
            return Ok(Verdict {
                discounted: Some(Discounted::EquivalentEditRejected),
                ..no_catch(
                    doubt,
                    "an equivalent edit of the same line was rejected too",
                )
            });
        }
        if caught.killing_test.is_some() {
            return Ok(caught);
        }

        match self.threshold_for_mutant(workers, job, mutant)? {
            Threshold::Present(_) if doubt.has_passed_every_test => {
                return Ok(no_catch(doubt, "a threshold on coverage rejected it"));
            }
            Threshold::Present(_) if workers.calibration.tests == 0 => {
                return Ok(unclear(
                    "no test was named, and a threshold on coverage may have rejected it",
                ));
            }
            Threshold::Unknown if doubt.has_passed_every_test => {
                return Ok(unclear(
                    "every test that was reported passed, and something else rejected it",
                ));
            }
            _ => {}
        }

        let builds_silently = self.builds_silently.get(mutant.source.language.name) == Some(&true);
        if builds_silently && !workers.runs_when_mutated(job, mutant)? {
            return Ok(Verdict::new(
                Status::Unviable,
                "rejected before its line was run",
            ));
        }
        // A linter may have rejected the mutant only for the code that it leaves unused.
        if let Some(same_bug) = mutant.bug_keeping_all_code()
            && run_change(workers, job, mutant, same_bug)?.accepted()
        {
            return Ok(no_catch(
                doubt,
                "the same bug was accepted when it left no code unused",
            ));
        }
        Ok(caught)
    }

    /// Whether the verifier rejects an equivalent edit of the mutant's line too, in the same test
    /// if one was named.
    fn rejects_equivalent_edit(
        &self,
        workers: &Workers,
        job: usize,
        mutant: &Mutant,
        caught: &Verdict,
    ) -> Result<bool> {
        if self.cleared.contains(mutant.key()) {
            return Ok(false);
        }
        let run = run_change(workers, job, mutant, mutant.equivalent_edit())?;
        if run.accepted() {
            return Ok(false);
        }
        let Some(killing_test) = &caught.killing_test else {
            return Ok(true);
        };
        let failed = workers.calibration.failures(&run, &[&mutant.source.path]);
        Ok(failed.iter().any(|test| test.key() == killing_test.key()))
    }

    /// Returns whether a threshold on coverage may be what rejected this mutant.
    fn threshold_for_mutant(
        &self,
        workers: &Workers,
        job: usize,
        mutant: &Mutant,
    ) -> Result<Threshold> {
        let threshold = self.threshold_for_file(workers, job, &mutant.source)?;
        if let Threshold::Present(complaints) = &threshold
            && !complaints.is_empty()
        {
            // If the mutant's run has none of the threshold's words, some other check rejected it.
            let run = workers.attempt(job, &[real_edit(mutant)], workers.patient_limits())?;
            if complaints.is_disjoint(&output_wording(&run)) {
                return Ok(Threshold::Absent);
            }
        }
        Ok(threshold)
    }

    /// Like [`probe_threshold`], but each file's answer is remembered.
    fn threshold_for_file(
        &self,
        workers: &Workers,
        job: usize,
        source: &Source,
    ) -> Result<Threshold> {
        if let Some(known) = self.thresholds.lock().get(&source.path) {
            return Ok(known.clone());
        }
        let threshold = probe_threshold(workers, job, source)?;
        self.thresholds
            .lock()
            .insert(source.path.clone(), threshold.clone());
        Ok(threshold)
    }

    /// Returns a note for the report if the verifier's build failures look like failing tests.
    pub fn note(&self) -> Option<String> {
        if !self.builds_silently.values().any(|is_silent| *is_silent) {
            return None;
        }
        let note = "This verifier's build failures cannot be told from failing tests, so a catch counted only if a second run reached the mutated line. \
             Name the build step with --build to save those runs, or pass --build true if the verifier judges code without running it.";
        Some(note.to_owned())
    }
}

/// Returns the verdict for a rejection that was no catch. If every test passed, the mutant has
/// survived them, whatever rejected it afterwards. Otherwise it is not scored.
pub fn no_catch(doubt: Doubt, why: &str) -> Verdict {
    if doubt.has_passed_every_test {
        Verdict::new(
            Status::Survived,
            format!("every test of behaviour passed; {why}"),
        )
    } else {
        Verdict::new(Status::Unviable, why)
    }
}

/// Returns the verdict for a mutant that is not scored, though the tests may have missed it.
fn unclear(why: &str) -> Verdict {
    Verdict {
        may_hide_a_gap: true,
        ..Verdict::new(Status::Unviable, why)
    }
}

/// Runs the verifier once, in the first worktree, on edits that keep the behaviour.
fn run_probe(workers: &Workers, edits: &[Edit]) -> Result<Run> {
    workers.once("equivalent edits", || {
        workers.attempt(0, edits, workers.patient_limits())
    })
}

/// Runs the verifier with `change` made to the mutant's file, in place of the mutant's own edit.
fn run_change(workers: &Workers, job: usize, mutant: &Mutant, change: Change) -> Result<Run> {
    let edits = combine::changed_together(&[(mutant, change)]);
    workers.attempt(job, &edits, workers.patient_limits())
}

/// Finds out whether a file is under a threshold on coverage, by running the verifier with a long
/// function added to it. A threshold rejects that function if nothing calls it, and accepts it
/// otherwise.
fn probe_threshold(workers: &Workers, job: usize, source: &Source) -> Result<Threshold> {
    let limits = workers.patient_limits();
    let Some(never_called) = probes::with_filler(source, false) else {
        return Ok(Threshold::Unknown);
    };
    let uncovered = workers.attempt(job, &[(source.path.clone(), never_called)], limits)?;
    if uncovered.accepted() {
        return Ok(Threshold::Absent);
    }

    let Some(called) = probes::with_filler(source, true) else {
        return Ok(Threshold::Unknown);
    };
    let covered = workers.attempt(job, &[(source.path.clone(), called)], limits)?;
    if !covered.accepted() {
        return Ok(Threshold::Unknown);
    }
    Ok(Threshold::Present(
        &output_wording(&uncovered) - &output_wording(&covered),
    ))
}

/// Returns the lines of a run's output with only their letters, so that counts and times do not
/// make them differ.
fn output_wording(run: &Run) -> HashSet<String> {
    run.finished
        .output()
        .lines()
        .map(|line| line.replace(|c: char| !c.is_alphabetic(), ""))
        .collect()
}

/// Returns the mutants' files with `edits` applied, and with the layout spoilt on the mutants'
/// lines and on new lines.
fn respaced(mutants: &[&Mutant], edits: &[Edit]) -> Vec<Edit> {
    let mut files = Vec::new();
    for (path, mutants) in combine::by_file(mutants) {
        let source = &mutants[0].source;
        let mut untouched_lines: HashSet<&[u8]> = source
            .bytes
            .split(|byte| *byte == b'\n')
            .map(<[u8]>::trim_ascii)
            .collect();
        for mutant in &mutants {
            let [original_line, _] = mutant.line_before_and_after();
            untouched_lines.remove(original_line.trim().as_bytes());
        }
        let content = edits
            .iter()
            .find(|(edited_path, _)| edited_path == path)
            .map_or(&source.bytes, |(_, content)| content);
        let spoilt = layout::respaced(source.language, content, |line| {
            !untouched_lines.contains(line.trim_ascii())
        });
        files.push((path.to_owned(), spoilt));
    }
    files
}

/// Whether the verifier finished and said no. A run that was stopped shows nothing.
fn is_refusal(run: &Run) -> bool {
    run.finished.ending.exit_code().is_ok_and(|code| code != 0)
}

/// Whether the verdict is a catch that neither a failing test nor a type error in the tests
/// accounts for.
fn is_unexplained_catch(verdict: &Verdict) -> bool {
    verdict.status == Status::Caught && verdict.killing_test.is_none() && !verdict.is_by_types
}

/// Returns why the catches are no proof, if no failing test is named for any of them and none of
/// their lines is seen to run. This may run the verifier.
///
/// Equivalent edits cannot show this: a type checker, or a comparison of two builds, accepts them
/// as tests do.
pub fn caveat_if_never_run(workers: &Workers, tested: &[TestedMutant]) -> Result<Option<String>> {
    let unexplained: Vec<&Mutant> = tested
        .iter()
        .filter(|tested| is_unexplained_catch(&tested.verdict))
        .map(TestedMutant::mutant)
        .collect();
    if unexplained.is_empty()
        || workers.tests.build.is_some()
        || tested
            .iter()
            .any(|tested| tested.verdict.killing_test.is_some())
    {
        return Ok(None);
    }
    let marked = workers.mark(&unexplained, |edits| {
        workers.attempt(0, edits, workers.patient_limits())
    })?;
    if marked.is_none_or(|marked| marked.reached_any()) {
        return Ok(None);
    }
    let caveat = "it rejected mutants, but was not seen to run their lines; if it judges code by reading it, pass `--build true`";
    Ok(Some(caveat.to_owned()))
}

/// How the equivalent edits of one mutation operator, or sort of planted bug, fared.
#[derive(Default)]
struct Tally {
    rejected: usize,
    accepted: usize,
}

/// Finds the operators of which at least half of the equivalent edits were rejected, and takes
/// their unexplained catches out of the score. Returns the names of those operators.
pub fn void_operators(tested: &mut [TestedMutant]) -> Vec<&'static str> {
    let mut tallies: BTreeMap<&str, Tally> = BTreeMap::new();
    for tested in tested.iter() {
        let tally = tallies
            .entry(tested.mutant().operator().name())
            .or_default();
        if tested.verdict.discounted == Some(Discounted::EquivalentEditRejected) {
            tally.rejected += 1;
        }
        // Such a catch stands only if its equivalent edit was accepted.
        if is_unexplained_catch(&tested.verdict) {
            tally.accepted += 1;
        }
    }
    tallies.retain(|_, tally| tally.rejected > 0 && tally.rejected >= tally.accepted);

    for tested in tested {
        if is_unexplained_catch(&tested.verdict)
            && tallies.contains_key(tested.mutant().operator().name())
        {
            tested.verdict = Verdict::new(
                Status::Unviable,
                "most equivalent edits of this operator were rejected too",
            );
        }
    }
    tallies.into_keys().collect()
}
