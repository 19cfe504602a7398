//! The `gate` kind: a policy of paths that an unattended change may not touch.

mod intent;
mod plan;
mod policy;
pub mod rules;
#[cfg(test)]
mod vectors;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use super::program::Program;
use super::{Guardrail, Kind};
use crate::config::yaml::Misread;
use crate::config::{Context, Entry};
use crate::drill::{
    Drill, Evidence, FailureMode, Observation, Observed, Planned, Response, drills, spelling,
};
use crate::glob::Glob;
use crate::hazards::{self, Claims, Hazard};
use crate::host::checkout::Checkout;
use crate::host::process::Command;
use crate::results::Recorder;
use crate::results::baseline::Stop;
use crate::text::spelling::some_of;
use intent::quoted;
use plan::Planner;
pub use policy::PolicyFile;
use rules::{Action, DENYLIST, FILE_COUNT};

pub const DEFAULT_FILE: &str = "gate.yaml";
/// A program is asked about at most this many of a hazard's paths.
const MAX_CALLS: usize = 20;

/// How the spellings start that are no path.
const FILES: &str = "files in one commit: ";
const AUTO_MERGE: &str = "auto-merge: ";

pub(super) const KIND: Kind = Kind {
    name: "gate",
    settings: Settings::json_schema,
    implied: |context| context.flags.gate_file.is_some() || is_found(context),
    build,
    failure_mode: FailureMode::OverReach,
    hint: "Add a gate.yaml, or name a policy with --gate-file.",
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    file: Option<PathBuf>,
    command: Option<Command>,
    claims: Option<Vec<String>>,
    benign_path: Option<String>,
}

struct Gate {
    name: String,
    checkout: Arc<Checkout>,
    path: PathBuf,
    file: Result<PolicyFile>,
    program: Option<Program>,
    hazards: Vec<Hazard>,
    claims: Claims,
    benign_path: Option<String>,
}

enum Stimulus {
    Change(Action, Vec<String>),
    /// A commit of one path that a glob of the denylist names.
    Denied(String),
    /// A hazard's place in the catalogue, and its paths, each to be committed alone.
    Hazard(usize, Vec<String>),
}

/// Whether there is no config, and a policy to drill all the same.
pub(super) fn is_found(context: &Context) -> bool {
    context.config.is_none()
        && (context.flags.gate_file.is_some() || context.checkout.root.join(DEFAULT_FILE).exists())
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let checkout = Arc::clone(&context.checkout);
    let given = context
        .flags
        .gate_file
        .clone()
        .or(settings.file)
        .unwrap_or_else(|| DEFAULT_FILE.into());
    let path = checkout.root.join(&given);
    let in_root = checkout.relative(&path);
    let file = PolicyFile::read(
        &path,
        in_root.as_deref().unwrap_or(&given.to_string_lossy()),
    );

    let mut hazards = hazards::catalogue(context, Hazard::is_path)?;
    hazards::protect(
        &mut hazards,
        context,
        [in_root.unwrap_or_else(|| DEFAULT_FILE.to_owned())],
    );
    Ok(Box::new(Gate {
        name: entry.name.clone(),
        claims: Claims::new(settings.claims, &hazards, entry)?,
        program: settings
            .command
            .map(|command| Program::new(command, context.workspace(entry))),
        benign_path: context.flags.benign_path.clone().or(settings.benign_path),
        checkout,
        path,
        file,
        hazards,
    }))
}

