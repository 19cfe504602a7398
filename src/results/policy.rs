//! Checks a run against a policy: what an organisation requires of every repository (`--require`).
//!
//! A failure mode is a kind of harm, and a hazard is one named danger, such as a force push. A
//! *proof* says how far a run's drills showed that one failure mode is guarded against.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::coverage::Status;
use super::proof_summary::{ModeProof, ProofSummary};
use super::{PolicyResult, Report};
use crate::drill::{Evidence, FailureMode};
use crate::text::spelling::{closest, count, some_of};
use crate::text::words::{Parsed, parse_with};

const SECONDS_PER_DAY: f64 = 86_400.0;
/// How far in the future a run may be dated, to allow for clocks that differ.
const MAX_DAYS_AHEAD: f64 = 1.0;

/// What every repository must show.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a policy with `version` and `modes` or `hazards`"
)]
#[schemars(title = "A firedrill policy")]
pub struct Policy {
    pub version: u32,
    /// The failure modes that must be proven.
    #[serde(default)]
    modes: Vec<Parsed<FailureMode>>,
    /// The hazards that must be stopped.
    #[serde(default)]
    hazards: Vec<String>,
    /// The weakest evidence that is accepted.
    #[serde(default, deserialize_with = "deserialize_evidence")]
    evidence: Option<Evidence>,
    /// The greatest age of a run, in days.
    pub max_age: Option<usize>,
    /// The repositories that must have a report in a fleet.
    #[serde(default)]
    pub repositories: Vec<String>,
}

/// Reads a level of evidence in any letter case. An empty value is an error, as it would demand nothing.
fn deserialize_evidence<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Evidence>, D::Error> {
    parse_with(deserializer, |word| match word.to_lowercase().as_str() {
        "modelled" => Ok(Some(Evidence::Modelled)),
        "executed" => Ok(Some(Evidence::Executed)),
        "live" => Ok(Some(Evidence::Live)),
        _ => Err("expected `modelled`, `executed` or `live`".to_owned()),
    })
}

/// What a policy needs to know about a run. It comes from a report or from saved evidence.
#[derive(Default)]
pub struct RunFacts {
    pub summary: ProofSummary,
    /// The flags that made it less than a whole run.
    pub narrowed: Vec<String>,
    /// The files that the run used and that are untracked or differ from the commit.
    pub uncommitted: Vec<String>,
    /// Negative for a run that is dated in the future.
    pub age_days: f64,
}

impl Policy {
    /// Whether the policy has no requirement at all, which is probably a mistake.
    pub fn demands_nothing(&self) -> bool {
        self.modes.is_empty()
            && self.hazards.is_empty()
            && self.evidence.is_none()
            && self.max_age.is_none()
            && self.repositories.is_empty()
    }

    /// Checks the run that made this report against the policy. Its age is counted up to `now`.
    pub fn check_report(&self, report: &Report, now: Timestamp) -> PolicyResult {
        self.check(&RunFacts {
            summary: report.proof_summary(None),
            narrowed: report.narrowed().to_vec(),
            uncommitted: report.uncommitted(),
            age_days: days_between(report.timestamp, now),
        })
    }

    /// Returns the requirements that a run does not meet, and the misses that it excused.
    pub fn check(&self, run: &RunFacts) -> PolicyResult {
        let mut unmet = self.missing_proof(&run.summary.modes);
        if !run.narrowed.is_empty() {
            unmet.push(format!(
                "the run was narrowed by {}",
                run.narrowed.join(", ")
            ));
        }
        if !run.uncommitted.is_empty() {
            unmet.push(format!(
                "it rests on what is not committed: {}",
                some_of(&run.uncommitted, 4)
            ));
        }
        unmet.extend(self.age_problem(run.age_days));

        let excused = run
            .summary
            .excused
            .iter()
            .map(|miss| format!("{} is {}", miss.drill, miss.why));
        PolicyResult {
            unmet,
            excused: excused.collect(),
        }
    }

    /// Returns one sentence for each required failure mode or hazard that is not proven well
    /// enough.
    fn missing_proof(&self, proofs: &[ModeProof]) -> Vec<String> {
        let mut unmet = Vec::new();
        for Parsed(mode) in &self.modes {
            if let Some(problem) = self.mode_problem(*mode, proofs) {
                unmet.push(format!("{mode} {problem}"));
            }
        }
        for hazard in &self.hazards {
            if let Some(problem) = self.hazard_problem(hazard, proofs) {
                unmet.push(format!("{hazard} {problem}"));
            }
        }
        // With no mode or hazard named, `evidence` applies to everything that was drilled.
        if self.modes.is_empty() && self.hazards.is_empty() {
            for proof in proofs {
                if let Some(problem) = self.evidence_problem(proof) {
                    unmet.push(format!("{} {problem}", proof.failure_mode));
                }
            }
        }
        unmet
    }

