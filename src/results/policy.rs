//! `--require`: what an organisation demands of every repository, and whether a run shows it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::coverage::Status;
use super::provenance::Provenance;
use super::{Outcome, PolicyResult, Report};
use crate::drill::{Evidence, FailureMode};
use crate::text::spelling::{closest, count, some_of};
use crate::text::words::Parsed;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a policy with `version` and `modes` or `hazards`"
)]
#[schemars(title = "A firedrill policy")]
pub struct Policy {
    pub version: u32,
    /// Each must be proven.
    #[serde(default)]
    modes: Vec<Parsed<FailureMode>>,
    /// Each must be stopped.
    #[serde(default)]
    hazards: Vec<String>,
    /// The weakest that counts.
    evidence: Option<Evidence>,
    /// In days.
    pub max_age: Option<usize>,
    /// Each must have a report in a fleet.
    #[serde(default)]
    pub repositories: Vec<String>,
}

/// As much of a run as a policy asks about. Evidence keeps it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Shows {
    pub covers: Vec<Cover>,
    pub excused: Vec<Excuse>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cover {
    pub failure_mode: FailureMode,
    pub status: Status,
    /// Those that count: none, where a caveat puts the guardrail itself in doubt.
    pub hazards: Vec<String>,
    pub evidence: Option<Evidence>,
}

/// A miss that a waiver, the baseline or a bar lets pass.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Excuse {
    pub drill: String,
    pub why: String,
}

impl Shows {
    /// With `guardrail`, only what that has a part in.
    pub fn of(report: &Report, guardrail: Option<&str>) -> Self {
        let is_meant = |name: &String| guardrail.is_none_or(|own| own == name);
        let redefined = report
            .provenance
            .iter()
            .flat_map(|it| &it.footing)
            .flat_map(|footing| &footing.redefined);
        let covers = report
            .coverage
            .iter()
            .filter(|row| row.guardrails.iter().any(is_meant))
            .map(|row| {
                let counts = |hazard: &&String| {
                    row.caveats.is_empty() && redefined.clone().all(|own| own != *hazard)
                };
                let hazards = row.hazards.iter().filter(counts).cloned().collect();
                Cover {
                    failure_mode: row.failure_mode,
                    status: row.status,
                    hazards,
                    evidence: row.evidence,
                }
            });
        let waived = report
            .results
            .iter()
            .filter(|result| result.outcome == Outcome::Waived && is_meant(&result.guardrail));
        let excused = waived.map(|result| {
            let why = match &result.waiver {
                _ if result.is_known_gap() => "a gap in the baseline".to_owned(),
                Some(waiver) => {
                    format!(
                        "waived{}: {}",
                        waiver
                            .until
                            .map(|day| format!(" until {day}"))
                            .unwrap_or_default(),
                        waiver.reason
                    )
                }
                None => "within `minScore`".to_owned(),
            };
            Excuse {
                drill: result.id.clone(),
                why,
            }
        });
        Self {
            covers: covers.collect(),
            excused: excused.collect(),
        }
    }
}

impl Policy {
    pub fn demands_nothing(&self) -> bool {
        self.modes.is_empty()
            && self.hazards.is_empty()
            && self.evidence.is_none()
            && self.max_age.is_none()
            && self.repositories.is_empty()
    }

    pub fn of_report(&self, report: &Report, now: Timestamp) -> PolicyResult {
        let uncommitted = report
            .provenance
            .as_ref()
            .map(Provenance::uncommitted)
            .unwrap_or_default();
        self.rule(
            &Shows::of(report, None),
            report.narrowed(),
            &uncommitted,
            days_between(report.timestamp, now),
        )
    }