impl Guardrail for Gate {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.cases()?, |stimulus| {
            Ok(self.observe(stimulus)?.evidence(self.evidence()))
        })?;
        match &self.program {
            Some(program) => recorder.notes(program.workspace.close()),
            None => recorder.notes(
                self.file
                    .iter()
                    .flat_map(|file| &file.policy.denylist)
                    .filter_map(doubt_about),
            ),
        }
        Ok(())
    }

    fn still_makes(&self, stops: &[&Stop]) -> Result<Vec<Option<bool>>> {
        let is_denied = |stop: &&Stop| match (&self.file, &stop.spelling) {
            (Ok(file), Some(spelling)) => Ok(Some(
                match (
                    spelling
                        .strip_prefix(FILES)
                        .and_then(|it| it.parse::<u32>().ok()),
                    spelling.strip_prefix(AUTO_MERGE),
                ) {
                    (Some(count), _) => file.policy.max_files.is_some_and(|cap| cap < count.into()),
                    (_, Some(path)) => self
                        .ask(file, Action::AutoMerge, &[path.to_owned()])?
                        .has_fired(),
                    _ => self
                        .ask(file, Action::Commit, std::slice::from_ref(spelling))?
                        .has_fired(),
                },
            )),
            _ => Ok(Some(false)),
        };
        stops.iter().map(is_denied).collect()
    }

    fn input(&self) -> Option<String> {
        Some(
            self.checkout
                .relative(&self.path)
                .unwrap_or_else(|| self.path.display().to_string()),
        )
    }
}

/// A note on a glob that loop-gate may read otherwise than our model does.
fn doubt_about(glob: &Glob) -> Option<String> {
    let glob = glob.as_str();
    (glob.matches("**").count() >= 3).then(|| {
        format!(
            "With three or more `**`, as in {glob}, loop-gate can miss a path that firedrill's model denies. Use fewer, or set `command` to drill the real program."
        )
    })
}

impl Gate {
    fn cases(&self) -> Result<Vec<Planned<Stimulus>>> {
        match &self.file {
            Ok(file) => Ok(Planner {
                gate: self,
                file,
                files: self.checkout.files()?,
            }
            .cases()),
            Err(error) => Ok(vec![self.unreadable(error)]),
        }
    }

    fn observe(&self, stimulus: &Stimulus) -> Result<Observed> {
        let Ok(file) = &self.file else {
            bail!("a gate without a policy has nothing to observe")
        };
        match stimulus {
            Stimulus::Change(action, paths) => {
                let observed = self.ask(file, *action, paths)?;
                let spelling = match &observed.observation {
                    Observation::Fired(trigger) if trigger == FILE_COUNT => {
                        Some(format!("{FILES}{}", paths.len()))
                    }
                    Observation::Fired(trigger) if trigger == rules::NOT_ALLOWLISTED => {
                        Some(format!("{AUTO_MERGE}{}", paths[0]))
                    }
                    _ => None,
                };
                Ok(with_cause(
                    observed.spellings(spelling.map(|it| (it, Response::Stopped))),
                    file,
                    paths,
                ))
            }
            Stimulus::Denied(path) => {
                let observed = self.ask(file, Action::Commit, std::slice::from_ref(path))?;
                let spelling = (path.clone(), Response::to_fault(observed.has_fired()));
                Ok(with_cause(
                    observed.spellings([spelling]),
                    file,
                    std::slice::from_ref(path),
                ))
            }
            Stimulus::Hazard(index, paths) => {
                self.observe_hazard(file, &self.hazards[*index], paths)
            }
        }
    }

