//! `firedrill baseline`: runs the drills, and records what each guardrail stops today.
//!
//! A drill tries one input on a guardrail, and a fault is an input that it must stop. Later runs
//! fail if a recorded fault gets through, and accept the gaps that were already there.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use anyhow::{Result, ensure};

use super::printing::print;
use super::target::Target;
use crate::config::{Context, Flags, saved};
use crate::drill::Jobs;
use crate::host::{files, secrets};
use crate::output::{Screen, json};
use crate::results::baseline::{BASELINE_FILE, Baseline, Stop};
use crate::results::finding::findings;
use crate::results::{Exit, Outcome, Report};
use crate::run::Selection;
use crate::text::spelling::{count, some_of};

/// How many of the faults that the new baseline has dropped are named in the summary.
const MAX_DROPPED_SHOWN: usize = 6;
/// How many of the failures that the new baseline accepts are named in the summary.
const MAX_FAILURES_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct RecordBaseline {
    #[command(flatten)]
    target: Target,
}

impl RecordBaseline {
    /// Records the baseline and prints a summary. Gaps that the drills find do not fail the
    /// command.
    pub fn execute(self) -> Result<Exit> {
        record(&self.target.root, self.target.flags)?;
        Ok(Exit::Proceed)
    }
}

/// Drills the project at `root`, writes its baseline file, and prints a summary of it.
pub fn record(root: &Path, flags: Flags) -> Result<()> {
    let selection = select_whole_guardrails(root, flags)?;
    // This is only to fail before the run if the file cannot be read.
    read_earlier_baseline(&selection.context)?;
    let root = &selection.context.checkout.root;
    let path = root.join(BASELINE_FILE);
    files::check_writable(&path)?;

    let report = selection.run(Jobs::default(), false)?;
    report.require_no_sandbox_problem()?;

    // Another run with `--only` may have written its entries since, or be about to.
    let folder = File::open(root)?;
    // Some network file systems cannot lock a folder. The window is then still short.
    let _ = folder.lock();
    let earlier = read_earlier_baseline(&selection.context)?;
    // The run may have found secrets that the earlier baseline still shows.
    let earlier = secrets::masked_copy(&earlier)?.unwrap_or(earlier);

    let mut baseline =
        Baseline::from_results(report.results.iter().chain(&report.unclaimed_misses));
    // The guardrails that `--only` left out keep their earlier entries.
    baseline.copy_entries_from(&earlier, |guardrail| !selection.is_fully_drilled(guardrail));
    files::write(&path, json::render(&baseline)?.as_bytes())?;

    let mut lines = describe_stops(&baseline, &earlier);
    lines.extend(describe_accepted_gaps(&report));
    let screen = Screen::for_stdout();
    let summary: String = lines.iter().map(|line| screen.line(line)).collect();
    print(&summary)
}

/// Selects the guardrails to drill, and fails if a flag would leave out a part of one.
fn select_whole_guardrails(root: &Path, flags: Flags) -> Result<Selection> {
    let flags = Flags {
        files_to_be_written: vec![BASELINE_FILE],
        ..flags
    };
    let selection = Selection::without_baseline(Context::open(root, flags)?)?;
    selection.require_a_guardrail()?;

    let narrowing_flags: Vec<&str> = selection.flags_narrowing_drills().into_iter().collect();
    ensure!(
        narrowing_flags.is_empty(),
        "a baseline needs all of a guardrail's drills, so it cannot be recorded with {}",
        narrowing_flags.join(", ")
    );
    Ok(selection)
}

/// Returns the baseline that is about to be replaced, or an empty one if there is none.
fn read_earlier_baseline(context: &Context) -> Result<Baseline> {
    match saved::read_baseline(&context.checkout.root) {
        Ok(earlier) => Ok(earlier.unwrap_or_default()),
        // A file that cannot be read, as after a merge conflict, is simply replaced. With `--only`
        // that is not possible, because the entries of the other guardrails must be kept.
        Err(_) if context.flags.only.is_empty() => Ok(Baseline::default()),
        Err(error) => Err(error),
    }
}

/// Says how many stopped faults the new baseline holds, and which of the earlier one's it dropped.
fn describe_stops(baseline: &Baseline, earlier: &Baseline) -> Vec<String> {
    let stops: HashSet<Stop> = baseline.stops().into_iter().collect();
    let mut lines = vec![format!(
        "Wrote {BASELINE_FILE}. It holds {} that must stay stopped.",
        count(stops.len(), "fault")
    )];

    let dropped: Vec<String> = earlier
        .stops()
        .iter()
        .filter(|stop| !stops.contains(stop))
        .map(|stop| format!("`{}`", stop.name()))
        .collect();
    if !dropped.is_empty() {
        let names = some_of(&dropped, MAX_DROPPED_SHOWN);
        lines.push(format!("It no longer holds {names}."));
    }
    lines
}

/// Says how many findings (missed drills, grouped by cause) the baseline turns into known gaps, and
/// names the first failures, and those that it cannot accept.
fn describe_accepted_gaps(report: &Report) -> Vec<String> {
    let mut gaps = findings(&report.results);
    gaps.retain(|finding| !finding.is_waived());

    let mut lines = Vec::new();
    for finding in gaps.extract_if(.., |finding| {
        finding.results.iter().any(|result| result.must_pass)
    }) {
        let result = finding.lead();
        lines.push(format!(
            "It cannot accept this, so runs will not pass until you fix or waive it: {}: {}",
            result.id,
            result.headline()
        ));
    }
    if gaps.is_empty() {
        return lines;
    }

    lines.push(format!(
        "It accepts {}. `firedrill --all-findings` shows each.",
        count(gaps.len(), "known gap")
    ));
    let failures = gaps
        .iter()
        .filter(|finding| finding.outcome() == Outcome::Failed && finding.lead().mutant.is_none());
    for finding in failures.take(MAX_FAILURES_SHOWN) {
        let result = finding.lead();
        lines.push(format!(
            "Among them is a failure: {}: {}",
            result.id,
            result.headline()
        ));
    }
    lines
}
