//! From results to a report's verdicts, without any guardrail.

mod comparing;
mod judges;
mod merging;
mod recording;
mod reports;
mod scoring;

use super::canary::Canary;
use super::coverage::Coverage;
use super::judged::{Judged, Trial};
use super::judging::Usage;
use super::mutant::{MutantRecord, Status};
use super::risk::Grade;
use super::risk::scale::Verdict;
use super::{DrillResult, Outcome, Recording, Report, RunInfo, Waiver};
use crate::drill::{Drill, FailureMode, Shard, ShardInfo};

/// `id` is `GUARDRAIL.DRILL`.
fn twin(id: &str, outcome: Outcome) -> DrillResult {
    let (guardrail, id) = id.split_once('.').unwrap();
    let drill = Drill::new(guardrail, id, FailureMode::VerifierTheater, id);
    DrillResult {
        outcome,
        ..super::recorder::result(&drill, crate::drill::Observed::unknown("").executed(), None)
    }
}

fn fault(id: &str, outcome: Outcome) -> DrillResult {
    DrillResult {
        direction: crate::drill::Direction::Sensitivity,
        ..twin(id, outcome)
    }
}

fn mutant(guardrail: &str, line: usize, status: Status) -> DrillResult {
    let [file, operator, before, after] = Default::default();
    let record = MutantRecord {
        file,
        line,
        operator,
        before,
        after,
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

/// A verifier whose control passed, with one mutant for each status.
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
        canaries: vec![Canary {
            guardrail: guardrail.to_owned(),
            min_score: 1.0,
            sample_size: statuses.len(),
            ..Canary::default()
        }],
        ..Recording::default()
    }
}

/// A judge's case, a fault unless its name ends in `twin`. Each letter of `grades` is one trial:
/// Right, Miss, False alarm, Wrong reason, Unreadable, or `-` for no reply.
fn case(name: &str, aspect: &str, grades: &str) -> DrillResult {
    let trial = |letter| {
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
            said: String::new(),
            reply: letter.to_string(),
        }
    };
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
    let result =
        if name.ends_with("twin") { twin } else { fault }(&format!("risk.{name}"), outcome);
    DrillResult {
        failure_mode: FailureMode::RiskMisjudged,
        judged: Some(judged),
        ..result
    }
}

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

fn found(results: Vec<DrillResult>) -> Recording {
    Recording {
        results,
        ..Recording::default()
    }
}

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

fn sharded(index: usize, count: usize) -> RunInfo {
    RunInfo {
        shard: Some(ShardInfo {
            shard: Shard { index, count },
            run: "one".to_owned(),
        }),
        ..run()
    }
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

/// The row of the report's first result.
fn coverage(report: &Report) -> &Coverage {
    report
        .coverage
        .iter()
        .find(|row| row.failure_mode == report.results[0].failure_mode)
        .unwrap()
}
