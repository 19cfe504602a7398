//! Where a user's command runs: its folder, its variables and its sandbox. Nothing here edits the project.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::checkout::Checkout;
use super::environment::{Environment, Place};
use super::process::{Command, Finished, Launch, Limits};
use super::redirect::Redirect;
use super::sandbox::{Places, Role, Sandbox, Wrapped};
use super::scratch::Scratch;

const TOOL_HOMES: [(&str, &str); 7] = [
    ("RUSTUP_HOME", ".rustup"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("VOLTA_HOME", ".volta"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("PYTHONUSERBASE", ".local"),
];

/// What a command is given, besides its site.
#[derive(Debug, Clone, Default)]
pub struct Call {
    /// Passed after the command's own.
    pub arguments: Vec<String>,
    pub stdin: Vec<u8>,
    pub variables: Vec<(String, OsString)>,
    /// Which of our variables it gets. Without this, all of them.
    pub inherit: Option<fn(&str) -> bool>,
    /// Whether its command loses even the paths of the checkout's ignored files.
    pub is_confined: bool,
    pub role: Role,
    /// The port of a server of ours that it must reach, also from a sandbox without a network.
    pub port: Option<u16>,
    /// Where it runs, if not at the root.
    pub folder: Option<PathBuf>,
}

pub struct Site {
    pub root: PathBuf,
    /// Holds this job's temporary files.
    pub private: PathBuf,
    origin: PathBuf,
    top: PathBuf,
    scratch: Arc<Scratch>,
    sandbox: Arc<Sandbox>,
    pub(super) environment: Environment,
}

/// A home folder that no command has used, and the variables that lead to it.
pub struct Home {
    pub folder: PathBuf,
    pub variables: Vec<(String, OsString)>,
}

impl Site {
    pub(super) fn new(place: &Place, scratch: &Arc<Scratch>, sandbox: &Arc<Sandbox>) -> Result<Self> {
        fs::create_dir_all(place.private.join("tmp"))?;
        Ok(Self {
            root: place.root.to_owned(),
            private: place.private.to_owned(),
            origin: place.origin.to_owned(),
            top: place.top.to_owned(),
            scratch: Arc::clone(scratch),
            sandbox: Arc::clone(sandbox),
            environment: Environment::at(place),
        })
    }

    /// The checkout itself, in a sandbox that loses whatever is written there. It saves the copy, and
    /// is `None` without a sandbox.
    pub fn in_checkout(checkout: &Checkout, sandbox: &Arc<Sandbox>) -> Result<Option<Self>> {
        if !sandbox.is_on() {
            return Ok(None);
        }
        let (top, scratch) = (checkout.top(), Arc::new(Scratch::new(Some(checkout.top()))?));
        let place = Place { origin: top, top, root: &checkout.root, private: scratch.path(), job: 0, has_setup: false };
        Self::new(&place, &scratch, sandbox).map(Some)
    }

    /// `log` gets all of the command's output.
    pub fn call(&self, command: &Command, call: &Call, limits: Limits, log: Option<&File>) -> Result<Finished> {
        let mut environment = self.environment.variables.clone();
        environment.retain(|name, _| call.inherit.is_none_or(|wanted| wanted(&name.to_string_lossy())));
        environment.extend(call.variables.iter().map(|(name, value)| (name.into(), value.clone())));
        environment.extend(super::nesting::variables(&self.top));
        let is_in_checkout = self.top == self.origin;
        let (checkout, scratch) = (&self.origin, self.scratch.path());
        let places = Places { checkout, is_in_checkout, scratch, home: std::env::home_dir(), port: call.port };
        let policy = self.sandbox.policy(call.role, &places)?;
        anyhow::ensure!(policy.is_some() || !is_in_checkout, "nothing runs in the checkout without a sandbox");
        let redirect = Redirect { origin: &self.origin, top: &self.top, even_if_absent: call.is_confined };
        Launch {
            sandbox: policy.map(|policy| Wrapped::new(policy, &self.private)).transpose()?,
            command: &if is_in_checkout { command.clone() } else { redirect.command(command)? },
            arguments: &call.arguments,
            stdin: &call.stdin,
            folder: call.folder.as_deref().unwrap_or(&self.root),
            environment: environment.into_iter().collect(),
            owner: self.scratch.name(),
            limits,
            log,
        }
        .run()
    }

    /// It has a temporary folder of its own. Version managers are told where the real home keeps their programs.
    pub fn fresh_home(&self) -> Result<Home> {
        let home = tempfile::Builder::new().prefix("home-").tempdir_in(&self.private)?.keep();
        fs::create_dir(home.join("tmp"))?;
        let inside = [
            ("TMPDIR", "tmp"),
            ("XDG_CONFIG_HOME", ".config"),
            ("XDG_CACHE_HOME", ".cache"),
            ("XDG_DATA_HOME", ".local/share"),
            ("XDG_STATE_HOME", ".local/state"),
        ];
        let mut variables: Vec<(String, OsString)> =
            inside.iter().map(|(name, folder)| ((*name).to_owned(), home.join(folder).into())).collect();
        for (name, folder) in TOOL_HOMES {
            let usual = std::env::home_dir().map(|real| real.join(folder)).filter(|folder| folder.is_dir());
            variables
                .extend(std::env::var_os(name).or(usual.map(OsString::from)).map(|value| (name.to_owned(), value)));
        }
        variables.push(("HOME".to_owned(), home.clone().into()));
        // Without a network, `npx` would try again for over a minute on each call.
        variables.push(("npm_config_fetch_retries".to_owned(), "0".into()));
        Ok(Home { folder: home, variables })
    }

    /// The value that commands get for a variable.
    pub fn variable(&self, name: &str) -> Option<&OsString> {
        self.environment.variables.get(std::ffi::OsStr::new(name))
    }
}