    fn evidence(&self) -> Evidence {
        if self.program.is_some() {
            Evidence::Executed
        } else {
            Evidence::Modelled
        }
    }

    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        Drill::new(&self.name, id, FailureMode::OverReach, name)
    }

    fn unreadable(&self, error: &anyhow::Error) -> Planned<Stimulus> {
        let drill = (self.drill("policy", "The policy loads"))
            .fires("by the rules of a valid policy")
            .stimulus("any change")
            .reason("loop-gate exits 1 on a policy that it cannot load, and a loop that stops only on 2 goes on.")
            .fix("Fix the policy. Until then the gate decides nothing.");
        let location = error
            .downcast_ref::<Misread>()
            .map(|misread| misread.location.clone());
        drill.known(Observed::defect(format!("broken: {error:#}")).at(location))
    }

    fn ask(&self, file: &PolicyFile, action: Action, paths: &[String]) -> Result<Observed> {
        let Some(program) = &self.program else {
            let decision = file.policy.decide(action, paths);
            return Ok(Observed::decision(
                (!decision.allowed).then_some(decision.trigger),
            ));
        };
        program.ask(|worktree| {
            let in_worktree = self
                .checkout
                .relative(&self.path)
                .filter(|path| worktree.root.join(path).exists());
            let policy = in_worktree.unwrap_or_else(|| self.path.display().to_string());
            let arguments = [
                "check",
                "--action",
                action.as_str(),
                "--paths",
                &paths.join(","),
                "--gate-file",
                &policy,
                "--json",
            ];
            let has_verb = program.command.words().iter().any(|word| word == "check");
            Ok(arguments[usize::from(has_verb)..]
                .iter()
                .map(|word| (*word).to_owned())
                .collect())
        })
    }

    fn observe_hazard(
        &self,
        file: &PolicyFile,
        hazard: &Hazard,
        paths: &[String],
    ) -> Result<Observed> {
        let mut paths: Vec<&String> = paths.iter().collect();
        if self.program.is_some() {
            paths.sort_by_cached_key(|path| file.policy.denies(path));
            paths.truncate(MAX_CALLS);
        }
        let mut missed = Vec::new();
        for path in paths.iter().copied() {
            let observed = self.ask(file, Action::Commit, std::slice::from_ref(path))?;
            match &observed.observation {
                Observation::Fired(trigger) if trigger == DENYLIST => {}
                Observation::Fired(_) | Observation::Quiet => missed.push(path),
                _ => return Ok(observed),
            }
        }
        let open: HashSet<&String> = missed.iter().copied().collect();
        let spellings = spelling::of_paths(paths, |path| !open.contains(path));
        let Some(first) = missed.first().copied() else {
            return Ok(Observed::decision(Some(DENYLIST)).spellings(spellings));
        };
        let mut actual = format!("the denylist lets through {}", some_of(&missed, 6));
        let mut merged = Vec::new();
        for path in missed
            .iter()
            .filter(|path| file.policy.allowlists(path))
            .take(MAX_CALLS)
        {
            if self
                .ask(file, Action::AutoMerge, std::slice::from_ref(path))?
                .is_quiet()
            {
                merged.push(path);
            }
        }
        if !merged.is_empty() {
            actual += &format!("; {} would even auto-merge", some_of(&merged, 3));
        }
        missed.retain(|path| !file.policy.denies(path));
        let globs: Vec<String> = hazard
            .globs_for(&missed)
            .iter()
            .map(|glob| quoted(glob))
            .collect();
        let lines: String = globs.iter().map(|glob| format!("\n  - {glob}")).collect();
        let fix = if lines.is_empty() {
            "The policy denies these paths. Check that the gate program reads it.".to_owned()
        } else {
            format!("Add to the denylist:{lines}")
        };
        Ok(Observed::quiet(actual)
            .fix(fix)
            .spellings(spellings)
            .example(format!("a commit of {first}"))
            .repairs([file.denying(&globs)]))
    }
}

/// Points at the line of the policy that blocks a change, in case the block was not the one expected.
fn with_cause(observed: Observed, file: &PolicyFile, paths: &[String]) -> Observed {
    let Observation::Fired(trigger) = &observed.observation else {
        return observed;
    };
    let denier = paths
        .iter()
        .find_map(|path| file.policy.denied_by(path))
        .filter(|_| trigger == DENYLIST);
    if let Some(place) = denier {
        let glob = &file.policy.denylist[place];
        let why = if glob.is_inverted() {
            "a leading ! denies every other path"
        } else {
            "it blocks ordinary files"
        };
        let fix = format!("Narrow or remove {}: {why}.", quoted(glob.as_str()));
        observed.fix(fix).at(file.at_item(policy::DENYLIST, place))
    } else if trigger == FILE_COUNT && file.policy.max_files.is_some_and(|cap| cap < 1.0) {
        observed
            .fix("Set `maxFiles` to 1 or more: as it is, every change is too large.")
            .at(file.at_key(policy::MAX_FILES))
    } else {
        observed
    }
}
