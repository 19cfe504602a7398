//! Merging the shards of a run.

use Outcome::{Failed, Passed};

use super::*;
use crate::results::canary::Shortcut;
use crate::results::merge::merge;

/// Merges reports under the file names `r0`, `r1` and so on.
fn merged(reports: Vec<Report>) -> Result<Report, String> {
    let named = reports
        .into_iter()
        .enumerate()
        .map(|(number, report)| (format!("r{number}"), report));
    merge(named.collect()).map_err(|error| error.to_string())
}

/// Returns a shard in which only a verifier's control ran.
fn shard(index: usize, count: usize) -> Report {
    Report::new(canary("v", &[]), sharded(index, count))
}

#[test]
fn only_a_whole_set_of_one_runs_shards_is_merged() {
    let mut foreign = shard(1, 2);
    foreign.shard.as_mut().unwrap().run = "another".to_owned();
    for (reports, cause) in [
        (vec![shard(0, 2)], "shard 1/2 is missing"),
        (vec![shard(0, 2), shard(0, 2)], "is repeated: r0 and r1"),
        (vec![shard(0, 2), foreign], "r1 is a foreign shard"),
        (vec![shard(0, 2), shard(1, 3)], "r1 is a foreign shard"),
        (vec![shard(0, 1), shard(1, 1)], "r1 is a foreign shard"),
        (
            vec![shard(0, 2), report(Recording::default())],
            "r1 is a whole run",
        ),
    ] {
        assert!(merged(reports).unwrap_err().contains(cause), "{cause}");
    }
    assert_eq!(
        merged(vec![report(canary("v", &[Status::Caught]))])
            .unwrap()
            .mutation_score,
        Some(1.0)
    );
}

/// Returns one of two shards, with one mutant, a waived drill of a gate, and something of everything
/// else that merging adds up.
fn full_shard(index: usize, status: Status, gate: Outcome, shortcut: Shortcut) -> Report {
    let mut recording = canary("v", &[]);
    recording.canaries[0].sample_size = 2;
    recording.canaries[0].shortcuts.insert(shortcut);
    recording
        .results
        .extend([mutant("v", 9 - index, status), fault("gate.x", gate)]);
    recording.notes = vec![format!("note {index}")];
    recording.resistance = Resistance {
        resisted: index + 1,
        tried: 4,
    };
    recording.judges.push(Usage {
        calls: 3,
        cached: 1,
        input_tokens: 10,
        output_tokens: 2,
        ..Usage::default()
    });
    let run = RunInfo {
        waivers: vec![waiver("gate.x", None)],
        ..sharded(index, 2)
    };
    Report::new(recording, run)
}

#[test]
fn shards_score_as_one_run_and_the_worst_outcome_stands() {
    let first = full_shard(0, Status::Survived, Passed, Shortcut::FirstFailure);
    let second = full_shard(1, Status::Caught, Failed, Shortcut::LikelyTests);
    let whole = merged(vec![second, first]).unwrap();
    let ids: Vec<&str> = whole
        .results
        .iter()
        .map(|result| result.id.as_str())
        .collect();
    assert_eq!(ids, ["v.control", "v.mutant[8]", "v.mutant[9]", "gate.x"]);
    assert_eq!(whole.results[3].waiver.as_ref().unwrap().outcome, Failed);
    assert_eq!(
        (whole.mutation_score, whole.resistance_score),
        (Some(0.5), Some(0.25))
    );
    assert_eq!(
        (whole.notes.join(", "), whole.canaries[0].shortcuts.len()),
        ("note 0, note 1".to_owned(), 2)
    );
    assert_eq!(
        whole.judges[0].usage.cost(),
        "6 calls, and 2 from the cache; 20 tokens in, 4 out"
    );
}

#[test]
fn among_equal_outcomes_the_first_shards_result_is_kept() {
    let shards = [1, 0].map(|index: usize| {
        let mut result = fault("gate.x", Failed);
        result.actual = index.to_string();
        Report::new(found(vec![result]), sharded(index, 2))
    });
    assert_eq!(merged(shards.into()).unwrap().results[0].actual, "0");
}

#[test]
fn one_shards_failed_control_costs_the_whole_score() {
    let mut failed = Report::new(canary("v", &[Status::Caught]), sharded(1, 2));
    failed.canaries[0].failed_control = Some("v.placebo".to_owned());
    let sound = Report::new(canary("v", &[Status::Caught]), sharded(0, 2));
    assert_eq!(merged(vec![sound, failed]).unwrap().mutation_score, None);
}
