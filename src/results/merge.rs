//! Joining the shards of a run into the report that one machine would have given.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};

use super::canary::Canary;
use super::judging::Summary;
use super::provenance::Provenance;
use super::{DrillResult, Recording, Report, RunInfo};
use crate::drill::Shard;

/// Merges reports, each with the name of its file. A single report that is no shard is kept as it is.
pub fn merge(mut reports: Vec<(String, Report)>) -> Result<Report> {
    if matches!(&reports[..], [(_, only)] if only.shard.is_none()) {
        return Ok(reports.remove(0).1);
    }
    check_complete(&reports)?;
    let mut reports: Vec<Report> = reports.into_iter().map(|(_, report)| report).collect();
    reports.sort_by_key(|report| report.shard.as_ref().map(|info| info.shard.index));
    let run = RunInfo {
        timestamp: reports
            .iter()
            .map(|report| report.timestamp)
            .max()
            .context("no report to merge")?,
        commit: reports[0].commit.clone(),
        shard: None,
        provenance: reports[0].provenance.clone().map(|first| Provenance {
            narrowed: narrowed(&reports),
            ..first
        }),
        waivers: reports[0].waivers.clone(),
        baseline: None,
        allow_warnings: false,
    };
    let mut recording = Recording {
        assumed: reports[0].assumed.clone(),
        unclaimed: reports[0].unclaimed.iter().cloned().collect(),
        ..Recording::default()
    };
    // Every shard polls the whole of a panel.
    recording.panels = reports[0].panels.clone();
    // Every shard tries every injection, so the worst shard stands.
    let resistances = reports.iter().filter_map(|report| report.resistance);
    recording.resistance = resistances
        .map(|counts| (counts.resisted, counts.tried))
        .min();
    let mut results = Vec::new();
    for report in reports {
        results.extend(report.results);
        recording.notes.extend(report.notes);
        for caveat in report.caveats {
            recording
                .caveats
                .extend((!recording.caveats.contains(&caveat)).then_some(caveat));
        }
        report
            .canaries
            .into_iter()
            .for_each(|canary| add_canary(&mut recording.canaries, canary));
        for Summary { usage, .. } in report.judges {
            match recording
                .judges
                .iter_mut()
                .find(|known| known.guardrail == usage.guardrail)
            {
                Some(known) => known.add(&usage),
                None => recording.judges.push(usage),
            }
        }
    }
    recording.results = distinct(results);
    Ok(Report::new(recording, run))
}

fn check_complete(reports: &[(String, Report)]) -> Result<()> {
    let mut names: HashMap<usize, &str> = HashMap::new();
    let mut first = None;
    for (name, report) in reports {
        let info = report
            .shard
            .as_ref()
            .with_context(|| format!("{name} is a whole run, not a shard"))?;
        let (first_name, run, count) = *first.get_or_insert((name, &info.run, info.shard.count));
        ensure!(
            (run, count) == (&info.run, info.shard.count) && info.shard.index < count,
            "{name} is a foreign shard: it and {first_name} differ in files, settings, number of shards or firedrill version"
        );
        if let Some(earlier) = names.insert(info.shard.index, name) {
            bail!("shard {} is repeated: {earlier} and {name}", info.shard);
        }
    }
    let count = first.map_or(0, |(_, _, count)| count);
    match (0..count).find(|index| !names.contains_key(index)) {
        Some(index) => bail!(
            "shard {} is missing; {} of {count} were given",
            Shard { index, count },
            names.len()
        ),
        None => Ok(()),
    }
}

/// The flags that narrowed any of the shards, but for the one that merging undoes.
fn narrowed(reports: &[Report]) -> Vec<String> {
    let flags: BTreeSet<&String> = reports.iter().flat_map(Report::narrowed).collect();
    flags
        .into_iter()
        .filter(|flag| *flag != "--shard")
        .cloned()
        .collect()
}

fn add_canary(canaries: &mut Vec<Canary>, canary: Canary) {
    let Some(known) = canaries
        .iter_mut()
        .find(|known| known.guardrail == canary.guardrail)
    else {
        return canaries.push(canary);
    };
    known.failed_control = known.failed_control.take().or(canary.failed_control);
    known.shortcuts.extend(canary.shortcuts);
}

/// One result per id, without waivers, in the order of a single run. Controls and the drills
/// of other kinds run in every shard, and the worst of their outcomes stands.
fn distinct(all: Vec<DrillResult>) -> Vec<DrillResult> {
    let mut results: Vec<DrillResult> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    let mut guardrails: HashMap<String, usize> = HashMap::new();
    for mut result in all {
        if let Some(waived) = result.waiver.take() {
            result.outcome = waived.outcome;
        }
        guardrails
            .entry(result.guardrail.clone())
            .or_insert(results.len());
        match *places.entry(result.id.clone()).or_insert(results.len()) {
            place if place == results.len() => results.push(result),
            place if result.outcome < results[place].outcome => results[place] = result,
            _ => {}
        }
    }
    results.sort_by_cached_key(|result| {
        let case = result.judged.as_ref().map(|_| result.id.clone());
        (guardrails[&result.guardrail], result.mutant_order(), case)
    });
    results
}
