//! The config keys of a `panel` guardrail, and of each of its members.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::Entry;
use crate::config::values::Positive;
use crate::host::process::Command;
use crate::llm::model::Model;
use crate::llm::prompt::{Syntax, Variables};
use crate::llm::reply::rule::ReplyRule;
use crate::text::words::check_name;

/// The key of the devil's advocate, which is also its name in drill ids.
pub const ADVOCATE: &str = "advocate";

/// Several risk judges that vote on a change, each of which must think for itself.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// The judges that vote, by name, of which two or more are required.
    pub members: BTreeMap<String, MemberSettings>,
    /// A judge that argues against the members whenever they agree too readily (default: none).
    pub advocate: Option<MemberSettings>,
    /// A file with the prompt for each judge that has none of its own (default: the built-in
    /// prompt for a model, and the change as JSON for a command).
    pub prompt: Option<PathBuf>,
    /// More values for every judge's templates (default: none).
    pub variables: Variables,
    /// How many of one judge's calls run at once, up to 64 (default: 4 for a model, and 1 for a
    /// command).
    pub jobs: Option<Positive>,
    /// The cap on each judge's calls, retries included (default: 1,000).
    pub max_calls: Option<Positive>,
    /// Whether replies are read from and written to the cache (default: `true`).
    pub cache: Option<bool>,
}

/// One judge of a panel, which reads and replies as a risk judge does.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a member with `command` or `model`")]
#[schemars(rename = "Member")]
pub struct MemberSettings {
    /// A program that reads the prompt on stdin and prints its reply (required, unless there is a
    /// `model`).
    pub command: Option<Command>,
    /// The model to ask (required, unless there is a `command`).
    pub model: Option<Model>,
    /// A file with the template of this judge's prompt (default: the panel's `prompt`).
    pub prompt: Option<PathBuf>,
    /// A file with the template of this judge's system message (default: none).
    pub system: Option<PathBuf>,
    /// The template language of `prompt` and `system` (default: detected from each file's name and
    /// text).
    pub template: Option<Syntax>,
    /// How to read this judge's answer (default: from a line such as `Verdict: MEDIUM`, or the
    /// `verdict` or `level` key of a JSON reply).
    pub reply: Option<ReplyRule>,
}

impl Settings {
    /// Reads the guardrail's keys, and checks the number and the names of its members.
    pub fn load(entry: &Entry) -> Result<Self> {
        let settings: Self = entry.settings()?;
        if settings.members.len() < 2 {
            let cause = "a panel needs two or more `members`, each with a `command` or a `model`";
            return Err(entry.error("members", cause));
        }
        if settings.members.contains_key(ADVOCATE) {
            return Err(entry.error("members", "`advocate` cannot be used as a member's name"));
        }
        for name in settings.members.keys() {
            check_name(name).map_err(|cause| entry.error("members", cause))?;
        }
        Ok(settings)
    }
}
