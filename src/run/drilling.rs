//! The steps of a run: drill each guardrail, record what limits the results, and make the report.
//!
//! To *drill* a guardrail is to give it inputs whose right answers are known. A *kind* is a sort of
//! guardrail, a *failure mode* is a kind of harm, and a *shard* is one machine's part of a run.

use anyhow::Result;

use super::entries::kind_of;
use super::{Selection, excerpts, flag_table, sandbox, unread};
use crate::config::Entry;
use crate::drill::{Drill, FailureMode, Jobs, Observed, ShardInfo};
use crate::host::sandbox::NoSandbox;
use crate::host::{nesting, scratch};
use crate::kinds::{Guardrail, Kind};
use crate::results::{Recorder, Report, RunInfo};
use crate::text::{hash, spelling};

impl Selection {
    /// Drills every selected guardrail, and returns the report with its secrets masked.
    ///
    /// With `allow_warnings`, warnings and skips alone give the report exit code 0.
    pub fn run(&self, jobs: Jobs, allow_warnings: bool) -> Result<Report> {
        let checkout = &self.context.checkout;
        // An earlier run that was killed may have left folders and processes behind.
        scratch::sweep(checkout.top());
        let mut recorder = Recorder::new(jobs);
        let provenance = self.provenance_at_start()?;

        for (entry, guardrail) in &self.guardrails {
            drill_guardrail(entry, guardrail.as_ref(), &mut recorder)?;
        }
        self.close_inventory(&mut recorder);
        self.record_caveats(&mut recorder)?;
        recorder.notes(self.notes_on_grants());
        self.record_unused_input(&mut recorder)?;

        let commit = checkout.repo.as_ref().and_then(|repo| repo.head.clone());
        let shard = self.context.flags.shard.map(|shard| ShardInfo {
            shard,
            run: self.digest_for_shards(commit.as_deref(), &recorder),
        });
        let provenance = self.complete_provenance(provenance, recorder.results())?;
        let baseline = match &self.baseline {
            Some(baseline) => Some(self.compare_with_baseline(baseline, &recorder)?),
            None => None,
        };
        let info = RunInfo {
            provenance: Some(provenance),
            timestamp: now_in_whole_milliseconds(),
            commit,
            shard,
            waivers: self.waivers().to_vec(),
            baseline,
            allow_warnings,
        };

        let mut report = Report::from_recorder(recorder, info);
        excerpts::add_offending_lines(&mut report.results, &checkout.root);
        excerpts::add_mutated_sources(&mut report, &checkout.root);
        report.masked()
    }

    /// Records the reasons why passing drills may not prove a failure mode: what was drilled is not
    /// the project's own guardrail, or a flag kept some drills out of the run.
    fn record_caveats(&self, recorder: &mut Recorder) -> Result<()> {
        for (entry, guardrail) in &self.guardrails {
            if let Some(built_in) = guardrail.built_in()
                && let Some(why) = built_in.caveat(&self.context.checkout)?
            {
                recorder.caveat(&entry.name, built_in.failure_mode, why);
            }
            for flag in flag_table::narrowing(entry, &self.context.flags) {
                let failure_mode = flag.affected_failure_mode(kind_of(entry)?);
                let why = format!("its drills were narrowed by {}", flag.name);
                recorder.caveat(&entry.name, failure_mode, why);
            }
        }

        for (entry, guardrail) in &self.left_out {
            let undrilled_modes = guardrail.failure_modes();
            for mode in FailureMode::ALL {
                if undrilled_modes.contains(mode) {
                    recorder.caveat(&entry.name, Some(*mode), "--only left it out".to_owned());
                }
            }
        }
        Ok(())
    }

    /// Reports what the user gave and the run could not use, so that none of it is ignored in
    /// silence: absent kinds, waivers for no drill, misnamed files and flags with no effect.
    fn record_unused_input(&self, recorder: &mut Recorder) -> Result<()> {
        for kind in &self.absent_kinds {
            let observed = Observed::unknown("--only names this kind, but the project has none");
            recorder.record(&drill_for_absent_kind(kind), observed, None);
        }
        self.record_stray_waivers(recorder)?;
        unread::record_warnings(&self.context, recorder)?;

        for flag in flag_table::given_for_some_kinds(&self.context.flags) {
            if flag.kinds.iter().any(|kind| self.has_kind(kind)) {
                continue;
            }
            let kinds = spelling::joined(flag.kinds, "or");
            let actual = format!(
                "{} had no effect, because the run has no {kinds} guardrail",
                flag.name
            );
            let observed = Observed::defect(&actual)
                .headline(actual)
                .fix("Leave the flag out, or add the guardrail that it is meant for.");
            recorder.record(&drill_for_unused_flag(flag.name), observed, None);
        }
        Ok(())
    }

    /// Returns a hash of all that the shards of one run have in common, so that shards of different
    /// runs cannot be merged.
    fn digest_for_shards(&self, commit: Option<&str>, recorder: &Recorder) -> String {
        let mut fields = vec![env!("CARGO_PKG_VERSION"), commit.unwrap_or_default()];
        fields.extend(self.guardrails.iter().map(|(entry, _)| entry.name.as_str()));
        fields.extend(self.waivers().iter().map(|waiver| waiver.drill.as_str()));
        fields.extend(recorder.fingerprints().iter().map(String::as_str));
        hash::hex(&fields)
    }
}

/// Runs one guardrail's drills, and records whether the sandbox got in its way.
fn drill_guardrail(
    entry: &Entry,
    guardrail: &dyn Guardrail,
    recorder: &mut Recorder,
) -> Result<()> {
    // If one of its commands starts firedrill, that run must know which guardrail not to drill.
    nesting::enter(&entry.name);
    recorder.watch_sandbox(entry.sandbox().cloned());
    match guardrail.run(recorder) {
        Ok(()) => {}
        // This becomes a result below. The run goes on, since other guardrails may need no sandbox.
        Err(error) if error.is::<NoSandbox>() => {}
        Err(error) => return Err(scratch::explain_full_disk(error)),
    }
    sandbox::record_interference(entry, guardrail, kind_of(entry)?, recorder);
    Ok(())
}

/// Returns the drill that is reported as skipped for a kind that is asked for and absent.
fn drill_for_absent_kind(kind: &Kind) -> Drill {
    let name = format!("There is a {} to drill", kind.name);
    Drill::new(kind.name, "", kind.failure_mode, name)
        .control()
        .fires("on a seeded fault")
        .fix(kind.hint)
}

/// Returns the drill that fails for a flag which no guardrail of the project reads.
fn drill_for_unused_flag(flag: &str) -> Drill {
    Drill::new(
        "config",
        &format!("flag[{flag}]"),
        FailureMode::RunItself,
        "The flag is used",
    )
    .control()
    .stimulus(flag)
    .expecting("a guardrail reads it")
}

/// Returns the current time with the precision of JavaScript's timestamps, which loop-drill writes.
fn now_in_whole_milliseconds() -> jiff::Timestamp {
    let milliseconds = jiff::Timestamp::now().as_millisecond();
    jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}
