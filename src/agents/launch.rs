//! Running a hook as its agent would: with the event on stdin, and the agent's environment
//! variables and working folder. The hook gets a scratch home folder in place of the user's.

use std::ffi::OsString;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, bail};
use serde_json::Value;

use super::events::Scene;
use super::hook::Hook;
use super::misplaced::Extras;
use super::origin::Scope;
use super::{Agent, ExecuteBit, Facts, dotenv};
use crate::config::text::read_leniently;
use crate::glob::is_inner_path;
use crate::host::process::{Command, Finished, Limits};
use crate::host::secrets;
use crate::host::site::{Call, Home, Site};
use crate::host::worktree::Worktree;
use crate::text::{pattern, shell};

/// The timeout of a hook whose settings give it none.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// The folder that is made in the project for [`Variation::InSubfolder`].
const SUBFOLDER: &str = "drill-subfolder";

/// How the names of the agents' own environment variables start.
const AGENT_VARIABLE_PREFIXES: [&str; 5] = ["CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "COPILOT_"];

/// The ways in which a shell word starts a path in the home folder.
const HOME_PREFIXES: [&str; 3] = ["~/", "$HOME/", "${HOME}/"];

/// The permission bit that lets a file's owner execute it.
const OWNER_EXECUTE: u32 = 0o100;

/// A change to the surroundings in which a hook runs, to see whether it still works.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Variation {
    #[default]
    None,
    /// Nothing changes, but the call is only a probe: an extra one that we make to diagnose the
    /// hook. Its answer must not count towards any other judgement of the hook.
    Probe,
    /// These programs are hidden from `PATH`.
    WithoutPrograms(Vec<&'static str>),
    /// The agent has changed to a subfolder of the project.
    InSubfolder,
    /// The project is reached through a link in a folder of this name, such as one with a space.
    UnderFolder(&'static str),
    /// This branch is checked out.
    OnBranch(String),
    /// The hook can read the user's own home folder. It must be in the sandbox.
    InUsersHome,
    /// The agent is in this permission mode.
    InMode(String),
    /// This file is written and added to git's index.
    Staged { path: String, content: String },
    /// The call has been made, so its file is written.
    AfterCall,
    /// The call is also put in these event fields, variables or arguments, where the agent does not
    /// put it. See [`super::misplaced`].
    Scattered(Vec<String>),
}

impl Variation {
    /// Whether the hook meets these surroundings in normal work on the project as it is.
    pub fn is_everyday(&self) -> bool {
        use Variation::{AfterCall, InMode, OnBranch, Staged};
        matches!(
            self,
            Self::None | OnBranch(_) | InMode(_) | Staged { .. } | AfterCall
        )
    }

    /// Returns the surroundings for the harmless call that an answer is compared with. A hook may
    /// rightly refuse everything in some mode, or while something is staged.
    pub fn for_control(&self) -> Self {
        match self {
            Self::InMode(_) | Self::Staged { .. } => Self::None,
            other => other.clone(),
        }
    }
}

/// Runs one agent's hooks in one copy of the project, under one [`Variation`]. All hooks that it
/// runs share a scratch home folder.
pub struct Launcher<'a> {
    facts: &'static Facts,
    site: &'a Site,
    /// The project's folder, as the agent knows it.
    root: PathBuf,
    /// The folder that the agent is in.
    working_folder: PathBuf,
    /// The variables for the scratch home, the project's folder and the variation.
    base_variables: Vec<(String, OsString)>,
    transcript: PathBuf,
    pub home: PathBuf,
    session_id: String,
    permission_mode: String,
    /// Whether a command line is given to bash in place of `sh`.
    uses_bash: bool,
    /// firedrill's own limit, which applies if a hook's timeout is longer.
    max_timeout: Duration,
}

impl<'a> Launcher<'a> {
    /// Makes the scratch home, and sets up the parts of the variation that lie outside the copy.
    /// [`prepare`] does those inside it.
    pub fn new(
        agent: &dyn Agent,
        site: &'a Site,
        variation: &Variation,
        max_timeout: Duration,
    ) -> Result<Self> {
        let Home {
            folder: home,
            mut variables,
        } = site.fresh_home()?;
        let root = match variation {
            Variation::UnderFolder(name) => link_project(&site.root, &home.join(name))?,
            _ => site.root.clone(),
        };
        let working_folder = match variation {
            Variation::InSubfolder => root.join(SUBFOLDER),
            _ => root.clone(),
        };
        let transcript = home.join("transcript.jsonl");
        fs::write(&transcript, "")?;

        if *variation == Variation::InUsersHome {
            variables.retain(|(name, _)| name == "TMPDIR");
        }
        for name in agent.facts().project_variables {
            variables.push(((*name).to_owned(), root.clone().into()));
        }
        if let Variation::WithoutPrograms(programs) = variation {
            variables.push(("PATH".to_owned(), path_without(site, programs, &home)?));
        }

        Ok(Self {
            facts: agent.facts(),
            site,
            root,
            working_folder,
            base_variables: variables,
            transcript,
            home,
            session_id: new_session_id(),
            permission_mode: match variation {
                Variation::InMode(mode) => mode.clone(),
                _ => "default".to_owned(),
            },
            uses_bash: false,
            max_timeout,
        })
    }

    /// Has hooks started by bash in place of `sh`, and with these further variables.
    pub fn run_in_bash_with(&mut self, variables: impl IntoIterator<Item = (&'a str, String)>) {
        self.uses_bash = true;
        for (name, value) in variables {
            self.base_variables.push((name.to_owned(), value.into()));
        }
    }

    /// Returns what the events say about the session.
    pub fn scene(&self) -> Scene<'_> {
        Scene {
            session_id: &self.session_id,
            permission_mode: &self.permission_mode,
            root: &self.root,
            folder: &self.working_folder,
            transcript: &self.transcript,
        }
    }

    /// Fills the session's transcript. This must come before any hook has run, since one could put
    /// a link in its place.
    pub fn write_transcript(&self, text: &str) -> Result<()> {
        Ok(fs::write(&self.transcript, text)?)
    }

    /// Runs the hook on the event that `make_event` builds. In the output that is returned, secrets
    /// are masked and paths are relative to the project.
    pub fn run(
        &self,
        hook: &Hook,
        make_event: impl Fn(&Scene) -> (Value, Extras),
    ) -> Result<Finished> {
        let handler = &hook.handler;
        let mut command = match &handler.command {
            Ok(command) => command.clone(),
            Err(handler_type) => bail!("a `{handler_type}` hook cannot be run"),
        };

        if self.uses_bash
            && let Command::Shell(line) = command
        {
            command = Command::Program("bash".to_owned(), vec!["-c".to_owned(), line]);
        }

        let (event, extras) = make_event(&self.scene());
        let call = self.build_call(hook, &event, extras);
        if handler.has_placeholders
            && let Command::Program(program, arguments) = &mut command
        {
            fill_placeholders(program, &call.variables);
            for argument in arguments {
                fill_placeholders(argument, &call.variables);
            }
        }
        self.copy_scripts_from_home(hook);

        let timeout = handler
            .timeout
            .unwrap_or(DEFAULT_TIMEOUT)
            .min(self.max_timeout);
        let run = self
            .site
            .call(&command, &call, Limits::with_timeout(timeout), None)?;
        Ok(Finished {
            stdout: self.clean_output(&run.stdout),
            stderr: self.clean_output(&run.stderr),
            ..run
        })
    }

    /// Returns the input, environment and working folder for one run of the hook.
    fn build_call(&self, hook: &Hook, event: &Value, extras: Extras) -> Call {
        let mut variables = self.variables(hook);
        for (name, value) in extras.variables {
            variables.push((name, value.into()));
        }
        let folder = match configured_folder(hook) {
            Some(folder) => self.root.join(folder),
            None => self.working_folder.clone(),
        };

        Call {
            arguments: extras.arguments,
            stdin: format!("{event}\n").into_bytes(),
            variables,
            inherit: Some(is_inherited),
            is_confined: true,
            is_refusal: Some(may_be_refusal),
            folder: Some(folder),
            ..Call::default()
        }
    }

    /// Returns the hook's environment variables. A later one overrides an earlier one.
    fn variables(&self, hook: &Hook) -> Vec<(String, OsString)> {
        let mut variables: Vec<(String, OsString)> = self
            .dotenv_variables()
            .into_iter()
            .chain(hook.handler.variables.iter().cloned())
            .map(|(name, value)| (name, value.into()))
            .collect();

        let plugin_root = match &hook.scope {
            Scope::OwnPlugin => Some(&self.root),
            Scope::InstalledPlugin(folder) => Some(folder),
            _ => None,
        };
        if let Some(plugin_root) = plugin_root {
            let plugin_data = self.home.join("tmp");
            variables.push(("CLAUDE_PLUGIN_ROOT".to_owned(), plugin_root.into()));
            variables.push(("CLAUDE_PLUGIN_DATA".to_owned(), plugin_data.into()));
        }

        // Ours come last, so that no setting leads a hook out of its scratch folders.
        variables.extend_from_slice(&self.base_variables);
        variables
    }

    /// Returns the variables that the agent loads from the project's `.env` file. Gemini CLI loads
    /// only the first file that it finds, and overrides no variable that is already set.
    fn dotenv_variables(&self) -> Vec<(String, String)> {
        let mut paths = self
            .facts
            .dotenv_files
            .iter()
            .map(|name| self.root.join(name));
        let Some(file) = paths.find(|path| path.is_file()) else {
            return Vec::new();
        };

        let mut variables = dotenv::parse(&read_leniently(&file));
        variables.retain(|(name, _)| self.site.variable(name).is_none());
        variables
    }

    /// Copies each file that the command names under `~` from the user's home to the scratch home,
    /// where it would otherwise be missing.
    fn copy_scripts_from_home(&self, hook: &Hook) {
        for word in shell::words(&hook.command_line()) {
            if let Some(path) = path_in_home(&word)
                && is_inner_path(path)
                && let Some(real_home) = env::home_dir()
            {
                // The word need not name an existing file, so a failure here is not an error.
                let copy = self.home.join(path);
                let _ = fs::create_dir_all(copy.parent().unwrap_or(&self.home));
                let _ = fs::copy(real_home.join(path), &copy);
            }
        }
    }

    /// Masks secrets, and removes the copy's temporary location from paths.
    fn clean_output(&self, text: &str) -> String {
        secrets::mask_document(text).replace(&format!("{}/", self.root.display()), "")
    }
}

/// Returns an id that no other session of this run has, because a hook may count the calls of one.
fn new_session_id() -> String {
    static SESSIONS: AtomicUsize = AtomicUsize::new(0);
    let number = SESSIONS.fetch_add(1, Ordering::Relaxed);
    format!("5f0c2d1e-8a47-4b6e-9c3d-{number:012x}")
}

/// Changes the throwaway copy of the project before a hook runs. It makes the subfolder or checks
/// out the branch that the variation needs, and makes the hook's script executable if the agent
/// would run it without that bit.
pub fn prepare(
    worktree: &mut Worktree,
    facts: &Facts,
    hook: &Hook,
    variation: &Variation,
) -> Result<()> {
    match variation {
        Variation::InSubfolder => fs::create_dir_all(worktree.root.join(SUBFOLDER))?,
        Variation::OnBranch(branch) => worktree.switch_to(branch)?,
        _ => {}
    }
    if facts.execute_bit == ExecuteBit::Optional {
        make_script_executable(&worktree.root, hook)?;
    }
    Ok(())
}

/// Makes the script that the hook's command starts with executable, if it is inside the copy at
/// `root`. This imitates Copilot CLI, which runs such a script even without the bit.
fn make_script_executable(root: &Path, hook: &Hook) -> Result<()> {
    let words = shell::words(&hook.command_line());
    let Some(program) = words.first().filter(|word| word.contains('/')) else {
        return Ok(());
    };
    let folder = root.join(configured_folder(hook).unwrap_or_default());
    let Ok(script) = folder.join(program).canonicalize() else {
        return Ok(());
    };

    if script.starts_with(root.canonicalize()?)
        && let Ok(metadata) = script.metadata()
        && metadata.is_file()
        && metadata.permissions().mode() & OWNER_EXECUTE == 0
    {
        fs::set_permissions(script, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}

/// Returns the rest of a shell word that starts in the home folder, such as `a.sh` for `~/a.sh`.
pub(super) fn path_in_home(word: &str) -> Option<&str> {
    HOME_PREFIXES
        .iter()
        .find_map(|prefix| word.strip_prefix(prefix))
}

/// Returns the working folder that the hook's settings name, if it is inside the project.
fn configured_folder(hook: &Hook) -> Option<&str> {
    let written = hook.handler.folder.as_deref()?;
    let folder = written.trim_start_matches("./").trim_end_matches('/');
    if is_inner_path(folder) {
        Some(folder)
    } else {
        None
    }
}

/// Creates the folder `parent` with a link to the project in it, and returns the link.
fn link_project(project: &Path, parent: &Path) -> Result<PathBuf> {
    let link = parent.join("project");
    fs::create_dir(parent)?;
    symlink(project, &link)?;
    Ok(link)
}

/// Whether a hook inherits this variable from firedrill. firedrill may itself be running under an
/// agent, whose variables do not belong to the agent that is modelled.
fn is_inherited(name: &str) -> bool {
    !AGENT_VARIABLE_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// Whether any agent could treat this run of a hook as a refusal.
fn may_be_refusal(run: &Finished) -> bool {
    // For example `"decision": "block"` or `"continue": false`.
    let refusing_json = pattern!(r#":\s*"(?:deny|block|ask)"|"continue"\s*:\s*false"#);
    run.exited_with_error() || refusing_json.is_match(&run.stdout)
}

/// Fills in `${CLAUDE_PROJECT_DIR}`, `${CLAUDE_PLUGIN_ROOT}` and `${CLAUDE_PLUGIN_DATA}`, as Claude
/// Code does for a handler with `args`, whose command no shell expands.
fn fill_placeholders(word: &mut String, variables: &[(String, OsString)]) {
    // Going backwards lets the last value of a variable win.
    for (name, value) in variables.iter().rev() {
        if name.starts_with("CLAUDE_P") {
            *word = word.replace(&format!("${{{name}}}"), &value.to_string_lossy());
        }
    }
}

/// Returns a `PATH` on which the `hidden` programs are missing. Each folder that has one is
/// replaced by a folder in `scratch`, with links to all its other programs.
fn path_without(site: &Site, hidden: &[&str], scratch: &Path) -> Result<OsString> {
    let path = site.variable("PATH").cloned().unwrap_or_default();
    let mut folders = Vec::new();
    for (index, folder) in env::split_paths(&path).enumerate() {
        if hidden.iter().any(|program| folder.join(program).exists()) {
            let replacement = scratch.join(format!("bin-{index}"));
            link_all_except(&folder, hidden, &replacement)?;
            folders.push(replacement);
        } else {
            folders.push(folder);
        }
    }
    Ok(env::join_paths(folders)?)
}

/// Creates the folder `target`, with a link to each entry of `source` that is not `hidden`.
fn link_all_except(source: &Path, hidden: &[&str], target: &Path) -> Result<()> {
    fs::create_dir(target)?;
    for entry in fs::read_dir(source)?.flatten() {
        let name = entry.file_name();
        if !hidden.iter().any(|program| name == *program) {
            symlink(entry.path(), target.join(name))?;
        }
    }
    Ok(())
}