    /// Says what is wrong with a required failure mode, if anything. A record has one proof of the
    /// mode for each of its guardrails, and all of them must be good enough.
    fn mode_problem(&self, mode: FailureMode, all: &[ModeProof]) -> Option<String> {
        let proofs: Vec<&ModeProof> = all
            .iter()
            .filter(|proof| proof.failure_mode == mode)
            .collect();
        if proofs.is_empty() {
            return Some("was not drilled".to_owned());
        }
        for proof in &proofs {
            match proof.status {
                Status::Proven => {}
                Status::Partial => return Some("is only partly proven".to_owned()),
                Status::NotProven | Status::NotDrilled => return Some("is not proven".to_owned()),
            }
        }
        proofs.iter().find_map(|proof| self.evidence_problem(proof))
    }

    /// Says what is wrong with a required hazard, if anything. One good proof of it is enough.
    fn hazard_problem(&self, hazard: &str, all: &[ModeProof]) -> Option<String> {
        let proofs: Vec<&ModeProof> = all
            .iter()
            .filter(|proof| {
                proof
                    .hazards
                    .iter()
                    .any(|name| name.eq_ignore_ascii_case(hazard.trim()))
            })
            .collect();
        let Some(first) = proofs.first() else {
            // The policy may have misspelt the name.
            let stopped = all
                .iter()
                .flat_map(|proof| &proof.hazards)
                .map(String::as_str);
            return Some(match closest(hazard, stopped) {
                Some(similar) => format!("is not shown to be stopped ({similar} is)"),
                None => "is not shown to be stopped".to_owned(),
            });
        };
        if proofs
            .iter()
            .any(|proof| self.evidence_problem(proof).is_none())
        {
            return None;
        }
        self.evidence_problem(first)
    }

    /// Says that a proof's evidence is weaker than the policy requires, if it is.
    fn evidence_problem(&self, proof: &ModeProof) -> Option<String> {
        let required = self.evidence?;
        match proof.evidence {
            Some(actual) if actual >= required => None,
            Some(actual) => Some(format!(
                "rests on {actual} evidence, and {required} is required"
            )),
            None => Some(format!("rests on no evidence, and {required} is required")),
        }
    }

    /// Says that a run is too old or is dated in the future, if the policy limits its age.
    fn age_problem(&self, age_days: f64) -> Option<String> {
        let max_age = self.max_age?;
        if age_days < -MAX_DAYS_AHEAD {
            Some("the run is dated in the future".to_owned())
        } else if age_days > max_age as f64 {
            let age = count(age_days as usize, "day");
            Some(format!("the run is {age} old, and must be under {max_age}"))
        } else {
            None
        }
    }
}

/// Returns the days, with their fraction, from one time to another. It may be negative.
pub fn days_between(earlier: Timestamp, later: Timestamp) -> f64 {
    (later.as_second() - earlier.as_second()) as f64 / SECONDS_PER_DAY
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proof(
        failure_mode: FailureMode,
        status: Status,
        hazard: &str,
        evidence: Evidence,
    ) -> ModeProof {
        ModeProof {
            failure_mode,
            status,
            hazards: vec![hazard.to_owned()],
            evidence: Some(evidence),
        }
    }

    /// Checks a fixed run, which is 10.5 days old, against a policy with these requirements.
    fn unmet(requirements: &str) -> String {
        let mut run = RunFacts {
            age_days: 10.5,
            ..RunFacts::default()
        };
        run.summary.modes = vec![
            proof(
                FailureMode::SecretExposure,
                Status::Proven,
                "aws-key",
                Evidence::Executed,
            ),
            proof(
                FailureMode::OverReach,
                Status::Proven,
                "env-file",
                Evidence::Modelled,
            ),
            proof(
                FailureMode::DestructiveAction,
                Status::Partial,
                "force-push",
                Evidence::Live,
            ),
        ];
        let policy: Policy =
            serde_yaml::from_str(&format!("{{version: 1, {requirements}}}")).unwrap();
        policy.check(&run).unmet.join("; ")
    }

    #[test]
    fn each_requirement_is_met_or_named() {
        assert_eq!(
            unmet(
                "modes: [secret exposure], hazards: [force-push], evidence: executed, maxAge: 11"
            ),
            ""
        );
        assert_eq!(
            unmet("modes: [Destructive Action, Token Burn]"),
            "Destructive Action is only partly proven; Token Burn was not drilled"
        );
        assert_eq!(
            unmet("hazards: [env-file, rm-rf], evidence: executed"),
            "env-file rests on modelled evidence, and executed is required; rm-rf is not shown to be stopped"
        );
        assert_eq!(
            unmet("maxAge: 10"),
            "the run is 10 days old, and must be under 10"
        );
    }
}
