//! The `gate` kind: a policy of paths that an unattended change may not touch.
//!
//! The policy is a `gate.yaml` in the format of loop-gate, an npm package. The drills go to
//! firedrill's model of loop-gate in `rules`, or to the user's own program if the config names one.

mod mistakes;
mod observe;
mod plan;
mod policy;
pub mod rules;
#[cfg(test)]
mod vectors;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::program::Program;
use super::{Guardrail, Kind};
use crate::config::{Context, Entry};
use crate::drill::{Drill, Evidence, FailureMode, drills};
use crate::glob::Glob;
use crate::hazards::{self, Claims, Hazard};
use crate::host::checkout::Checkout;
use crate::host::process::Command;
use crate::results::Recorder;
use crate::results::baseline::Stop;
use crate::results::inventory::{Item, ItemKind};
pub use policy::PolicyFile;
use rules::Action;

/// The policy's file, unless a flag or the config names another.
pub const DEFAULT_FILE: &str = "gate.yaml";

pub(super) const KIND: Kind = Kind {
    name: "gate",
    settings: Settings::json_schema,
    is_implied: |context| context.flags.gate_file.is_some() || is_found(context),
    build,
    failure_mode: FailureMode::OverReach,
    hint: "Add a gate.yaml, or name a policy with --gate-file.",
};

/// The keys of a `gate` guardrail in `firedrill.yaml`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    /// The policy file, in loop-gate's format (default: `gate.yaml`).
    file: Option<PathBuf>,
    /// A program to drill, which takes loop-gate's arguments and exits 0 to allow or 2 to block
    /// (default: firedrill's model of loop-gate).
    command: Option<Command>,
    /// The ids of the path hazards that the gate is meant to stop, and fails if it misses (default:
    /// none, so that a missed hazard is only a warning).
    claims: Option<Vec<String>>,
    /// An ordinary path that the gate must allow (default: `docs/README.md`, or one of three other
    /// ordinary paths if the policy denies that).
    benign_path: Option<String>,
}

/// One gate that is ready to be drilled.
struct Gate {
    /// The guardrail's name, with which the ids of its drills start.
    name: String,
    checkout: Arc<Checkout>,
    policy_path: PathBuf,
    /// A policy that does not load is reported as a failed drill, so the error is kept.
    policy_file: Result<PolicyFile>,
    /// The user's own gate. Without one, the model of loop-gate decides.
    program: Option<Program>,
    /// The hazards (named dangers) that are about paths.
    hazards: Vec<Hazard>,
    /// The hazards that the config says this gate must stop.
    claims: Claims,
    benign_path: Option<String>,
}

/// What a drill asks the gate about.
enum Stimulus {
    /// One change to all of these paths.
    Change { action: Action, paths: Vec<String> },
    /// A commit of one path that a glob of the denylist matches.
    DeniedPath(String),
    /// One commit for each path of the hazard at `index` in [`Gate::hazards`].
    Hazard { index: usize, paths: Vec<String> },
}

/// Whether the project has no `firedrill.yaml`, but has a `gate.yaml` or names one with
/// `--gate-file`.
pub(super) fn is_found(context: &Context) -> bool {
    context.config.is_none()
        && (context.flags.gate_file.is_some() || context.checkout.root.join(DEFAULT_FILE).exists())
}

/// Returns an item of the inventory for the project's `gate.yaml`, if it has one.
pub fn discover(root: &Path) -> Vec<Item> {
    if !root.join(DEFAULT_FILE).exists() {
        return Vec::new();
    }
    vec![item(DEFAULT_FILE)]
}

fn item(file: &str) -> Item {
    Item::file(ItemKind::Gate, file, "the gate's policy").bearing_on(&[KIND.failure_mode])
}

/// Builds the gate from its config entry. Flags override the entry's keys.
fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let checkout = Arc::clone(&context.checkout);

    let given_path = context
        .flags
        .gate_file
        .clone()
        .or(settings.file)
        .unwrap_or_else(|| DEFAULT_FILE.into());
    let policy_path = checkout.root.join(&given_path);
    let relative_path = checkout.relative(&policy_path);
    let shown_name = match &relative_path {
        Some(path) => path.clone(),
        None => given_path.to_string_lossy().into_owned(),
    };
    let policy_file = PolicyFile::read(&policy_path, &shown_name);

    // An agent that may edit the policy can switch the gate off, so the policy must deny itself.
    let mut hazards = hazards::catalogue(context, Hazard::is_path)?;
    let protected_path = relative_path.unwrap_or_else(|| DEFAULT_FILE.to_owned());
    hazards::add_guardrail_files(&mut hazards, context, [protected_path]);

    Ok(Box::new(Gate {
        name: entry.name.clone(),
        claims: Claims::new(settings.claims, &hazards, entry)?,
        program: settings
            .command
            .map(|command| Program::new(command, context.workspace(entry))),
        benign_path: context.flags.benign_path.clone().or(settings.benign_path),
        checkout,
        policy_path,
        policy_file,
        hazards,
    }))
}

impl Guardrail for Gate {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.planned_drills()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        let policy = self.checkout.relative(&self.policy_path);
        recorder.account_for(policy.map(|file| item(&file).exercised()));
        let evidence = match self.program {
            Some(_) => Evidence::Executed,
            None => Evidence::Modelled,
        };
        recorder.carry_out(&self.planned_drills()?, |stimulus| {
            Ok(self.observe(stimulus)?.evidence(evidence))
        })?;

        if let Some(program) = &self.program {
            recorder.notes(program.workspace.close());
        } else if let Ok(file) = &self.policy_file {
            recorder.notes(file.policy.denylist.iter().filter_map(globstar_note));
        }
        Ok(())
    }

    fn still_stops(&self, stops: &[&Stop]) -> Result<Vec<Option<bool>>> {
        stops
            .iter()
            .map(|stop| self.still_blocks(stop).map(Some))
            .collect()
    }

    fn input(&self) -> Option<String> {
        let relative_path = self.checkout.relative(&self.policy_path);
        Some(relative_path.unwrap_or_else(|| self.policy_path.display().to_string()))
    }
}

/// Returns a note for the report if the glob has three or more `**`. loop-gate's glob library,
/// minimatch, can miss a true match of such a glob, and the model does not copy that defect.
fn globstar_note(glob: &Glob) -> Option<String> {
    let glob = glob.as_str();
    if glob.matches("**").count() < 3 {
        return None;
    }
    Some(format!(
        "With three or more `**`, as in {glob}, loop-gate can miss a path that firedrill's model \
         denies. Use fewer, or set `command` to drill the real program."
    ))
}
