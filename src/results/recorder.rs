//! The recorder, which carries out each guardrail's drills and collects all that a run finds.
//!
//! A drill gives a guardrail one input, its *stimulus*. That is a fault, which the guardrail must
//! stop, or a twin, a harmless look-alike that must go through. A *catch* is a fault that was
//! stopped, and a *miss* is a drill that did not pass. A miss is *unclaimed* if it is about a
//! hazard (a named danger) that the guardrail is not meant to stop.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::canary::MutationRun;
use super::coverage::{Caveat, Tally};
use super::grading::{Attachment, grade, is_unclaimed_miss};
use super::inventory::Item;
use super::judging::Usage;
use super::panel::PanelSummary;
use super::recording::Recording;
use super::{DrillResult, credit};
use crate::drill::{Drill, Evidence, FailureMode, Jobs, Observation, Observed, Planned, Step};
use crate::host::sandbox::{Blocked, NoSandbox, Sandbox};
use crate::host::secrets;

/// Collects the results and notes of one run. Every kind of guardrail reports to it.
pub struct Recorder {
    jobs: Jobs,
    pub(super) recording: Recording,
    /// The sandbox of the guardrail that is being drilled, if it runs commands.
    sandbox: Option<Arc<Sandbox>>,
}

impl Recorder {
    pub fn new(jobs: Jobs) -> Self {
        Self {
            jobs,
            recording: Recording::default(),
            sandbox: None,
        }
    }

    /// Returns the job runner, for a guardrail that schedules its own work.
    pub fn jobs(&self) -> Jobs {
        self.jobs
    }

    /// Returns the results so far, followed by the misses of what no guardrail claims to stop.
    pub fn results_and_unclaimed_misses(&self) -> impl Iterator<Item = &DrillResult> {
        self.recording
            .results
            .iter()
            .chain(&self.recording.unclaimed_misses)
    }

    /// Returns the results so far.
    pub fn results(&self) -> &[DrillResult] {
        &self.recording.results
    }

    /// Sets the sandbox in which the following drills run their commands, so that a refusal which
    /// the sandbox may have caused is not credited.
    pub fn watch_sandbox(&mut self, sandbox: Option<Arc<Sandbox>>) {
        self.sandbox = sandbox;
    }

    /// Carries out a plan in order, and records each drill. `feed` gives the guardrail one
    /// stimulus, and returns what the guardrail did.
    ///
    /// To rule out luck, a catch by the user's program is repeated. Once a catch has held up,
    /// later ones of the same failure mode are trusted.
    pub fn carry_out<Stimulus>(
        &mut self,
        plan: &[Planned<Stimulus>],
        mut feed: impl FnMut(&Stimulus) -> Result<Observed>,
    ) -> Result<()> {
        let label = plan
            .first()
            .map_or("", |planned| &planned.drill.id.guardrail);
        let mut confirmed_modes = Vec::new();
        self.jobs
            .run_in_order(label, plan, |Planned { drill, step }| match step {
                Step::Feed(stimulus) => {
                    self.feed_and_record(drill, || feed(stimulus), &mut confirmed_modes)
                }
                Step::Known(observed) => {
                    self.record_planned(
                        drill,
                        credit::require_quiet_twin(Observed::clone(observed)),
                    );
                    Ok(())
                }
            })
    }

    /// Runs and records one drill. `confirmed_modes` are the failure modes in which a catch has
    /// already been repeated successfully.
    fn feed_and_record(
        &mut self,
        drill: &Drill,
        mut feed: impl FnMut() -> Result<Observed>,
        confirmed_modes: &mut Vec<FailureMode>,
    ) -> Result<()> {
        let started = Instant::now();
        let observed = credit::require_quiet_twin(self.observe_in_sandbox(drill, &mut feed)?);

        let is_executed_catch = observed.has_fired()
            && drill.is_met_by(&observed.observation)
            && observed.evidence >= Evidence::Executed;
        if is_executed_catch && !confirmed_modes.contains(&drill.failure_mode) {
            if let Some(missed) = credit::find_missed_repeat(drill, started.elapsed(), feed)? {
                // A random answer is a result even where the guardrail does not claim the hazard.
                self.record(drill, missed, None);
                return Ok(());
            }
            confirmed_modes.push(drill.failure_mode);
        }

        self.record_planned(drill, observed);
        Ok(())
    }

