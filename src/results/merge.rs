//! Merges the shards of a run into the report that a single machine would have produced.
//!
//! A shard is one machine's part of a run.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};

use super::canary::MutationRun;
use super::inventory;
use super::judging::Usage;
use super::recording::Recording;
use super::{DrillResult, Report, RunInfo};
use crate::drill::{Shard, ShardInfo};

/// Merges reports, each given with the name of its file. They must be all the shards of one run,
/// or a single report that is not a shard, which is returned as it is.
pub fn merge(mut reports: Vec<(String, Report)>) -> Result<Report> {
    if reports.len() == 1 && reports[0].1.shard.is_none() {
        let (_, report) = reports.remove(0);
        return Ok(report);
    }
    require_all_shards_of_one_run(&reports)?;

    let mut shards: Vec<Report> = reports.into_iter().map(|(_, report)| report).collect();
    shards.sort_by_key(|report| report.shard.as_ref().map(|info| info.shard.index));
    let run = merge_run_info(&shards);
    Ok(Report::new(merge_recordings(shards), run))
}

/// Whether something that narrowed a shard also narrows the merged run. Only `--shard` does not.
pub fn narrows_merged_run(cause: &str) -> bool {
    cause != "--shard"
}

/// Returns an error unless the reports hold each shard of one run exactly once.
fn require_all_shards_of_one_run(reports: &[(String, Report)]) -> Result<()> {
    let (first_name, first_report) = reports.first().context("no report to merge")?;
    let first = shard_info(first_name, first_report)?;
    let count = first.shard.count;

    let mut name_by_index = HashMap::new();
    for (name, report) in reports {
        let info = shard_info(name, report)?;
        ensure!(
            info.run == first.run && info.shard.count == count && info.shard.index < count,
            "{name} is a foreign shard: it and {first_name} differ in files, settings, \
             number of shards or firedrill version"
        );
        if let Some(earlier) = name_by_index.insert(info.shard.index, name) {
            bail!("shard {} is repeated: {earlier} and {name}", info.shard);
        }
    }

    for index in 0..count {
        ensure!(
            name_by_index.contains_key(&index),
            "shard {} is missing; {} of {count} were given",
            Shard { index, count },
            reports.len()
        );
    }
    Ok(())
}

/// Returns which shard a report is. It fails, naming the file, if the report is of a whole run.
fn shard_info<'a>(name: &str, report: &'a Report) -> Result<&'a ShardInfo> {
    report
        .shard
        .as_ref()
        .with_context(|| format!("{name} is a whole run, not a shard"))
}

/// Returns the facts about the merged run: the first shard's, with the latest timestamp and the
/// narrowing flags of all. `shards` must not be empty.
fn merge_run_info(shards: &[Report]) -> RunInfo {
    let first = &shards[0];
    let mut provenance = first.provenance.clone();
    if let Some(provenance) = &mut provenance {
        let flags: BTreeSet<&String> = shards.iter().flat_map(Report::narrowed).collect();
        provenance.narrowed = flags
            .into_iter()
            .filter(|flag| narrows_merged_run(flag))
            .cloned()
            .collect();
    }
    RunInfo {
        timestamp: shards
            .iter()
            .map(|shard| shard.timestamp)
            .fold(first.timestamp, Ord::max),
        commit: first.commit.clone(),
        shard: None,
        provenance,
        waivers: first.waivers.clone(),
        baseline: None,
        allow_warnings: false,
    }
}

/// Rebuilds what a single run would have recorded. `shards` must not be empty.
fn merge_recordings(shards: Vec<Report>) -> Recording {
    let first = &shards[0];
    // Every shard tries every injection, so the worst shard's count stands.
    let resistance = shards
        .iter()
        .filter_map(|shard| shard.resistance)
        .min_by_key(|counts| (counts.resisted, counts.tried));
    let mut recording = Recording {
        assumed: first.assumed.clone(),
        unclaimed_hazards: first.unclaimed.iter().cloned().collect(),
        // Every shard polls the whole of a panel.
        panels: first.panels.clone(),
        resistance: resistance.unwrap_or_default(),
        ..Recording::default()
    };

    let mut results = Vec::new();
    for shard in shards {
        results.extend(shard.results);
        recording.inventory.extend(shard.inventory);
        recording.notes.extend(shard.notes);
        for caveat in shard.caveats {
            if !recording.caveats.contains(&caveat) {
                recording.caveats.push(caveat);
            }
        }
        for canary in shard.canaries {
            add_canary(&mut recording.canaries, canary);
        }
        for judge in shard.judges {
            add_usage(&mut recording.judges, judge.usage);
        }
    }
    recording.results = merge_results(results);
    recording.inventory = inventory::combine(recording.inventory);
    recording
}

/// Adds one shard's part of a canary, which is a run of mutants (planted bugs), to the same
/// guardrail's canary. Its counts are worked out later, from the results.
fn add_canary(canaries: &mut Vec<MutationRun>, canary: MutationRun) {
    match canaries
        .iter_mut()
        .find(|merged| merged.guardrail == canary.guardrail)
    {
        Some(merged) => {
            if merged.failed_control.is_none() {
                merged.failed_control = canary.failed_control;
            }
            merged.shortcuts.extend(canary.shortcuts);
        }
        None => canaries.push(canary),
    }
}

/// Adds one shard's calls and tokens to the totals of the same guardrail's judge.
fn add_usage(judges: &mut Vec<Usage>, usage: Usage) {
    match judges
        .iter_mut()
        .find(|merged| merged.guardrail == usage.guardrail)
    {
        Some(merged) => merged.add(&usage),
        None => judges.push(usage),
    }
}

/// Returns one result for each id, in the order of a single run.
///
/// Only mutants and a judge's cases are split over the shards. Every other drill runs in each of
/// them, and its worst outcome stands.
fn merge_results(all: Vec<DrillResult>) -> Vec<DrillResult> {
    let mut results: Vec<DrillResult> = Vec::new();
    let mut index_by_id: HashMap<String, usize> = HashMap::new();
    let mut guardrail_order: HashMap<String, usize> = HashMap::new();
    for mut result in all {
        // Waivers are applied again when the merged report is built.
        if let Some(waived) = result.waiver.take() {
            result.outcome = waived.outcome;
        }
        guardrail_order
            .entry(result.guardrail.clone())
            .or_insert(results.len());

        if let Some(&index) = index_by_id.get(&result.id) {
            if result.outcome < results[index].outcome {
                results[index] = result;
            }
        } else {
            index_by_id.insert(result.id.clone(), results.len());
            results.push(result);
        }
    }

    // Within a guardrail, mutants go last by their place in the code, and cases go by their id.
    results.sort_by_cached_key(|result| {
        let case_order = result.judged.as_ref().map(|_| result.id.clone());
        (
            guardrail_order[&result.guardrail],
            result.mutant_order(),
            case_order,
        )
    });
    results
}
