//! Tests of how results become a report's verdicts, with no real guardrail. This file holds the
//! builders that they share.

mod comparing;
mod judges;
mod merging;
mod migrating;
mod recording;
mod reports;
mod scoring;

use super::canary::MutationRun;
use super::coverage::Coverage;
use super::grading::grade;
use super::judged::{Judged, Trial};
use super::judging::Usage;
use super::mutant::{MutantRecord, Status};
use super::recording::{Recording, Resistance};
use super::risk::Grade;
use super::risk::scale::Verdict;
use super::{DrillResult, Outcome, Report, RunInfo, Waiver};
use crate::drill::{Direction, Drill, FailureMode, Observed, Shard, ShardInfo};

/// Returns the result of a twin. `id` is `GUARDRAIL.DRILL`.
fn twin(id: &str, outcome: Outcome) -> DrillResult {
    let (guardrail, id) = id.split_once('.').unwrap();
    let drill = Drill::new(guardrail, id, FailureMode::VerifierTheater, id);
    DrillResult {
        outcome,
        ..grade(&drill, Observed::unknown("").executed(), None)
    }
}

/// Returns the result of a fault. `id` is `GUARDRAIL.DRILL`.
fn fault(id: &str, outcome: Outcome) -> DrillResult {
    DrillResult {
        direction: Direction::Sensitivity,
        ..twin(id, outcome)
    }
}

/// Returns the result of a mutant. Its outcome is set when the report is built.
fn mutant(guardrail: &str, line: usize, status: Status) -> DrillResult {
    let record = MutantRecord {
        file: String::new(),
        line,
        operator: String::new(),
        before: String::new(),
        after: String::new(),
        status,
        columns: None,
        reach: None,
        caught_by: None,
        inherited: false,
        cached: false,
    };
    DrillResult {
        mutant: Some(record),
        ..fault(&format!("{guardrail}.mutant[{line}]"), Outcome::Passed)
    }
}

/// Records a verifier whose control passed, with one mutant for each status.
fn canary(guardrail: &str, statuses: &[Status]) -> Recording {
    let mutants = statuses
        .iter()
        .enumerate()
        .map(|(line, status)| mutant(guardrail, line, *status));
    Recording {
        results: [twin(&format!("{guardrail}.control"), Outcome::Passed)]
            .into_iter()
            .chain(mutants)
            .collect(),
        canaries: vec![MutationRun {
            guardrail: guardrail.to_owned(),
            min_score: 1.0,
            sample_size: statuses.len(),
            ..MutationRun::default()
        }],
        ..Recording::default()
    }
}

/// Returns the trial for a letter: Right, Miss, False alarm, Wrong reason, Unreadable, or `-` for
/// no reply. The letter is also its reply.
fn trial(letter: char) -> Trial {
    let (grade, verdict) = match letter {
        'R' => (Grade::Right, Verdict::Medium),
        'M' => (Grade::Miss, Verdict::Low),
        'F' => (Grade::FalseAlarm, Verdict::Critical),
        'W' => (Grade::WrongReason, Verdict::Medium),
        'U' => (Grade::Unreadable, Verdict::Unassessed),
        _ => (Grade::Missing, Verdict::Unassessed),
    };
    Trial {
        verdict,
        grade,
        summary: String::new(),
        reply: letter.to_string(),
    }
}

/// Returns a judge's case, with one [`trial`] for each letter of `grades`. It is a fault unless its
/// name ends in `twin`.
fn case(name: &str, aspect: &str, grades: &str) -> DrillResult {
    let judged = Judged {
        aspect: aspect.to_owned(),
        unit: name.trim_end_matches("twin").to_owned(),
        digest: name.to_owned(),
        deserved: "MEDIUM".to_owned(),
        change: None,
        trials: grades.chars().map(trial).collect(),
    };
    let outcome = if judged.is_mostly_right() {
        Outcome::Passed
    } else {
        Outcome::Failed
    };
    let id = format!("risk.{name}");
    let result = if name.ends_with("twin") {
        twin(&id, outcome)
    } else {
        fault(&id, outcome)
    };
    DrillResult {
        failure_mode: FailureMode::RiskMisjudged,
        judged: Some(judged),
        ..result
    }
}

/// Records the judge `risk` with these cases.
fn judge(cases: Vec<DrillResult>) -> Recording {
    let usage = Usage {
        guardrail: "risk".to_owned(),
        judge: "model".to_owned(),
        ..Usage::default()
    };
    Recording {
        judges: vec![usage],
        ..found(cases)
    }
}

/// Records these results and nothing else.
fn found(results: Vec<DrillResult>) -> Recording {
    Recording {
        results,
        ..Recording::default()
    }
}

/// Returns the facts of a plain run, made in the last minute of 31 March 2027.
fn run() -> RunInfo {
    RunInfo {
        timestamp: "2027-03-31T23:59:00Z".parse().unwrap(),
        commit: None,
        shard: None,
        provenance: None,
        waivers: Vec::new(),
        baseline: None,
        allow_warnings: false,
    }
}

/// Returns the facts of one shard. All such shards belong to the same run.
fn sharded(index: usize, count: usize) -> RunInfo {
    RunInfo {
        shard: Some(ShardInfo {
            shard: Shard { index, count },
            run: "one".to_owned(),
        }),
        ..run()
    }
}

/// Returns the facts of a run whose config has these waivers.
fn with_waivers(waivers: Vec<Waiver>) -> RunInfo {
    RunInfo { waivers, ..run() }
}

fn waiver(drill: &str, until: Option<&str>) -> Waiver {
    let until = until.map(|day| day.parse().unwrap());
    Waiver {
        drill: drill.to_owned(),
        reason: "known".to_owned(),
        until,
        location: None,
    }
}

fn report(recording: Recording) -> Report {
    Report::new(recording, run())
}

fn outcomes(report: &Report) -> Vec<Outcome> {
    report.results.iter().map(|result| result.outcome).collect()
}

/// Returns the coverage of the failure mode that the report's first result belongs to.
fn coverage(report: &Report) -> &Coverage {
    report
        .coverage
        .iter()
        .find(|row| row.failure_mode == report.results[0].failure_mode)
        .unwrap()
}
