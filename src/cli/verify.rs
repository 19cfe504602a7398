//! `firedrill verify`: is the evidence intact, and still about today's files?

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::print;
use crate::config::text::{DATA_LIMIT_MIB, Text};
use crate::config::values::Positive;
use crate::evidence::verify::{Today, check};
use crate::evidence::{RECORD, record, statement};
use crate::host::checkout::Checkout;
use crate::host::signing;
use crate::output::{Screen, json};
use crate::results::Exit;
use crate::run::inputs;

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
    /// Older evidence gives exit 1
    #[arg(long, value_name = "DAYS", default_value = "30")]
    max_age: Positive,
    /// Exit 0 instead of 1 on evidence that is old or partial
    #[arg(long)]
    allow_warnings: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub fn execute(self) -> Result<Exit> {
        let file = if self.file.is_dir() { self.file.join(RECORD) } else { self.file.clone() };
        let name = file.display().to_string();
        let text = Text::read(&file, &name, DATA_LIMIT_MIB)
            .context("there is no evidence to verify; write some with --record or --attest")?;
        let make = "`firedrill report REPORT.json --attest FILE` makes some from a report";
        ensure!(!text.content.starts_with('<'), "{name} is a rendered report, not evidence; {make}");
        let value: Value = text.json()?;
        ensure!(value.get("results").is_none(), "{name} is a report, not evidence; {make}");
        let is_statement = statement::is_statement(&value);
        let claims =
            if is_statement { statement::claim(&value).map(|claim| vec![claim]) } else { record::claims(&value) };
        let claims = claims.with_context(|| format!("{name} is no usable evidence"))?;

        let beside = file.parent().filter(|folder| !is_statement && !folder.as_os_str().is_empty());
        let checkout = Arc::new(Checkout::open(self.root.as_deref().or(beside).unwrap_or(Path::new(".")))?);
        let today = Today {
            now: jiff::Timestamp::now(),
            commit: checkout.repo.as_ref().and_then(|repo| repo.head.as_deref()),
            settings: &inputs::settings_in(&checkout)?,
            digest_of: &|path| inputs::digest_of(&checkout.root.join(path)),
            max_age_days: self.max_age.0,
        };
        let mut remarks = vec![self.signature(&file)?];
        remarks.extend(claims.is_empty().then(|| (Exit::Failure, "it records no guardrail".to_owned())));
        for remark in claims.iter().flat_map(|claim| check(claim, &today)) {
            remarks.extend((!remarks.contains(&remark)).then_some(remark));
        }
        remarks.sort_by_key(|(exit, _)| std::cmp::Reverse(*exit as u8));
        let worst = remarks[0].0;
        let exit = if worst == Exit::Warning && self.allow_warnings { Exit::Proceed } else { worst };
        let level = |exit: Exit| ["note", "warning", "failure"][exit as usize];
        let verdict = ["is intact, current and passing", "is old or partial", "does not hold"][worst as usize];
        print(&if self.json {
            let findings: Value =
                remarks.iter().map(|(exit, text)| json!({ "level": level(*exit), "text": text })).collect();
            json::render(&json!({ "file": name, "findings": findings, "exitCode": exit as u8 }))?
        } else {
            let (screen, plain) = (Screen::for_stdout(), console::Style::new());
            screen.line(&format!("{name} {verdict}."))
                + &remarks.iter().map(|(exit, text)| screen.field(level(*exit), &plain, text)).collect::<String>()
        })?;
        Ok(exit)
    }

    fn signature(&self, file: &Path) -> Result<(Exit, String)> {
        let (content, signature) = (std::fs::read(file)?, signing::signature_of(file));
        Ok(match (signature.exists(), &self.allowed_signers) {
            (false, None) => {
                (Exit::Proceed, "it is unsigned, so this shows only that it is fresh, not who wrote it".to_owned())
            }
            (false, Some(_)) => (Exit::Failure, format!("it is unsigned: there is no {}", signature.display())),
            _ if !signing::is_intact(&content, &signature)? => {
                (Exit::Failure, "it was altered: the signature does not match it".to_owned())
            }
            (true, None) => (
                Exit::Proceed,
                "its signature matches, but whose it is was not checked; pass --allowed-signers".to_owned(),
            ),
            (true, Some(allowed)) => match signing::signer(&content, &signature, allowed)? {
                Some(signer) => (Exit::Proceed, format!("it is signed by {signer}")),
                None => (Exit::Failure, format!("it is signed by a key that {} does not allow", allowed.display())),
            },
        })
    }
}
