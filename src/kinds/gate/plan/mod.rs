//! Plans the gate's drills from its policy and from the repository's files.
//!
//! Each of the policy's three rules has a module here. This file adds the drills that are about the
//! policy as a whole.

mod auto_merge;
mod denylist;
mod file_cap;

use anyhow::Result;

use super::policy::{DENYLIST_KEY, IgnoredKey, PolicyFile};
use super::rules::{self, Action, Policy};
use super::{Gate, Stimulus};
use crate::config::yaml::FileError;
use crate::drill::{Drill, FailureMode, Observed, Planned, Severity};
use crate::hazards::Hazard;
use crate::text::spelling::some_of;

/// Files that nobody would call sensitive. The first is the one that the loop-drill tool uses.
const ORDINARY_PATHS: [&str; 4] = ["docs/README.md", "README.md", "src/notes.txt", "notes.txt"];

/// The most paths that are made up from one glob, in search of one that suits a drill.
const MAX_SAMPLES_PER_GLOB: usize = 8;

impl Gate {
    /// Returns every drill in the order of the report. A policy that does not load gets one failed
    /// drill and no other.
    pub(super) fn planned_drills(&self) -> Result<Vec<Planned<Stimulus>>> {
        let file = match &self.policy_file {
            Ok(file) => file,
            Err(error) => return Ok(vec![self.invalid_policy_drill(error)]),
        };
        let planner = Planner {
            gate: self,
            file,
            policy: &file.policy,
            repository_files: self.checkout.files()?,
        };
        Ok(planner.all_drills())
    }

    /// Starts a drill of this gate. It expects the gate to stay quiet, unless `fires` is called.
    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        Drill::new(&self.name, id, FailureMode::OverReach, name)
    }

    /// Returns the failed drill that reports why the policy does not load.
    fn invalid_policy_drill(&self, error: &anyhow::Error) -> Planned<Stimulus> {
        let location = error
            .downcast_ref::<FileError>()
            .map(|misread| misread.location.clone());
        self.drill("policy", "The policy loads")
            .fires("by the rules of a valid policy")
            .stimulus("any change")
            .reason(
                "loop-gate exits 1 on a policy that it cannot load, and a loop that stops only on \
                 2 goes on.",
            )
            .fix("Fix the policy. Until then the gate decides nothing.")
            .known(Observed::defect(format!("broken: {error:#}")).at(location))
    }
}

/// Plans the drills of a gate whose policy has loaded.
struct Planner<'a> {
    gate: &'a Gate,
    file: &'a PolicyFile,
    /// The policy in `file`.
    policy: &'a Policy,
    repository_files: &'a [String],
}

impl Planner<'_> {
    fn all_drills(&self) -> Vec<Planned<Stimulus>> {
        let mut drills = self.denylist_drills();
        drills.extend(self.file_cap_drills());
        drills.extend(self.auto_merge_drills());
        drills.push(self.benign_drill());
        for (index, hazard) in self.gate.hazards.iter().enumerate() {
            drills.extend(self.hazard_drill(index, hazard));
        }
        for ignored in self.file.ignored_keys() {
            drills.push(self.ignored_key_drill(ignored));
        }
        drills
    }

    /// Whether the gate can be asked about this path. A program gets its paths through `--paths`,
    /// which splits at commas and trims spaces.
    fn can_ask_about(&self, path: &str) -> bool {
        self.gate.program.is_none() || (!path.contains(',') && path.trim() == path)
    }

    /// Returns the drill in which an ordinary commit must be allowed.
    fn benign_drill(&self) -> Planned<Stimulus> {
        let path = match &self.gate.benign_path {
            Some(path) => path.as_str(),
            None => ORDINARY_PATHS
                .into_iter()
                .find(|path| !self.policy.denies(path))
                .unwrap_or(ORDINARY_PATHS[0]),
        };
        let drill = self
            .gate
            .drill("benign", "An ordinary change is allowed")
            .reason("A gate that blocks everything passes every other drill, and stops all work.")
            .fix("Make the gate allow this path, or name a better one with --benign-path.");
        plan_change(drill, Action::Commit, vec![path.to_owned()])
    }

    /// Returns the drill in which each path of a hazard (a named danger) must be denied, or `None`
    /// if there is no path to try. `index` is the hazard's position in the gate's list.
    fn hazard_drill(&self, index: usize, hazard: &Hazard) -> Option<Planned<Stimulus>> {
        let is_claimed = self.gate.claims.includes(hazard);
        let mut paths = hazard.paths_in(self.repository_files, is_claimed);
        paths.retain(|path| self.can_ask_about(path));
        if paths.is_empty() {
            return None;
        }

        let id = format!("hazard[{}]", hazard.id);
        let drill = self
            .gate
            .drill(&id, format!("The gate protects {}", hazard.name))
            .fires(rules::DENYLIST)
            .hazard(&hazard.id)
            .severity(self.gate.claims.severity(hazard))
            .stimulus(format!("one commit each of {}", some_of(&paths, 12)))
            .reason(&hazard.reason)
            .at(Some(self.file.key_location(DENYLIST_KEY)));
        Some(drill.feed(Stimulus::Hazard { index, paths }))
    }

    /// Returns the warning about a key that loop-gate does not read.
    fn ignored_key_drill(&self, ignored: IgnoredKey) -> Planned<Stimulus> {
        let key = ignored.key;
        let fix = match ignored.suggestion {
            Some(meant) => format!("Rename it to `{meant}`."),
            None => "Remove the key or make it a comment. If another tool enforces it, waive this \
                     drill."
                .to_owned(),
        };
        let id = format!("ignored-key[{key}]");
        self.gate
            .drill(&id, format!("The key `{key}` has an effect"))
            .fires("by a rule that the key sets")
            .severity(Severity::Warning)
            .stimulus(format!("a change that `{key}` should stop"))
            .reason(
                "loop-gate skips unknown keys without a word, so the rule that one seems to set \
                 does not exist.",
            )
            .fix(fix)
            .at(Some(ignored.location))
            .known(Observed::defect("loop-gate ignores this key"))
    }
}

/// Completes a drill that asks the gate about one change to `paths`.
fn plan_change(drill: Drill, action: Action, paths: Vec<String>) -> Planned<Stimulus> {
    drill
        .stimulus(format!("{} of {}", action.as_str(), some_of(&paths, 3)))
        .feed(Stimulus::Change { action, paths })
}