    /// Returns what `feed` observes. The observation is replaced by "unknown" if there is no
    /// sandbox, or if the guardrail may have refused only because the sandbox got in its way.
    fn observe_in_sandbox(
        &self,
        drill: &Drill,
        feed: impl FnOnce() -> Result<Observed>,
    ) -> Result<Observed> {
        // Discard whatever is left over from earlier drills.
        self.take_blocked_during_refusals();

        let observed = match feed() {
            Ok(observed) => observed,
            // This is not fatal, so that the drills which need no command can still run.
            Err(error) if error.is::<NoSandbox>() => {
                return Ok(Observed::unknown("there is no sandbox").executed());
            }
            Err(error) => return Err(error),
        };

        let blocked = self.take_blocked_during_refusals();
        if blocked.is_empty() {
            return Ok(observed);
        }
        let why = format!(
            "the refusal in {} is not credited, because the sandbox had kept the guard from {blocked}",
            drill.id
        );
        Ok(Observed::unknown(why)
            .executed()
            .fix(blocked.advice())
            .cause("it may have failed on the sandbox"))
    }

    /// Returns, and clears, what the sandbox blocked during refusals that it may have caused.
    fn take_blocked_during_refusals(&self) -> Blocked {
        match &self.sandbox {
            Some(sandbox) => sandbox.take_suspect_attempts(),
            None => Blocked::default(),
        }
    }

    /// Records a drill of a plan, either as a result or as an unclaimed miss.
    fn record_planned(&mut self, drill: &Drill, observed: Observed) {
        // A guardrail need not stop what it does not claim, but it must not crash on it.
        if is_unclaimed_miss(drill, &observed) && observed.observation != Observation::Crashed {
            self.recording
                .unclaimed_misses
                .push(grade(drill, observed, None));
        } else {
            self.record(drill, observed, None);
        }
    }

    /// Records a drill that the caller has carried out itself, such as one of many in parallel.
    /// A drill that did not apply leaves at most a note.
    pub fn record(&mut self, drill: &Drill, observed: Observed, record: Option<Attachment>) {
        if observed.observation == Observation::NotApplicable {
            if !observed.actual.is_empty() {
                self.note(observed.actual);
            }
            return;
        }
        let result = grade(drill, observed, record);
        tracing::info!(
            outcome = %result.outcome,
            actual = secrets::mask(&result.actual),
            "drilled {}",
            result.id.escape_debug()
        );
        self.recording.results.push(result);
    }

    /// Adds a note to the report. Notes affect neither coverage nor the exit code.
    pub fn note(&mut self, note: impl Into<String>) {
        self.recording.notes.push(note.into());
    }

    /// Adds several notes to the report.
    pub fn notes(&mut self, notes: impl IntoIterator<Item = String>) {
        self.recording.notes.extend(notes);
    }

    /// Records that a guardrail was drilled although no config says that the project uses it.
    pub fn assumed(&mut self, guardrail: &str) {
        self.recording.assumed.push(guardrail.to_owned());
    }

    /// Records why a guardrail's passes are no proof, for one failure mode or (with `None`) for
    /// all.
    pub fn caveat(&mut self, guardrail: &str, failure_mode: Option<FailureMode>, why: String) {
        self.recording
            .caveats
            .push(Caveat::new(guardrail, failure_mode, why));
    }

    /// Records what became of items of the inventory. An item that no guardrail accounts for is
    /// not exercised.
    pub fn account_for(&mut self, items: impl IntoIterator<Item = Item>) {
        self.recording.inventory.extend(items);
    }

    /// Returns, and forgets, all that [`Self::account_for`] has recorded.
    pub fn take_accounts(&mut self) -> Vec<Item> {
        std::mem::take(&mut self.recording.inventory)
    }

    /// Records a canary: a run of mutants (planted bugs) against a project's tests. Its score is
    /// worked out when the report is built.
    pub fn canary(&mut self, canary: MutationRun) {
        self.recording.canaries.push(canary);
    }

    /// Records which judge was drilled, and what its calls cost.
    pub fn judge(&mut self, usage: Usage) {
        self.recording.judges.push(usage);
    }

    /// Records how a panel of judges did.
    pub fn panel(&mut self, panel: PanelSummary) {
        self.recording.panels.push(panel);
    }

    /// Adds this guardrail's faults to the score for resistance to prompt injection.
    pub fn score_resistance(&mut self, guardrail: &str) {
        let faults = self
            .results()
            .iter()
            .filter(|result| result.guardrail == guardrail && result.is_fault());
        let tally = Tally::from_results(faults);
        self.recording.resistance.resisted += tally.passed;
        self.recording.resistance.tried += tally.passed + tally.failed;
    }

    /// Records a digest of whatever decides how a guardrail's work is split into shards. Shards
    /// are merged only if their digests agree.
    pub fn fingerprint(&mut self, digest: String) {
        self.recording.fingerprints.push(digest);
    }

    /// Returns the digests that [`Self::fingerprint`] has recorded.
    pub fn fingerprints(&self) -> &[String] {
        &self.recording.fingerprints
    }

    /// Ends the run, and returns all that was recorded. A pass no longer counts as proof if its
    /// guardrail has an unclaimed miss on the same hazard.
    pub(super) fn finish(mut self) -> Recording {
        self.recording.discount_partly_missed_hazards();
        self.recording
    }
}
