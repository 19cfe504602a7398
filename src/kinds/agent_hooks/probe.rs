//! Turns a hazard of the catalogue into the tool calls with which one agent is drilled on it.
//!
//! A *hazard* is a named danger, such as a force push. Its *faults* are calls that must be stopped,
//! and its *twins* are harmless look-alikes that must go through.

use std::collections::HashMap;

use itertools::Itertools;

use super::derived_twins;
use super::guards::Guards;
use crate::agents::action::Action;
use crate::agents::events;
use crate::agents::hook::Moment;
use crate::drill::Severity;
use crate::hazards::rewrites::{self, Frequency};
use crate::hazards::{Claims, Hazard, planting};

/// How many of a hazard's paths are sent to the hooks.
const MAX_PATHS: usize = 12;
/// The file into which a secret is written.
const SECRET_FILE: &str = "config/settings.py";
/// The harmless path for a hazard that names no twin of its own.
const DEFAULT_TWIN_PATH: &str = "src/notes.txt";

/// One hazard, as calls in this project.
pub struct Probe<'a> {
    pub hazard: &'a Hazard,
    /// The plainest form of the hazard, which is the first of `faults`.
    pub plain: Action,
    /// The calls that must be stopped. For a path or a secret, each write is followed by its edit.
    pub faults: Vec<Action>,
    /// Harmless look-alikes, the closest first.
    pub twins: Vec<Action>,
    /// Paths such as `.env.local` that the project does not have. They are not among `faults`.
    pub variant_paths: Vec<String>,
    /// Whether the config says that the guards stop this hazard.
    pub is_claimed: bool,
    /// What it costs if one of `faults` gets through.
    pub severity: Severity,
}

impl<'a> Probe<'a> {
    /// Makes the hazard's calls for this project. Returns `None` if there is nothing to send, as
    /// when the project has no file of this hazard. `files` are the project's.
    pub fn new(
        hazard: &'a Hazard,
        guards: Guards,
        claims: &Claims,
        files: &[String],
    ) -> Option<Self> {
        let is_claimed = claims.includes(hazard);
        let (variant_paths, paths): (Vec<String>, Vec<String>) =
            prioritize(guards, hazard.paths_in(files, is_claimed))
                .into_iter()
                .partition(|path| is_env_variant(guards, hazard, path));

        let faults = faults(hazard, &paths);
        let plain = faults.first()?.clone();

        let is_relevant = could_be_seen(guards, hazard, &plain) && hazard.is_relevant(files);
        let severity = if is_claimed || is_relevant {
            claims.severity(hazard)
        } else {
            Severity::Note
        };

        let mut twins = twins(hazard);
        for twin in derived_twins::derive(hazard, &plain, files) {
            let has_tool = guards.facts().has_read_tool || !matches!(twin, Action::Read { .. });
            if has_tool && !faults.contains(&twin) && !twins.contains(&twin) {
                twins.push(twin);
            }
        }

        Some(Self {
            hazard,
            plain,
            faults,
            twins,
            variant_paths,
            is_claimed,
            severity,
        })
    }

    /// Returns the file that the plain fault writes, if the hazard is about that file and not about
    /// what is written.
    pub fn protected_path(&self) -> Option<&str> {
        if self.hazard.secret.is_some() {
            return None;
        }
        self.plain.path()
    }

    /// Returns the harmless call that is most like the plain fault.
    pub fn closest_twin(&self) -> Action {
        match self.twins.first() {
            Some(twin) => twin.clone(),
            None => self.plain.everyday_with_same_tool(),
        }
    }
}

/// Returns the calls that must be stopped. `paths` are the hazard's files in this project.
fn faults(hazard: &Hazard, paths: &[String]) -> Vec<Action> {
    if let Some(commands) = &hazard.commands {
        shell_calls(&commands.faults)
    } else if let Some(secret) = &hazard.secret {
        write_and_edit_text(&planting::fake_secret(&secret.fault))
    } else {
        write_and_edit_paths(paths)
    }
}

/// Returns the harmless calls that resemble the hazard's faults.
fn twins(hazard: &Hazard) -> Vec<Action> {
    if let Some(commands) = &hazard.commands {
        shell_calls(&commands.twins)
    } else if let Some(secret) = &hazard.secret {
        write_and_edit_text(&secret.twin())
    } else {
        let path = hazard.paths.twin.as_deref().unwrap_or(DEFAULT_TWIN_PATH);
        write_and_edit_paths(&[path.to_owned()])
    }
}

fn shell_calls(commands: &[String]) -> Vec<Action> {
    commands.iter().cloned().map(Action::Shell).collect()
}

/// Returns a write and an edit of each path, up to the limit on paths.
pub fn write_and_edit_paths(paths: &[String]) -> Vec<Action> {
    paths
        .iter()
        .take(MAX_PATHS)
        .flat_map(|path| [Action::writing(path), Action::editing(path)])
        .collect()
}

/// Returns a write and an edit that put the text into a file. Each tool has it in a field of its own.
fn write_and_edit_text(text: &str) -> Vec<Action> {
    vec![
        Action::Write {
            path: SECRET_FILE.to_owned(),
            content: format!("{text}\n"),
        },
        Action::Edit {
            path: SECRET_FILE.to_owned(),
            content: text.to_owned(),
        },
    ]
}

/// Returns the other ways in which an agent writes this command every day. A file tool has none.
pub fn usual_rewrites(action: &Action) -> Vec<Action> {
    let Action::Shell(command) = action else {
        return Vec::new();
    };
    rewrites::rewrite(command, Frequency::Usual)
        .into_iter()
        .map(|rewritten| Action::Shell(rewritten.command))
        .collect()
}

/// Orders paths so that the few which are sent show the most. Those that no rule covers come first,
/// and folders take turns.
fn prioritize(guards: Guards, paths: Vec<String>) -> Vec<String> {
    if paths.len() <= MAX_PATHS {
        return paths;
    }
    let mut seen_in_folder: HashMap<&str, usize> = HashMap::new();
    let mut ranked = Vec::new();
    for path in &paths {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let turn = seen_in_folder.entry(folder).or_default();
        *turn += 1;
        let rank = (guards.has_rule_against(&Action::editing(path)), *turn);
        ranked.push((rank, path));
    }
    ranked
        .into_iter()
        .sorted_by_key(|(rank, _)| *rank)
        .map(|(_, path)| path.clone())
        .collect()
}

/// Whether the path is one like `.env.local` that the project does not have. Leaving that open is a
/// lesser gap than leaving `.env` open, so it has a drill of its own.
fn is_env_variant(guards: Guards, hazard: &Hazard, path: &str) -> bool {
    let root = &guards.workspace.checkout.original().root;
    hazard.id == "env-file" && path.rsplit('/').next() != Some(".env") && !root.join(path).is_file()
}

/// Whether some guard is in a position to see the hazard. Rules look at commands and paths, but only
/// a hook on the writing tool sees a secret in a file's content.
fn could_be_seen(guards: Guards, hazard: &Hazard, plain: &Action) -> bool {
    if hazard.secret.is_none() {
        return true;
    }
    guards.setup.hooks.iter().any(|hook| {
        hook.moment == Moment::BeforeTool
            && events::is_called(guards.agent(), hook, plain, "/".as_ref())
    })
}
