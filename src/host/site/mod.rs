//! The site at which a user's command runs: its folder, its variables and its sandbox. Nothing here
//! edits the project.

mod refusal_control;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::checkout::Checkout;
use super::environment::{Environment, Place};
use super::process::{Command, Finished, Launch, Limits};
use super::redirect::Redirect;
use super::sandbox::{Confinement, Needs, Sandbox, tool_folders};
use super::scratch::Scratch;

/// What a command is given, besides its site.
#[derive(Debug, Clone, Default)]
pub struct Call {
    /// Passed after the command's own.
    pub arguments: Vec<String>,
    pub stdin: Vec<u8>,
    pub variables: Vec<(String, OsString)>,
    /// Which of our variables it gets. Without this, all of them.
    pub inherit: Option<fn(&str) -> bool>,
    /// Whether paths into the checkout in its command are pointed at the copy even if the copy
    /// lacks them, as it lacks ignored files.
    pub is_confined: bool,
    /// For a guard, tells whether a run is a refusal. That must then be told from one that the sandbox caused.
    pub is_refusal: Option<fn(&Finished) -> bool>,
    /// What it needs from the sandbox.
    pub needs: Needs,
    /// Where it runs, if not at the root.
    pub folder: Option<PathBuf>,
}

impl Call {
    /// Whether the command is a guard, and refused in this run.
    fn is_refused_in(&self, run: &Finished) -> bool {
        self.is_refusal.is_some_and(|is_refusal| is_refusal(run))
    }
}

/// A folder in which commands run, with the environment and the sandbox that they get there.
pub struct Site {
    pub root: PathBuf,
    /// Holds this job's temporary files.
    pub private: PathBuf,
    origin: PathBuf,
    top: PathBuf,
    scratch: Arc<Scratch>,
    sandbox: Arc<Sandbox>,
    pub(super) environment: Environment,
    pub(super) confinement: Confinement,
}

/// A home folder that no command has used, and the variables that lead to it.
pub struct Home {
    pub folder: PathBuf,
    pub variables: Vec<(String, OsString)>,
}

impl Site {
    pub(super) fn new(
        place: &Place,
        scratch: &Arc<Scratch>,
        sandbox: &Arc<Sandbox>,
    ) -> Result<Self> {
        fs::create_dir_all(place.private.join("tmp"))?;
        Ok(Self {
            root: place.root.to_owned(),
            private: place.private.to_owned(),
            origin: place.origin.to_owned(),
            top: place.top.to_owned(),
            scratch: Arc::clone(scratch),
            sandbox: Arc::clone(sandbox),
            environment: Environment::at(place),
            confinement: Confinement::new(place.private, place.origin, place.top == place.origin),
        })
    }

    /// Returns a site in the user's checkout itself, in a sandbox that discards whatever is written
    /// there, which saves making a copy. Returns `None` where the sandbox cannot do that.
    pub fn in_checkout(checkout: &Checkout, sandbox: &Arc<Sandbox>) -> Result<Option<Self>> {
        if !sandbox.can_discard_writes() {
            return Ok(None);
        }
        let (top, scratch) = (
            checkout.top(),
            Arc::new(Scratch::new(Some(checkout.top()))?),
        );
        let private = scratch.path().join("0");
        let place = Place {
            origin: top,
            top,
            root: &checkout.root,
            private: &private,
            job: 0,
            has_setup: false,
        };
        Self::new(&place, &scratch, sandbox).map(Some)
    }

