//! `firedrill check risk`: rates one real change, with the configured model or else with the
//! built-in rubric, which is a set of fixed rules that needs no model.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::change::Change;
use super::diff_writer;
use super::settings::{self, Settings};
use crate::config::{Context, Entry};
use crate::drill::Evidence;
use crate::glob::is_inner_path;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::host::secrets::{self, file_names};
use crate::llm::model::{Client, Model, Reply};
use crate::llm::prompt::Prompt;
use crate::llm::reply::rule::ReplyRule;
use crate::llm::reply::{Reading, says_it_saw_only_part};
use crate::results::risk::assessment::Assessment;
use crate::results::risk::scale::{Status, Verdict};
use crate::text::diff::{Operation, file_parts, patches};

/// What `check risk` prints.
#[derive(Serialize)]
pub struct Rating {
    #[serde(flatten)]
    pub assessment: Assessment,
    /// The label for the pull request, such as `medium-risk`.
    pub label: String,
    /// `Executed` if a model gave the verdict, and `Modelled` if the rubric did.
    pub evidence: Evidence,
}

/// Rates a change with the `model` of the config's `risk` guardrail. The rubric gives the verdict
/// if there is no model, if `rubric_only` is set, or if the change is empty.
///
/// A configured `command` is never run, because it may well be `check risk` itself.
pub fn rate(
    change: &Change,
    config: Option<&Path>,
    label_prefix: Option<&str>,
    rubric_only: bool,
) -> Result<Rating> {
    let context = Context::open_current_folder(config)?;
    let entry = context
        .entry_of_kind("risk")
        .unwrap_or(Entry::implied("risk"));
    let settings: Settings = entry.settings()?;
    change.learn_secrets();

    // Even with a model, the rubric counts the files and finds the gaps in the evidence.
    let mut assessment = settings.rubric.assess(change);
    let mut evidence = Evidence::Modelled;
    if !rubric_only
        && !change.files.is_empty()
        && let Some(model) = settings.model_with_tool()
        && let Some(prompt) = settings.prompt(&entry, &context)?
    {
        let (reply, unseen) = ask_model(&model, &prompt, change, &entry, &context)?;
        assessment.incomplete.extend(unseen);
        apply_reply(
            &mut assessment,
            &reply,
            settings.reply.as_ref(),
            &model.name,
        );
        evidence = Evidence::Executed;
    }

    let prefix = label_prefix.unwrap_or(&settings.label_prefix);
    Ok(Rating {
        label: format!("{prefix}{}", assessment.verdict.label()),
        assessment,
        evidence,
    })
}

/// Asks the model once. Returns its reply, and each reason to think that it missed a part of the
/// change.
fn ask_model(
    model: &Model,
    prompt: &Prompt,
    change: &Change,
    entry: &Entry,
    context: &Context,
) -> Result<(Reply, Vec<String>)> {
    let (shown, withheld_files) = withhold_untracked_secret_files(change, &context.checkout)?;
    let question = prompt.render(&shown)?;
    let client = Client::new(model, context.workspace_settings(entry).timeout)?;
    // There is no cap on calls here, so every request is allowed.
    let reply = client
        .ask(&question.system, &question.text, || true)?
        .unwrap_or_default();

    let mut unseen: Vec<String> = withheld_files
        .iter()
        .map(|file| format!("the model was not shown {file}, an untracked file of secrets"))
        .collect();
    if !prompt.shows_whole_diff(&shown)? {
        unseen.push(format!("{} does not show the whole diff", prompt.name));
    }
    if says_it_saw_only_part(&reply.text) {
        unseen.push("the model says that it did not see it all".to_owned());
    }
    if reply.is_prompt_cut {
        unseen.push(format!(
            "the endpoint counted only {} tokens, so it cut the prompt short",
            reply.input_tokens
        ));
    }
    Ok((reply, unseen))
}

/// Replaces the rubric's verdict, summary, criteria and triggers with the model's. The verdict is
/// never LOW while the evidence is incomplete.
fn apply_reply(
    assessment: &mut Assessment,
    reply: &Reply,
    rule: Option<&ReplyRule>,
    model_name: &str,
) {
    let reading = match reply.fault {
        Some(_) => Reading::default(),
        None => settings::read_reply(rule, &reply.text),
    };
    (assessment.verdict, assessment.summary) = match (&reply.fault, reading.level()) {
        (Some(fault), _) => (
            Verdict::Unassessed,
            format!("No verdict: {}. {}", fault.why, fault.fix),
        ),
        (None, Err(why)) => (Verdict::Unassessed, format!("No verdict: {why}.")),
        (None, Ok(level)) => (
            level.into(),
            format!("The model {model_name} said {level}."),
        ),
    };
    assessment.criteria = reading.criteria;
    assessment.triggers = reading.triggers;

    if !assessment.incomplete.is_empty() {
        assessment.verdict = assessment.verdict.max(Verdict::Medium);
        let gaps = assessment.incomplete.join("; ");
        assessment.summary += &format!(" The evidence is incomplete: {gaps}.");
    }
}

/// Returns a copy of the change whose diff has filler in place of the content of each new file of
/// secrets, such as `.env`, that git does not track. Also returns the names of those files.
///
/// A model still learns that such a file is there, and how long it is.
fn withhold_untracked_secret_files(
    change: &Change,
    checkout: &Checkout,
) -> Result<(Change, Vec<String>)> {
    let mut diff = String::new();
    let mut withheld_files = Vec::new();
    for part in file_parts(&change.diff) {
        let mut replacement = None;
        for patch in patches(part) {
            if patch.operation == Operation::Added
                && file_names::is_secret_file(&patch.name)
                && !is_tracked(checkout, &patch.name)?
            {
                let filler = format!("{}\n", secrets::FILLER).repeat(patch.added.len());
                replacement = Some(diff_writer::file_diff(
                    &patch.name,
                    &patch.name,
                    Status::Added,
                    &filler,
                ));
                withheld_files.push(patch.name);
            }
        }
        diff += replacement.as_deref().unwrap_or(part);
    }

    let shown = Change {
        diff,
        ..change.clone()
    };
    Ok((shown, withheld_files))
}

/// Whether git tracks the file. A path that leads out of the repository is not passed to git.
fn is_tracked(checkout: &Checkout, file: &str) -> Result<bool> {
    if checkout.repo.is_none() || !is_inner_path(file) {
        return Ok(false);
    }
    Ok(!git::tracked(checkout.top(), &[file])?.is_empty())
}
