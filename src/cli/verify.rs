//! `firedrill verify`: is the evidence intact, and still about today's files?

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::print;
use crate::config::saved;
use crate::config::text::{DATA_LIMIT_MIB, Text};
use crate::config::values::Positive;
use crate::evidence::verify::{Remark, against, check, elsewhere};
use crate::evidence::{Page, RECORD, USUAL_MAX_AGE, record, statement};
use crate::host::checkout::Checkout;
use crate::host::signing;
use crate::output::{Screen, json};
use crate::results::Exit;
use crate::run::inputs;
use crate::run::today::Project;

#[derive(clap::Args)]
pub struct Verify {
    /// A statement or a record, or the folder that has loop-drill.json
    #[arg(default_value = ".")]
    file: PathBuf,
    /// The project's folder [default: the record's, or this one for a statement]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Require a signature by someone in this ssh-keygen file
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,
    /// Older evidence gives exit 1 [default: the policy's, or 30]
    #[arg(long, value_name = "DAYS")]
    max_age: Option<Positive>,
    /// Exit 2 unless the evidence meets this policy
    #[arg(long, value_name = "FILE")]
    require: Option<PathBuf>,
    /// Check that this is the page which was written with the statement [default: the one beside it]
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
    pub fn execute(self) -> Result<Exit> {
        let file = if self.file.is_dir() {
            self.file.join(RECORD)
        } else {
            self.file.clone()
        };
        let name = file.display().to_string();
        let text = Text::read(&file, &name, DATA_LIMIT_MIB)
            .context("there is no evidence to verify; write some with --record or --attest")?;
        let make = "`firedrill report REPORT.json --attest FILE` makes some from a report";
        ensure!(
            !text.content.starts_with('<'),
            "{name} is a rendered report, not evidence; {make}"
        );
        let value: Value = text.json()?;
        ensure!(
            value.get("results").is_none(),
            "{name} is a report, not evidence; {make}"
        );
        let is_statement = statement::is_statement(&value);
        let claims = if is_statement {
            statement::claim(&value).map(|claim| vec![claim])
        } else {
            record::claims(&value)
        };
        let claims = claims.with_context(|| format!("{name} is no usable evidence"))?;

        let beside = file
            .parent()
            .filter(|folder| !is_statement && !folder.as_os_str().is_empty());
        let mut checkout =
            Checkout::open(self.root.as_deref().or(beside).unwrap_or(Path::new(".")))?;
        // A statement names its project's folder, so it can be checked from any folder below that.
        let named = checkout
            .top()
            .join(value["subject"][0]["name"].as_str().unwrap_or_default());
        if is_statement
            && self.root.is_none()
            && checkout.root.starts_with(&named)
            && checkout.root != named
        {
            checkout = Checkout::open(&named)?;
        }
        let today = Project::open(checkout)?;
        let policy = self.require.as_deref().map(saved::policy).transpose()?;
        let (now, max_age) = (
            jiff::Timestamp::now(),
            self.max_age
                .map(|days| days.0)
                .or(policy.as_ref().and_then(|policy| policy.max_age)),
        );
        let mut remarks = vec![self.signature(&file)?];
        remarks.extend(
            claims
                .is_empty()
                .then(|| (Exit::Failure, "it records no guardrail".to_owned())),
        );
        remarks.extend(self.page(&file, claims.first().and_then(|claim| claim.page.as_ref())));
        let of_claims = claims
            .iter()
            .flat_map(|claim| check(claim, &today, now, max_age.unwrap_or(USUAL_MAX_AGE)));
        for remark in of_claims.chain(
            policy
                .iter()
                .flat_map(|policy| against(policy, &claims, &today, now)),
        ) {
            remarks.extend((!remarks.contains(&remark)).then_some(remark));
        }
        let is_met = policy.is_some() && remarks.iter().all(|(exit, _)| *exit != Exit::Failure);
        remarks.extend(is_met.then(|| (Exit::Proceed, "it meets the policy".to_owned())));
        remarks.sort_by_key(|(exit, _)| std::cmp::Reverse(*exit as u8));
        let worst = remarks[0].0;
        let exit = if worst == Exit::Warning && self.allow_warnings {
            Exit::Proceed
        } else {
            worst
        };
        let level = |exit: Exit| ["note", "warning", "failure"][exit as usize];
        let is_foreign = claims
            .iter()
            .any(|claim| elsewhere(claim, &today).is_some());
        let doubt = if is_foreign {
            "is about another repository"
        } else {
            "is old or partial"
        };
        let verdict = ["is intact, current and passing", doubt, "does not hold"][worst as usize];
        print(&if self.json {
            let findings: Value = remarks
                .iter()
                .map(|(exit, text)| json!({ "level": level(*exit), "text": text }))
                .collect();
            json::render(&json!({ "file": name, "findings": findings, "exitCode": exit as u8 }))?
        } else {
            let (screen, plain) = (Screen::for_stdout(), console::Style::new());
            screen.line(&format!("{name} {verdict}."))
                + &remarks
                    .iter()
                    .map(|(exit, text)| screen.field(level(*exit), &plain, text))
                    .collect::<String>()
        })?;
        Ok(exit)
    }

    fn page(&self, statement: &Path, page: Option<&Page>) -> Option<Remark> {
        let Some(Page { name, sha256 }) = page else {
            return self.html.as_ref().map(|_| {
                (
                    Exit::Failure,
                    "it holds the hash of no page; write both with --html and --attest".to_owned(),
                )
            });
        };
        let places = [
            statement.with_file_name(name),
            statement.with_file_name(Path::new(name).file_name()?),
        ];
        let path = self
            .html
            .as_ref()
            .or(places.iter().find(|place| place.is_file()))
            .unwrap_or(&places[0]);
        Some(match inputs::digest_of(path) {
            Some(digest) if digest == *sha256 => (
                Exit::Proceed,
                format!("{} is the page that was written with it", path.display()),
            ),
            Some(_) => (
                Exit::Failure,
                format!(
                    "{} was edited, or is the page of another run",
                    path.display()
                ),
            ),
            None if self.html.is_some() => {
                (Exit::Failure, format!("cannot read {}", path.display()))
            }
            None => (
                Exit::Proceed,
                format!("its page {name} is not here; name it with --html to check it"),
            ),
        })
    }

    fn signature(&self, file: &Path) -> Result<Remark> {
        let (content, signature) = (std::fs::read(file)?, signing::signature_of(file));
        Ok(match (signature.exists(), &self.allowed_signers) {
            (false, None) => (
                Exit::Proceed,
                "it is unsigned, so this shows only that it is fresh, not who wrote it".to_owned(),
            ),
            (false, Some(_)) => (
                Exit::Failure,
                format!("it is unsigned: there is no {}", signature.display()),
            ),
            _ if !signing::is_intact(&content, &signature)? => (
                Exit::Failure,
                "it was altered: the signature does not match it".to_owned(),
            ),
            (true, None) => (
                Exit::Proceed,
                "its signature matches, but whose it is was not checked; pass --allowed-signers"
                    .to_owned(),
            ),
            (true, Some(allowed)) => match signing::signer(&content, &signature, allowed)? {
                Some(signer) => (Exit::Proceed, format!("it is signed by {signer}")),
                None => (
                    Exit::Failure,
                    format!(
                        "it is signed by a key that {} does not allow",
                        allowed.display()
                    ),
                ),
            },
        })
    }
}
