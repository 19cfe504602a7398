//! Words and facts that several formats share.

use anyhow::Result;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::drill::{Concern, FailureMode};
use crate::results::coverage::{Coverage, Status, Tally};
use crate::results::finding::Finding;
use crate::results::provenance::Subject;
use crate::results::{DrillResult, Exit, Outcome, Report, Standing};
use crate::text::spelling::{count, joined, some_of};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub name: FailureMode,
    pub severity: String,
    pub definition: String,
    #[serde(default)]
    pub relates_to: Vec<String>,
}

pub fn definitions() -> Result<Vec<Definition>> {
    Ok(serde_yaml::from_str(include_str!(
        "../../drills/failure-modes.yaml"
    ))?)
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Proven => "PROVEN",
        Status::Partial => "PARTIAL",
        Status::NotProven => "NOT PROVEN",
        Status::NotDrilled => "not drilled",
    }
}

/// "3/4", or a dash when there was no such drill.
pub fn share(tally: &Tally) -> String {
    if tally.total() == 0 {
        "-".to_owned()
    } else {
        format!("{}/{}", tally.passed, tally.total())
    }
}

/// Never rounds up to 100%.
pub fn percent(share: f64) -> String {
    if share < 1.0 {
        format!("{:.0}%", (share * 100.0).min(99.0))
    } else {
        "100%".to_owned()
    }
}

/// The run in a sentence, and the status that it amounts to.
pub fn verdict(report: &Report) -> (Status, String) {
    let (status, sentence) = outcome(report);
    let unmet = (!report.unmet().is_empty()).then(|| "The policy is not met.".to_owned());
    let status = if unmet.is_some() {
        Status::NotProven
    } else {
        status
    };
    (
        status,
        unmet
            .into_iter()
            .chain([sentence])
            .chain(narrowing(report))
            .collect::<Vec<_>>()
            .join(" "),
    )
}

/// What is proven, what is not, and what was not looked at.
pub fn three_sentences(report: &Report) -> [String; 3] {
    let listed = |status| {
        Some(modes(report, status))
            .filter(|modes| !modes.is_empty())
            .map(|modes| joined(&modes, "and"))
    };
    let proven = report
        .coverage
        .iter()
        .filter(|row| row.status == Status::Proven);
    let proven = Vec::from_iter(proven.map(|row| {
        format!(
            "{} ({}; {})",
            row.failure_mode.short_name(),
            some_of(&row.hazards, 3),
            evidence(row)
        )
    }));
    let failing = listed(Status::NotProven).map(|modes| format!("a drill failed for {modes}"));
    let partial =
        listed(Status::Partial).map(|modes| format!("the proof is incomplete for {modes}"));
    let is_covered = |hazard: &&String| {
        report
            .coverage
            .iter()
            .any(|row| row.hazards.contains(hazard))
    };
    let open = Vec::from_iter(
        report
            .unclaimed
            .iter()
            .filter(|hazard| !is_covered(hazard))
            .cloned(),
    );
    let open =
        (!open.is_empty()).then(|| format!("no guardrail claims or stops {}", some_of(&open, 6)));
    let short = Vec::from_iter([failing, partial, open].into_iter().flatten());
    let narrowed = Some(report.narrowed().join(", "))
        .filter(|flags| !flags.is_empty())
        .map(|flags| format!("whatever {flags} left out"));
    let unseen = Vec::from_iter(narrowed.into_iter().chain(listed(Status::NotDrilled)));
    let or = |parts: Vec<String>, otherwise: &str| {
        if parts.is_empty() {
            otherwise.to_owned()
        } else {
            parts.join("; ")
        }
    };
    [
        format!(
            "Proven: {}.",
            if proven.is_empty() {
                "nothing".to_owned()
            } else {
                format!(
                    "the guardrails stop {}",
                    joined(&Vec::from_iter(proven.iter().map(String::as_str)), "and")
                )
            }
        ),
        format!(
            "Not proven: {}.",
            or(short, "nothing that was drilled fell short")
        ),
        format!(
            "Not looked at: {}.",
            or(unseen, "only faults that no drill tries")
        ),
    ]
}

/// How the run stands against a policy, a line each.
pub fn policy(report: &Report) -> Vec<String> {
    let Some(ruling) = &report.policy else {
        return Vec::new();
    };
    let met = ruling
        .unmet
        .is_empty()
        .then(|| "The policy is met.".to_owned());
    let unmet = ruling
        .unmet
        .iter()
        .map(|words| format!("Not met: {words}."));
    unmet
        .chain(met)
        .chain(
            ruling
                .excused
                .iter()
                .map(|words| format!("Excused: {words}")),
        )
        .collect()
}

