//! `firedrill baseline`: record what each guard stops today.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::print;
use super::run::Target;
use crate::config::{Context, Flags, saved};
use crate::drill::Jobs;
use crate::host::{files, secrets};
use crate::output::{Screen, json};
use crate::results::baseline::{BASELINE_FILE, Baseline, Stop};
use crate::results::finding::findings;
use crate::results::{Exit, Outcome, Report};
use crate::run::Selection;
use crate::text::spelling::{count, some_of};

#[derive(clap::Args)]
pub struct Record {
    #[command(flatten)]
    target: Target,
}

impl Record {
    pub fn execute(self) -> Result<Exit> {
        record(&self.target.root, self.target.flags).map(|()| Exit::Proceed)
    }
}

pub fn record(root: &Path, flags: Flags) -> Result<()> {
    let selection = Selection::without_baseline(Context::at(
        root,
        Flags {
            expected_files: vec![BASELINE_FILE],
            ..flags
        },
    )?)?
    .not_empty()?;
    let narrowed: Vec<String> = selection
        .narrowed()
        .into_iter()
        .filter(|flag| flag != "--only" && flag != "--config")
        .collect();
    ensure!(
        narrowed.is_empty(),
        "a baseline is of whole guardrails, so it cannot be recorded with {}",
        narrowed.join(", ")
    );
    let root = &selection.context.checkout.root;
    // One that does not open, as after a merge conflict, is replaced, unless part of it must be kept.
    let earlier = saved::baseline(root).or_else(|error| {
        if selection.context.flags.only.is_empty() {
            Ok(None)
        } else {
            Err(error)
        }
    })?;
    let (earlier, path) = (earlier.unwrap_or_default(), root.join(BASELINE_FILE));
    files::check_writable(&path)?;
    let report = selection.run(Jobs::default(), false)?;
    let earlier = secrets::masked_copy(&earlier)?.unwrap_or(earlier);
    report.require_no_sandbox_problem()?;
    let mut baseline = Baseline::of(report.results.iter().chain(&report.noted));
    baseline.keep(&earlier, |guardrail| !selection.is_whole(guardrail));
    files::write(&path, json::render(&baseline)?.as_bytes())?;
    print(
        &account(&baseline, &earlier, &report)
            .iter()
            .map(|line| Screen::for_stdout().line(line))
            .collect::<String>(),
    )
}

fn account(baseline: &Baseline, earlier: &Baseline, report: &Report) -> Vec<String> {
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
        lines.push(format!("It no longer holds {}.", some_of(&dropped, 6)));
    }
    let gaps: Vec<_> = findings(&report.results)
        .into_iter()
        .filter(|finding| !finding.is_waived())
        .collect();
    if !gaps.is_empty() {
        lines.push(format!(
            "It accepts {}. `firedrill --all-findings` shows each.",
            count(gaps.len(), "known gap")
        ));
    }
    let failed = gaps
        .iter()
        .filter(|finding| finding.outcome() == Outcome::Failed && finding.lead().mutant.is_none());
    lines.extend(failed.take(3).map(|finding| {
        format!(
            "Among them is a failure: {}: {}",
            finding.lead().id,
            finding.lead().headline()
        )
    }));
    lines
}
