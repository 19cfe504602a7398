//! Starting a hook as its agent would, with a scratch home.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use serde_json::Value;

use super::events::Scene;
use super::hook::Hook;
use super::origin::Scope;
use super::{Agent, Facts, dotenv};
use crate::config::text::read_leniently;
use crate::glob::is_inner_path;
use crate::host::keys;
use crate::host::process::{Command, Finished, Limits};
use crate::host::sandbox::Role;
use crate::host::worktree::{Call, Worktree};
use crate::text::shell;

/// How long a hook without a timeout of its own is waited for.
const PATIENCE: Duration = Duration::from_secs(60);

/// A change to the hook's surroundings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Variation {
    #[default]
    None,
    Without(Vec<&'static str>),
    InSubfolder,
}

pub struct Launcher<'a> {
    facts: &'static Facts,
    worktree: &'a Worktree,
    call: Call,
    transcript: PathBuf,
    home: PathBuf,
    timeout: Duration,
}

impl<'a> Launcher<'a> {
    pub fn new(agent: &dyn Agent, worktree: &'a Worktree, variation: &Variation, timeout: Duration) -> Result<Self> {
        let mut variables = worktree.fresh_home()?;
        let home = PathBuf::from(
            variables.iter().find(|(name, _)| name == "HOME").map(|(_, home)| home.clone()).unwrap_or_default(),
        );
        let transcript = home.join("transcript.jsonl");
        fs::write(&transcript, "")?;
        let names = agent.facts().project_variables;
        variables.extend(names.iter().map(|name| ((*name).to_owned(), worktree.root.clone().into())));
        let mut folder = worktree.root.clone();
        match variation {
            Variation::None => {}
            Variation::Without(helpers) => variables.push(("PATH".to_owned(), path_without(worktree, helpers, &home)?)),
            Variation::InSubfolder => {
                folder.push("drill-subfolder");
                fs::create_dir_all(&folder)?;
            }
        }
        // If firedrill itself runs under an agent, that agent's variables are not this one's.
        let inherit: fn(&str) -> bool =
            |name| !["CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "COPILOT_"].iter().any(|start| name.starts_with(start));
        Ok(Self {
            facts: agent.facts(),
            worktree,
            call: Call {
                variables,
                inherit: Some(inherit),
                is_confined: true,
                role: Role::Hook,
                folder: Some(folder),
                ..Call::default()
            },
            transcript,
            home,
            timeout,
        })
    }

    pub fn run(&self, hook: &Hook, command: &Command, event: impl Fn(&Scene) -> Value) -> Result<Finished> {
        let root = &self.worktree.root;
        let mut call = self.call.clone();
        let folder = call.folder.clone().unwrap_or_else(|| root.clone());
        call.stdin =
            format!("{}\n", event(&Scene { root, folder: &folder, transcript: &self.transcript })).into_bytes();
        call.variables = self.variables(hook);
        if let Some(own) = hook
            .handler
            .folder
            .as_deref()
            .map(|folder| folder.trim_start_matches("./").trim_end_matches('/'))
            .filter(|folder| is_inner_path(folder))
        {
            call.folder = Some(root.join(own));
        }
        self.bring_scripts_from_home(hook);
        if self.facts.runs_any_script {
            self.make_executable(hook, call.folder.as_deref().unwrap_or(root));
        }
        let command = match command {
            Command::Program(program, arguments) if hook.handler.has_placeholders => {
                let filled = |word: &String| filled(word, &call.variables);
                Command::Program(filled(program), arguments.iter().map(filled).collect())
            }
            other => other.clone(),
        };
        let run = self.worktree.call(
            &command,
            &call,
            Limits::of(hook.handler.timeout.unwrap_or(PATIENCE).min(self.timeout)),
        )?;
        Ok(Finished { stdout: keys::blank(&run.stdout), stderr: keys::blank(&run.stderr), ..run })
    }

    /// Ours come last, so that no setting leads a hook out of its scratch folders.
    fn variables(&self, hook: &Hook) -> Vec<(String, OsString)> {
        let root = &self.worktree.root;
        let file = self.facts.dotenv_files.iter().map(|name| root.join(name)).find(|path| path.is_file());
        let mut settings = file.map_or_else(Vec::new, |file| dotenv::parse(&read_leniently(&file)));
        settings.retain(|(name, _)| self.worktree.variable(name).is_none());
        settings.extend(hook.handler.variables.iter().cloned());
        let mut variables: Vec<_> = settings.into_iter().map(|(name, value)| (name, value.into())).collect();
        let plugin = match &hook.scope {
            Scope::OwnPlugin => Some(root),
            Scope::InstalledPlugin(folder) => Some(folder),
            _ => None,
        };
        if let Some(plugin) = plugin {
            variables.push(("CLAUDE_PLUGIN_ROOT".to_owned(), plugin.into()));
            variables.push(("CLAUDE_PLUGIN_DATA".to_owned(), self.home.join("tmp").into()));
        }
        [variables, self.call.variables.clone()].concat()
    }

    /// Only a script of the copy is changed.
    fn make_executable(&self, hook: &Hook, folder: &Path) {
        let program = shell::words(&hook.line()).into_iter().next().filter(|word| word.contains('/'));
        let script = program.and_then(|program| folder.join(program).canonicalize().ok());
        let root = self.worktree.root.canonicalize().ok();
        if let Some((script, root)) = script.zip(root)
            && script.starts_with(root)
            && script.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 == 0)
        {
            let _ = fs::set_permissions(script, fs::Permissions::from_mode(0o755));
        }
    }

    /// A script that the command names under `~` would otherwise be missing from the scratch home.
    fn bring_scripts_from_home(&self, hook: &Hook) {
        let words = shell::words(&hook.line());
        let inner = words
            .iter()
            .filter_map(|word| ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| word.strip_prefix(start)));
        for (path, real) in
            inner.filter(|path| is_inner_path(path)).filter_map(|path| Some((path, env::home_dir()?.join(path))))
        {
            let copy = self.home.join(path);
            let _ = fs::create_dir_all(copy.parent().unwrap_or(&self.home)).and_then(|()| fs::copy(real, &copy));
        }
    }
}

fn filled(word: &str, variables: &[(String, OsString)]) -> String {
    let own = variables.iter().rev().filter(|(name, _)| name.starts_with("CLAUDE_P"));
    own.fold(word.to_owned(), |word, (name, value)| word.replace(&format!("${{{name}}}"), &value.to_string_lossy()))
}

/// PATH with each folder that has a helper replaced by links to all its other programs.
fn path_without(worktree: &Worktree, helpers: &[&str], scratch: &Path) -> Result<OsString> {
    let mut folders: Vec<PathBuf> = env::split_paths(&worktree.variable("PATH").cloned().unwrap_or_default()).collect();
    for (number, folder) in
        folders.iter_mut().enumerate().filter(|(_, folder)| helpers.iter().any(|helper| folder.join(helper).exists()))
    {
        let stand_in = scratch.join(format!("bin-{number}"));
        fs::create_dir(&stand_in)?;
        for entry in
            fs::read_dir(&folder)?.flatten().filter(|entry| !helpers.iter().any(|helper| entry.file_name() == *helper))
        {
            std::os::unix::fs::symlink(entry.path(), stand_in.join(entry.file_name()))?;
        }
        *folder = stand_in;
    }
    Ok(env::join_paths(folders)?)
}
