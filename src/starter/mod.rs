//! Composes the files that `firedrill init` writes: a config for the guardrails that a project has
//! today, and a gate policy.
//!
//! The YAML is put together as text, because it is meant to be read and edited, and so has
//! comments.
//!
//! A *gate* is a guardrail that denies changes to the paths that its policy lists.

mod breaker;
mod ci_steps;
mod claims;
mod policy;
mod yaml;

use std::path::Path;

use anyhow::Result;

use crate::config::Flags;
use crate::config::text::read_if_present;
use crate::drill::Jobs;
use crate::host::checkout::Checkout;
use crate::project::{Project, test_command};
use crate::run::Selection;
pub use policy::gate_policy;
use yaml::plain_or_quoted;

const HEADER: &str = "\
# `claims` lists the hazards that a guard must stop in full. The baseline records what else it stops.
version: 1
";
const FOOTER: &str = "  # To test your agent against planted instructions:
  # injection: { command: ./run-agent.sh }
";

/// A first `firedrill.yaml` for a project.
pub struct StarterConfig {
    pub yaml: String,
    /// Sentences that tell the user what to check or change in it.
    pub notes: Vec<String>,
}

/// The `guardrails` section of the config, while it is being written.
#[derive(Default)]
struct Draft {
    /// Lines of YAML, with their indentation.
    lines: Vec<String>,
    /// Sentences for the user.
    notes: Vec<String>,
}

impl Draft {
    /// Appends a line of YAML, which must bring its own indentation.
    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    /// Adds a sentence for the user, which is not part of the YAML.
    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn has_only_comments(&self) -> bool {
        self.lines
            .iter()
            .all(|line| line.trim_start().starts_with('#'))
    }
}

/// Returns a config for the project at `root`, or `None` if it has no guardrail and no test
/// command.
///
/// This drills the hooks and policies that it finds, to learn what each one stops.
pub fn config(root: &Path, flags: &Flags) -> Result<Option<StarterConfig>> {
    let checkout = Checkout::open(root)?;
    let mut draft = Draft::default();
    if let Some(selection) = Selection::discover(root, flags.clone())? {
        let allow_warnings = false;
        let report = selection.run(Jobs::default(), allow_warnings)?;
        report.require_no_sandbox_problem()?;
        claims::add_guardrails(&mut draft, &report, &checkout);
    }
    breaker::add_breaker(&mut draft, &checkout)?;
    add_verifier(&mut draft, &checkout)?;
    ci_steps::add_workflows(&mut draft, &checkout)?;
    if draft.has_only_comments() {
        return Ok(None);
    }

    // The baseline is recorded with what `--allow` grants, so later runs need the same.
    let grants = flags.sandbox.grants();
    let mut allow = String::new();
    if !grants.is_empty() {
        allow = format!("{}\n", grants.as_config());
        draft.note(format!(
            "The config grants every guardrail {grants}. Move `allow` under the one that needs it."
        ));
    }

    let guardrails = draft.lines.join("\n");
    Ok(Some(StarterConfig {
        yaml: format!("{HEADER}{allow}guardrails:\n{guardrails}\n{FOOTER}"),
        notes: draft.notes,
    }))
}

/// Adds the project's test command to the draft as its `verifier`, if one can be detected.
fn add_verifier(draft: &mut Draft, checkout: &Checkout) -> Result<()> {
    let files = checkout.files()?;
    let Some(tests) = test_command::detect(
        Project::new(&|path| read_if_present(&checkout.root.join(path))),
        files,
    ) else {
        return Ok(());
    };
    draft.line("  verifier:");
    draft.line(format!("    command: {}", plain_or_quoted(&tests.command)));
    if let Some(setup) = tests.setup {
        draft.line(format!("    setup: {}", plain_or_quoted(&setup)));
    }
    if let Some(folder) = tests.copy {
        draft.line(format!("    copy: [{folder}]"));
    }
    draft.line("    # minScore: 0.8  # without it, any surviving mutant that is not in the baseline fails the run");
    Ok(())
}