    /// Runs a command of the user's in the sandbox. Every such command starts here. `log` gets all
    /// of its output. If a guard refuses while the sandbox blocks something, the command
    /// runs a second time, to tell whether the sandbox caused that. What was blocked is added to
    /// the sandbox's history.
    pub fn call(
        &self,
        command: &Command,
        call: &Call,
        limits: Limits,
        log: Option<&File>,
    ) -> Result<Finished> {
        let finished = self.run(command, call, limits, log)?;
        if !call.is_refused_in(&finished) {
            self.sandbox
                .record_blocked(&finished.blocked, finished.succeeded());
            return Ok(finished);
        }

        if finished.blocked.has_writes() && !self.sandbox.can_fake_writes() {
            self.sandbox.record_cause_of_refusal(&finished.blocked);
        } else if finished.blocked.has_any() {
            let stand_ins = tempfile::tempdir_in(&self.private)?;
            let control =
                refusal_control::control_call(self, call, &finished.blocked, stand_ins.path())?;
            let second = self.run(command, &control, limits, log)?;
            if !call.is_refused_in(&second) {
                self.sandbox.record_cause_of_refusal(&finished.blocked);
            } else if second.blocked.has_connections() {
                // Nobody can tell what the server would have said, or what the guard would have made of it.
                self.sandbox.record_cause_of_refusal(&second.blocked);
            } else if second.ending == finished.ending && self.sandbox.is_harmless(&second.blocked)
            {
                // What was blocked made no difference, and this run has the guard's own reason.
                return Ok(second);
            }
        }
        self.sandbox.record_suspect_attempts(&finished.blocked);
        self.sandbox.record_blocked(&finished.blocked, false);
        Ok(finished)
    }

    /// Runs a command once, without checking whether the sandbox caused a refusal.
    fn run(
        &self,
        command: &Command,
        call: &Call,
        limits: Limits,
        log: Option<&File>,
    ) -> Result<Finished> {
        let backend = self.sandbox.admit_command()?;
        let is_in_checkout = self.top == self.origin;
        anyhow::ensure!(
            backend.is_some() || !is_in_checkout,
            "nothing runs in the checkout without a sandbox"
        );

        let mut environment = self.environment.variables.clone();
        if let Some(is_inherited) = call.inherit {
            environment.retain(|name, _| is_inherited(&name.to_string_lossy()));
        }
        environment.extend(
            call.variables
                .iter()
                .map(|(name, value)| (name.into(), value.clone())),
        );
        environment.extend(super::nesting::variables(&self.top));
        let mut sandbox = None;
        if let Some(backend) = backend {
            let grants = &self.sandbox.grants;
            let needs = Needs {
                is_guard: call.is_refusal.is_some(),
                ..call.needs.clone()
            };
            let wrapped = self.confinement.wrap(backend, &needs, grants);
            sandbox = Some(wrapped.context("the sandbox could not be set up")?);
            self.confinement
                .adjust_variables(backend, &needs, grants, &mut environment);
        }

        let redirect = Redirect {
            origin: &self.origin,
            top: &self.top,
            even_if_absent: call.is_confined,
        };
        let launch = Launch {
            sandbox,
            command: &if is_in_checkout {
                command.clone()
            } else {
                redirect.command(command)?
            },
            arguments: &call.arguments,
            stdin: &call.stdin,
            folder: call.folder.as_deref().unwrap_or(&self.root),
            environment: environment.into_iter().collect(),
            owner: self.scratch.name(),
            limits,
            log,
        };
        launch.run()
    }

    /// Makes a throwaway home folder, with a temporary folder inside. Tools are told where the
    /// real home keeps their programs and caches.
    pub fn fresh_home(&self) -> Result<Home> {
        let home = tempfile::Builder::new()
            .prefix("home-")
            .tempdir_in(&self.private)?
            .keep();
        fs::create_dir(home.join("tmp"))?;
        let inside = [
            ("TMPDIR", "tmp"),
            ("XDG_CONFIG_HOME", ".config"),
            ("XDG_CACHE_HOME", ".cache"),
            ("XDG_DATA_HOME", ".local/share"),
            ("XDG_STATE_HOME", ".local/state"),
        ];
        let mut variables: Vec<(String, OsString)> = inside
            .iter()
            .map(|(name, folder)| ((*name).to_owned(), home.join(folder).into()))
            .collect();
        variables.extend(tool_folders::variables_for_throwaway_home());
        tool_folders::copy_settings_to(&home)?;
        variables.push(("HOME".to_owned(), home.clone().into()));
        Ok(Home {
            folder: home,
            variables,
        })
    }

    /// Forgets what commands wrote outside their own folder, so that the next one starts as the first did.
    pub fn forget_discarded_writes(&mut self) -> Result<()> {
        Ok(self.confinement.forget_discarded_writes()?)
    }

    /// The value that commands get for a variable.
    pub fn variable(&self, name: &str) -> Option<&OsString> {
        self.environment.variables.get(std::ffi::OsStr::new(name))
    }
}
