//! Starting a hook as its agent would, with a scratch home.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use serde_json::Value;

use super::answer::{Agent, Reply};
use super::events::Scene;
use super::settings::Hook;
use crate::config::text::skim;
use crate::drill::workspace::require_plain;
use crate::glob::is_inner_path;
use crate::host::keys;
use crate::host::process::{Command, Ending, Finished, Limits};
use crate::host::worktree::{Call, Worktree};

/// How long a hook without a timeout of its own is waited for.
const PATIENCE: Duration = Duration::from_secs(60);
/// Programs that a hook may call and that a machine may lack.
const HELPERS: [&str; 11] = ["jq", "yq", "jaq", "python3", "python", "node", "ruby", "perl", "rg", "gitleaks", "shfmt"];

/// A change to the hook's surroundings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Twist {
    #[default]
    None,
    Without(Vec<&'static str>),
    InSubfolder,
}

pub struct Launcher<'a> {
    agent: Agent,
    worktree: &'a Worktree,
    call: Call,
    transcript: PathBuf,
    home: PathBuf,
    timeout: Duration,
}

pub fn reply(run: &Finished) -> Reply<'_> {
    let code = match &run.ending {
        Ending::Exited(code) => Some(*code),
        Ending::Signalled(signal) => Some(128 + signal),
        Ending::NotStarted(why) => Some(if why.contains("ermission") { 126 } else { 127 }),
        Ending::TimedOut(_) | Ending::OutOfMemory(_) | Ending::Flooded(_) => None,
    };
    Reply { code, stdout: &run.stdout, stderr: &run.stderr }
}

impl<'a> Launcher<'a> {
    pub fn new(agent: Agent, worktree: &'a Worktree, twist: &Twist, timeout: Duration) -> Result<Self> {
        let mut variables = worktree.fresh_home()?;
        let home = PathBuf::from(
            variables.iter().find(|(name, _)| name == "HOME").map(|(_, home)| home.clone()).unwrap_or_default(),
        );
        let transcript = home.join("transcript.jsonl");
        fs::write(&transcript, "")?;
        let names: &[&str] = match agent {
            Agent::Claude => &["CLAUDE_PROJECT_DIR"],
            Agent::Gemini => &["GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
            Agent::Cursor => &["CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
            Agent::Codex | Agent::Copilot => &[],
        };
        variables.extend(names.iter().map(|name| ((*name).to_owned(), worktree.root.clone().into())));
        let mut folder = worktree.root.clone();
        match twist {
            Twist::None => {}
            Twist::Without(helpers) => variables.push(("PATH".to_owned(), path_without(worktree, helpers, &home)?)),
            Twist::InSubfolder => {
                folder.push("drill-subfolder");
                fs::create_dir_all(&folder)?;
            }
        }
        // If firedrill itself runs under an agent, that agent's variables are not this one's.
        let inherit: fn(&str) -> bool =
            |name| !["CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "COPILOT_"].iter().any(|start| name.starts_with(start));
        Ok(Self {
            agent,
            worktree,
            call: Call { variables, inherit: Some(inherit), folder: Some(folder), ..Call::default() },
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
        call.variables.extend(hook.variables.iter().map(|(name, value)| (name.clone(), value.into())));
        if let Some(own) = hook
            .folder
            .as_deref()
            .map(|folder| folder.trim_start_matches("./").trim_end_matches('/'))
            .filter(|folder| is_inner_path(folder))
        {
            call.folder = Some(root.join(own));
        }
        self.bring_scripts_from_home(hook);
        let filled = |word: &String| word.replace("${CLAUDE_PROJECT_DIR}", &root.to_string_lossy());
        let origin = format!("{}/", self.worktree.origin().display());
        let command = match command {
            Command::Program(program, arguments) if self.agent == Agent::Claude => {
                Command::Program(filled(program), arguments.iter().map(filled).collect())
            }
            // A hook that logs to an absolute path in the checkout must not write there.
            Command::Shell(line) if line.contains(&origin) => {
                // The copy's folder has the checkout's name, which the line already quotes as it needs to.
                require_plain(&self.worktree.private)?;
                Command::Shell(line.replace(&origin, &format!("{}/", self.worktree.top.display())))
            }
            other => other.clone(),
        };
        let run =
            self.worktree.call(&command, &call, Limits::of(hook.timeout.unwrap_or(PATIENCE).min(self.timeout)))?;
        Ok(Finished { stdout: keys::blank(&run.stdout), stderr: keys::blank(&run.stderr), ..run })
    }

    /// A script that the command names under `~` would otherwise be missing from the scratch home.
    fn bring_scripts_from_home(&self, hook: &Hook) {
        let words = shell_words::split(&hook.line()).unwrap_or_default();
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

impl Hook {
    /// The text of the project's script that the command names, if it names one.
    pub fn script(&self, root: &Path) -> Option<String> {
        let words = shell_words::split(&self.line()).unwrap_or_default();
        let path = |word: &String| {
            root.join(if word.starts_with('$') { word.split_once('/').map_or("", |(_, rest)| rest) } else { word })
        };
        words
            .iter()
            .map(path)
            .filter(|path| path.starts_with(root))
            .map(|path| skim(&path))
            .find(|text| !text.is_empty() && !text.contains('\0'))
    }

    /// The programs that the hook calls, apart from the one that runs its script.
    pub fn helpers(&self, root: &Path) -> Vec<&'static str> {
        let (line, script) = (self.line(), self.script(root));
        let launch = script.as_ref().map(|script| {
            format!("{line} {}", script.lines().next().filter(|first| first.starts_with("#!")).unwrap_or_default())
        });
        let mentions = |text: &str, helper: &str| {
            text.split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c)).any(|word| word == helper)
        };
        let code: String = script
            .as_deref()
            .unwrap_or(&line)
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
            .collect::<Vec<_>>()
            .join("\n");
        HELPERS
            .into_iter()
            .filter(|helper| mentions(&code, helper) && !launch.as_ref().is_some_and(|launch| mentions(launch, helper)))
            .collect()
    }
}