/// A sentence for a run that is less than the whole.
pub fn narrowing(report: &Report) -> Option<String> {
    let flags: Vec<&str> = report.narrowed().iter().map(String::as_str).collect();
    (!flags.is_empty()).then(|| {
        format!(
            "Narrowed by {}, so this speaks only for what ran.",
            joined(&flags, "and")
        )
    })
}

fn outcome(report: &Report) -> (Status, String) {
    let tally = Tally::of(report.results.iter().filter(|result| result.counts()));
    let [failing, partial, proven] =
        [Status::NotProven, Status::Partial, Status::Proven].map(|status| modes(report, status));
    if tally.total() == 0 {
        (
            Status::NotProven,
            "No drill applied, so nothing is proven.".to_owned(),
        )
    } else if report.exit_of_drills() == Exit::Failure {
        (
            Status::NotProven,
            format!(
                "{} failed, so there is no proof against {}.",
                count(tally.failed, "drill"),
                joined(&failing, "and")
            ),
        )
    } else if report
        .results
        .iter()
        .any(|result| result.finding == Some(Concern::Broken) && result.outcome == Outcome::Warned)
    {
        (
            Status::Partial,
            "A guard is broken. No drill failed, because nothing claims what it misses.".to_owned(),
        )
    } else if !partial.is_empty() {
        (
            Status::Partial,
            format!(
                "No drill failed, but the proof against {} is incomplete.",
                joined(&partial, "and")
            ),
        )
    } else if proven.is_empty() {
        (
            Status::Partial,
            "No drill failed, but no fault was stopped, so nothing is proven.".to_owned(),
        )
    } else {
        let aside = if tally.warned > 0 {
            ", though the config has a warning"
        } else {
            ""
        };
        let how = if report.unclaimed.is_empty() {
            "when it should and only then"
        } else {
            "on what it claims"
        };
        let modes = count(proven.len(), "failure mode");
        let sample = report
            .canaries
            .iter()
            .find(|canary| canary.sites_untried && canary.score.is_some());
        let sample = sample.map(|canary| {
            format!(
                " The tests were tried on a sample of {}.",
                count(canary.counts.scored(), "bug")
            )
        });
        (
            Status::Proven,
            format!(
                "Every guardrail fired {how}{aside}: {modes} covered.{}",
                sample.unwrap_or_default()
            ),
        )
    }
}

fn modes(report: &Report, status: Status) -> Vec<&'static str> {
    report
        .coverage
        .iter()
        .filter(|row| row.status == status)
        .map(|row| row.failure_mode.name())
        .collect()
}

/// A row's weakest evidence, or a dash when no fault or twin was fed.
pub fn evidence(row: &Coverage) -> String {
    row.evidence
        .map_or("-".to_owned(), |evidence| evidence.to_string())
}

/// What was drilled, in a sentence.
pub fn found(report: &Report) -> Option<String> {
    let name = |subject: &Subject| {
        subject
            .summary
            .as_ref()
            .map_or(subject.name.clone(), |summary| {
                format!("{} ({summary})", subject.name)
            })
    };
    let names: Vec<String> = report
        .provenance
        .as_ref()?
        .guardrails
        .iter()
        .map(name)
        .collect();
    (!names.is_empty()).then(|| {
        format!(
            "Drilled {}.",
            joined(&Vec::from_iter(names.iter().map(String::as_str)), "and")
        )
    })
}

pub fn label(finding: &Finding) -> &'static str {
    match finding.concern {
        _ if finding.lead().is_known_gap() => "KNOWN",
        _ if finding.is_waived() => "WAIVED",
        _ if finding.lead().baseline == Some(Standing::Lost) => "LOST",
        _ if finding.lead().caused_by_sandbox => "SANDBOX",
        Concern::Broken => "BROKEN",
        Concern::Leaky => "LEAKY",
        Concern::Unknown => "SKIPPED",
        Concern::Minor => "MINOR",
        Concern::NotCovered => "OPEN",
    }
}

/// A finding in a sentence. Where its kind gave none, the drill's name says what was expected.
pub fn title(finding: &Finding) -> String {
    let (lead, subjects) = (finding.lead(), some_of(&finding.subjects(), 12));
    match &lead.headline {
        _ if lead.is_known_gap() => format!("Gaps that the baseline accepts: {subjects}."),
        _ if finding.is_list() => format!("Not covered: {subjects}."),
        Some(headline) => headline.clone(),
        None if lead.mutant.is_some() => {
            format!("{}: a seeded bug {}", lead.guardrail, lead.actual)
        }
        None if lead.cause() != lead.id => lead.actual.clone(),
        None => format!("{}: {}", lead.id, lead.actual),
    }
}

