//! `firedrill verify`: checks that evidence from `--record` or `--attest` is intact, and that it
//! still matches the project's files.
//!
//! Each check gives *remarks*: a sentence about the evidence, with the exit code that it calls for.
//! The worst remark decides the verdict.

mod evidence_file;
mod page;
mod signature;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use console::Style;
use serde_json::{Value, json};

use super::printing::{print, print_json};
use crate::config::saved;
use crate::config::values::Positive;
use crate::evidence::DEFAULT_MAX_AGE_DAYS;
use crate::evidence::verify::{self, Remark};
use crate::output::Screen;
use crate::results::Exit;
use crate::results::policy::Policy;
use crate::run::current_project::Project;
use evidence_file::EvidenceFile;

#[derive(clap::Args)]
pub struct Verify {
    /// A statement from --attest, a loop-drill.json from --record, or the folder that has one
    #[arg(default_value = ".")]
    file: PathBuf,
    /// The project's folder [default: the folder of loop-drill.json, or the current one for a statement]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Require a signature by someone in this file, which is in ssh-keygen's allowed signers format
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,
    /// Exit 1 if the evidence is older than this [default: the policy's, or 30]
    #[arg(long, value_name = "DAYS")]
    max_age: Option<Positive>,
    /// Exit 2 unless the evidence meets this policy
    #[arg(long, value_name = "FILE")]
    require: Option<PathBuf>,
    /// Check that this is the HTML report which was written with the statement [default: the one beside it]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Exit 0 instead of 1 on evidence that is old or partial
    #[arg(long)]
    allow_warnings: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

impl Verify {
    /// Checks the evidence and prints the remarks, worst first. Returns the worst one's exit code,
    /// unless `--allow-warnings` turns that into 0.
    pub fn execute(self) -> Result<Exit> {
        let evidence = EvidenceFile::read(&self.file)?;
        let today = Project::open(evidence.open_checkout(self.root.as_deref())?)?;
        let policy = match &self.require {
            Some(path) => Some(saved::read_policy(path)?),
            None => None,
        };

        let mut remarks = self.check_file(&evidence)?;
        for remark in self.check_claims(&evidence, &today, policy.as_ref()) {
            // The claims of a record share files, so several may give the same remark.
            if !remarks.contains(&remark) {
                remarks.push(remark);
            }
        }
        let worst = worst_level(&remarks);
        if policy.is_some() && worst != Exit::Failure {
            remarks.push((Exit::Proceed, "it meets the policy".to_owned()));
        }
        remarks.sort_by_key(|(level, _)| Reverse(*level));

        let exit = match worst {
            Exit::Warning if self.allow_warnings => Exit::Proceed,
            other => other,
        };
        if self.json {
            print_json(&as_json(&evidence.name(), &remarks, exit))?;
        } else {
            let verdict = verdict_in_words(worst, &evidence, &today);
            let headline = format!("{} {verdict}.", evidence.name());
            print(&as_text(&headline, &remarks))?;
        }
        Ok(exit)
    }

    /// Checks the file itself: its signature, that it is not empty, and its HTML page.
    fn check_file(&self, evidence: &EvidenceFile) -> Result<Vec<Remark>> {
        let allowed_signers = self.allowed_signers.as_deref();
        let mut remarks = vec![signature::check(&evidence.path, allowed_signers)?];
        if evidence.claims.is_empty() {
            remarks.push((Exit::Failure, "it records no guardrail".to_owned()));
        }
        let recorded_page = evidence
            .claims
            .first()
            .and_then(|claim| claim.page.as_ref());
        remarks.extend(page::check(
            &evidence.path,
            recorded_page,
            self.html.as_deref(),
        ));
        Ok(remarks)
    }

    /// Checks what the evidence says against the project as it is today, and against the policy.
    fn check_claims(
        &self,
        evidence: &EvidenceFile,
        today: &Project,
        policy: Option<&Policy>,
    ) -> Vec<Remark> {
        let now = jiff::Timestamp::now();
        let max_age = match self.max_age {
            Some(Positive(days)) => Some(days),
            None => policy.and_then(|policy| policy.max_age),
        };
        let max_age = max_age.unwrap_or(DEFAULT_MAX_AGE_DAYS);

        let mut remarks = Vec::new();
        for claim in &evidence.claims {
            remarks.extend(verify::check(claim, today, now, max_age));
        }
        if let Some(policy) = policy {
            remarks.extend(verify::check_policy(policy, &evidence.claims, today, now));
        }
        remarks
    }
}

/// Returns the worst exit code that any remark calls for.
fn worst_level(remarks: &[Remark]) -> Exit {
    let levels = remarks.iter().map(|(level, _)| *level);
    levels.max().unwrap_or(Exit::Proceed)
}

/// Returns the words that follow the file's name in the first line of the output.
fn verdict_in_words(worst: Exit, evidence: &EvidenceFile, today: &Project) -> &'static str {
    let mut claims = evidence.claims.iter();
    let is_about_another_repository =
        claims.any(|claim| verify::repository_mismatch(claim, today).is_some());
    match worst {
        Exit::Proceed => "is intact, current and passing",
        Exit::Warning if is_about_another_repository => "is about another repository",
        Exit::Warning => "is old or partial",
        Exit::Failure => "does not hold",
    }
}

/// Returns the word that labels a remark with this exit code.
fn level_name(level: Exit) -> &'static str {
    match level {
        Exit::Proceed => "note",
        Exit::Warning => "warning",
        Exit::Failure => "failure",
    }
}

/// Returns what `--json` prints: the file's name, the remarks and the exit code.
fn as_json(file_name: &str, remarks: &[Remark], exit: Exit) -> Value {
    let findings: Vec<Value> = remarks
        .iter()
        .map(|(level, text)| json!({ "level": level_name(*level), "text": text }))
        .collect();
    json!({ "file": file_name, "findings": findings, "exitCode": exit as u8 })
}

/// Renders the headline, and below it each remark with its label.
fn as_text(headline: &str, remarks: &[Remark]) -> String {
    let screen = Screen::for_stdout();
    let mut output = screen.line(headline);
    for (level, text) in remarks {
        output += &screen.field(level_name(*level), &Style::new(), text);
    }
    output
}
