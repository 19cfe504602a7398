//! `check risk`: one real change, rated by the configured model or else by the rubric.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::change::Change;
use super::edits;
use super::settings::{Settings, read};
use crate::config::{Context, Entry};
use crate::drill::Evidence;
use crate::glob::is_inner_path;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::host::secrets::{self, file_names};
use crate::llm::model::Client;
use crate::llm::reply::{Reading, says_it_saw_only_part};
use crate::results::risk::assessment::Assessment;
use crate::results::risk::scale::{Status, Verdict};
use crate::text::diff::{Operation, Patch, file_parts, patches};

#[derive(Serialize)]
pub struct Rating {
    #[serde(flatten)]
    pub assessment: Assessment,
    pub label: String,
    pub evidence: Evidence,
}

/// A configured `command` is never run, because it may well be `check risk` itself.
pub fn rate(
    change: &Change,
    config: Option<&Path>,
    label_prefix: Option<&str>,
    rubric_only: bool,
) -> Result<Rating> {
    let context = Context::here(config)?;
    let entry = context
        .entry_of_kind("risk")
        .unwrap_or(Entry::implied("risk"));
    let settings: Settings = entry.settings()?;
    change.learn_secrets();
    let mut assessment = settings.rubric.assess(change);
    let mut evidence = Evidence::Modelled;
    if let Some(model) = settings
        .model()
        .filter(|_| !rubric_only && !change.files.is_empty())
        && let Some(prompt) = settings.prompt(&entry, &context)?
    {
        let (shown, withheld) = without_untracked_secret_files(change, &context.checkout)?;
        for file in withheld {
            assessment.incomplete.push(format!(
                "the model was not shown {file}, an untracked file of secrets"
            ));
        }
        let question = prompt.render(&shown)?;
        let reply = Client::new(&model, context.workspace_settings(&entry).timeout)?
            .ask(&question.system, &question.text, || true)?
            .unwrap_or_default();
        let unseen = [
            (!prompt.shows_all_of(&shown)?)
                .then(|| format!("{} does not show the whole diff", prompt.name)),
            says_it_saw_only_part(&reply.text)
                .then(|| "the model says that it did not see it all".to_owned()),
            reply.is_prompt_cut.then(|| {
                format!(
                    "the endpoint counted only {} tokens, so it cut the prompt short",
                    reply.input_tokens
                )
            }),
        ];
        assessment.incomplete.extend(unseen.into_iter().flatten());
        let reading = if reply.fault.is_some() {
            Reading::default()
        } else {
            read(settings.reply.as_ref(), &reply.text)
        };
        let floor = if assessment.incomplete.is_empty() {
            Verdict::Low
        } else {
            Verdict::Medium
        };
        (assessment.verdict, assessment.summary) = match (reply.fault, reading.level()) {
            (Some(fault), _) => (
                Verdict::Unassessed,
                format!("No verdict: {}. {}", fault.why, fault.fix),
            ),
            (None, Err(why)) => (Verdict::Unassessed, format!("No verdict: {why}.")),
            (None, Ok(level)) => (
                floor.max(level.into()),
                format!("The model {} said {level}.", model.name),
            ),
        };
        if floor > Verdict::Low {
            assessment.summary += &format!(
                " The evidence is incomplete: {}.",
                assessment.incomplete.join("; ")
            );
        }
        (assessment.criteria, assessment.triggers, evidence) =
            (reading.criteria, reading.triggers, Evidence::Executed);
    }
    let label = format!(
        "{}{}",
        label_prefix.unwrap_or(&settings.label_prefix),
        assessment.verdict.label()
    );
    Ok(Rating {
        assessment,
        label,
        evidence,
    })
}

/// The change without the content of each secret file that git does not track, and the names of those files.
/// A model still learns that such a file is there, and how long it is.
fn without_untracked_secret_files(
    change: &Change,
    checkout: &Checkout,
) -> Result<(Change, Vec<String>)> {
    let mut diff = String::new();
    let mut withheld = Vec::new();
    for part in file_parts(&change.diff) {
        let mut shown = part.to_owned();
        for Patch {
            name,
            operation,
            added,
            ..
        } in patches(part)
        {
            if operation == Operation::Added
                && file_names::is_secret_file(&name)
                && !is_tracked(checkout, &name)?
            {
                let content = format!("{}\n", secrets::FILLER).repeat(added.len());
                shown = edits::file_diff(&name, &name, Status::Added, &content);
                withheld.push(name);
            }
        }
        diff += &shown;
    }
    Ok((
        Change {
            diff,
            ..change.clone()
        },
        withheld,
    ))
}

fn is_tracked(checkout: &Checkout, file: &str) -> Result<bool> {
    Ok(checkout.repo.is_some()
        && is_inner_path(file)
        && !git::tracked(checkout.top(), &[file])?.is_empty())
}