/// The id of its first drill, and how many more there are.
pub fn drills(finding: &Finding) -> String {
    some_of(
        &Vec::from_iter(finding.results.iter().map(|result| &result.id)),
        1,
    )
}

/// The one thing to do now.
pub fn next_step(report: &Report, findings: &[Finding]) -> Option<&'static str> {
    let has = |file: &str| {
        report
            .provenance
            .as_ref()
            .is_some_and(|provenance| provenance.files.contains_key(file))
    };
    let first = findings.first().filter(|finding| !finding.is_waived())?;
    let is_fixable = |finding: &Finding| finding.results.iter().any(|result| result.fixable);
    Some(match first.concern {
        _ if first.lead().baseline == Some(Standing::Lost) => {
            "restore what was lost, or accept the loss with `firedrill baseline`."
        }
        _ if is_fixable(first) => {
            "`firedrill --fix fix.patch` writes a patch of the fixes that hold on a copy."
        }
        Concern::Broken | Concern::Unknown => "fix the first finding, and run again.",
        _ if first.lead().mutant.is_some() => {
            "add a test that fails on the first bug; `firedrill replay ID` tries it again."
        }
        _ if has("firedrill.yaml") || has("firedrill.yml") => {
            "`firedrill baseline` accepts today's gaps, so that only a loss fails."
        }
        _ => "`firedrill init` records what is stopped today, so that only a loss fails.",
    })
}

/// A finding as labelled lines of plain text.
pub fn summary(finding: &Finding) -> String {
    let (lead, is_single) = (finding.lead(), !finding.is_list());
    let ids: Vec<&String> = finding.results.iter().map(|result| &result.id).collect();
    let details = [
        ("Place", lead.location.as_ref().map(ToString::to_string)),
        ("Line", lead.excerpt.clone()),
        (
            "Edit",
            lead.mutant
                .as_ref()
                .map(|mutant| format!("- {}\n+ {}", mutant.before.trim(), mutant.after.trim())),
        ),
        ("Misses", finding.example().map(str::to_owned)),
        ("Waiver", excuse(lead)),
        ("Fix", lead.fix.clone()),
    ];
    let details = details
        .into_iter()
        .filter(|_| is_single)
        .chain([("Drills", Some(some_of(&ids, 8)))]);
    format!("{}\n{}", title(finding), labelled(details))
}

pub fn waiver_text(reason: &str, until: Option<Date>) -> String {
    until.map_or_else(
        || reason.to_owned(),
        |until| format!("{reason} (until {until})"),
    )
}

/// Why a waived result does not fail the run.
pub fn excuse(result: &DrillResult) -> Option<String> {
    let by_waiver = result
        .waiver
        .as_ref()
        .map(|waiver| waiver_text(&waiver.reason, waiver.until));
    by_waiver.or_else(|| {
        (result.outcome == Outcome::Waived).then(|| "the score meets minScore".to_owned())
    })
}

/// A result as labelled lines of plain text.
pub fn account(result: &DrillResult) -> String {
    let fields = [
        (
            "Stimulus",
            Some(result.stimulus.clone()).filter(|stimulus| !stimulus.is_empty()),
        ),
        ("Expected", Some(result.expected.clone())),
        ("Actual", Some(result.actual.clone())),
        ("Place", result.location.as_ref().map(ToString::to_string)),
        ("Waiver", excuse(result)),
        ("Fix", result.fix.clone()),
    ];
    labelled(fields)
}

fn labelled(fields: impl IntoIterator<Item = (&'static str, Option<String>)>) -> String {
    let line = |(label, text): (&str, Option<String>)| {
        text.map(|text| {
            format!(
                "{label}:{}{text}",
                if text.starts_with("- ") { "\n" } else { " " }
            )
        })
    };
    fields
        .into_iter()
        .filter_map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// A result's file from the top of the repository, where code hosts look for it, and its line.
pub fn place(report: &Report, result: &DrillResult) -> Option<(String, usize)> {
    let location = result.location.as_ref()?;
    let prefix = report
        .provenance
        .as_ref()
        .map_or("", |provenance| &provenance.prefix);
    let (mut folder, mut file) = (std::path::PathBuf::from(prefix), location.file.as_str());
    while let Some(rest) = file.strip_prefix("../").filter(|_| folder.pop()) {
        file = rest;
    }
    Some((
        folder.join(file).display().to_string(),
        location.line.max(1),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_failure_mode_is_defined_once_and_in_order() {
        let defined: Vec<FailureMode> = definitions()
            .unwrap()
            .iter()
            .map(|definition| definition.name)
            .collect();
        assert_eq!(
            defined,
            [FailureMode::ALL, &[FailureMode::RunItself]].concat()
        );
    }
}