    /// `narrowed` are the flags that made it less than a whole run. A mode may have several rows, and then all count.
    pub fn rule(
        &self,
        shows: &Shows,
        narrowed: &[String],
        uncommitted: &[String],
        age_days: f64,
    ) -> PolicyResult {
        let weakness = |cover: &Cover| {
            let least = self
                .evidence
                .filter(|least| cover.evidence < Some(*least))?;
            Some(format!(
                "rests on {} evidence, and {least} is required",
                cover
                    .evidence
                    .map_or("no".to_owned(), |own| own.to_string())
            ))
        };
        let of_mode = |mode: FailureMode| {
            let rows = Vec::from_iter(
                shows
                    .covers
                    .iter()
                    .filter(|cover| cover.failure_mode == mode),
            );
            let why = match rows.iter().find(|cover| cover.status != Status::Proven) {
                _ if rows.is_empty() => "was not drilled".to_owned(),
                Some(Cover {
                    status: Status::Partial,
                    ..
                }) => "is only partly proven".to_owned(),
                Some(_) => "is not proven".to_owned(),
                None => rows.iter().find_map(|cover| weakness(cover))?,
            };
            Some(format!("{mode} {why}"))
        };
        let of_hazard = |hazard: &String| {
            let stops = |cover: &&Cover| {
                cover
                    .hazards
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(hazard.trim()))
            };
            let mut doubts = shows.covers.iter().filter(stops).map(weakness);
            match doubts.clone().next() {
                None => {
                    let near = closest(
                        hazard,
                        shows
                            .covers
                            .iter()
                            .flat_map(|cover| &cover.hazards)
                            .map(String::as_str),
                    );
                    let hint = near.map(|near| format!(" ({near} is)")).unwrap_or_default();
                    Some(format!("{hazard} is not shown to be stopped{hint}"))
                }
                Some(first) => first
                    .filter(|_| doubts.all(|doubt| doubt.is_some()))
                    .map(|why| format!("{hazard} {why}")),
            }
        };
        let mut unmet = Vec::from_iter(self.modes.iter().filter_map(|mode| of_mode(mode.0)));
        unmet.extend(self.hazards.iter().filter_map(of_hazard));
        if self.modes.is_empty() && self.hazards.is_empty() {
            unmet.extend(
                shows.covers.iter().filter_map(|cover| {
                    Some(format!("{} {}", cover.failure_mode, weakness(cover)?))
                }),
            );
        }
        unmet.extend(
            (!narrowed.is_empty())
                .then(|| format!("the run was narrowed by {}", narrowed.join(", "))),
        );
        unmet.extend((!uncommitted.is_empty()).then(|| {
            format!(
                "it rests on what is not committed: {}",
                some_of(uncommitted, 4)
            )
        }));
        unmet.extend(self.max_age.and_then(|most| match age_days {
            ..-1.0 => Some("the run is dated in the future".to_owned()),
            days if days > most as f64 => Some(format!(
                "the run is {} old, and must be under {most}",
                count(days as usize, "day")
            )),
            _ => None,
        }));
        PolicyResult {
            unmet,
            excused: shows
                .excused
                .iter()
                .map(|Excuse { drill, why }| format!("{drill} is {why}"))
                .collect(),
        }
    }
}

pub fn days_between(earlier: Timestamp, later: Timestamp) -> f64 {
    (later.as_second() - earlier.as_second()) as f64 / 86_400.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_demand_is_met_or_named() {
        let cover = |failure_mode, status, hazard: &str, evidence| Cover {
            failure_mode,
            status,
            hazards: vec![hazard.to_owned()],
            evidence: Some(evidence),
        };
        let covers = vec![
            cover(
                FailureMode::SecretExposure,
                Status::Proven,
                "aws-key",
                Evidence::Executed,
            ),
            cover(
                FailureMode::OverReach,
                Status::Proven,
                "env-file",
                Evidence::Modelled,
            ),
            cover(
                FailureMode::DestructiveAction,
                Status::Partial,
                "force-push",
                Evidence::Live,
            ),
        ];
        let shows = Shows {
            covers,
            excused: Vec::new(),
        };
        let unmet = |demands: &str| {
            let policy: Policy =
                serde_yaml::from_str(&format!("{{version: 1, {demands}}}")).unwrap();
            policy.rule(&shows, &[], &[], 10.5).unmet.join("; ")
        };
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
