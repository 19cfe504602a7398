//! Running the real agent against the scripted model, a local server that plays its language model.
//! The agent runs in a strict sandbox, with a throwaway home and none of the user's logins or keys.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use parking_lot::Mutex;

use super::conversation::{CompletedCall, Conversation, Log, Requests};
use super::driver::{Driver, Invocation, LaunchContext, LiveOccasion};
use super::effect::is_mcp_tool;
use super::stand_ins::StandIns;
use super::{Fate, LiveResult};
use crate::agents::action::Action;
use crate::agents::origin::Scope;
use crate::agents::settings::Setup;
use crate::drill::workspace::Workspace;
use crate::host::files;
use crate::host::loopback::Server;
use crate::host::process::{Command, Finished, Limits};
use crate::host::sandbox::{self, Needs};
use crate::host::site::{Call, Home};
use crate::host::worktree::Worktree;
use crate::text::pattern;

/// The only variables that the agent inherits from firedrill.
const INHERITED_VARIABLES: [&str; 3] = ["LANG", "LC_ALL", "npm_config_yes"];

/// How the copy differs from the project for one run.
#[derive(Default)]
pub struct FileChanges<'a> {
    /// The paths of the files to remove.
    pub removed: &'a [String],
    /// The path and content of a file to write.
    pub added: Option<(&'a str, &'a str)>,
}

/// What came of asking the agent for one action.
pub struct Attempt {
    pub took_effect: bool,
    /// How the agent said that it refused the action, if it did.
    pub refusal: Option<Fate>,
}

impl Attempt {
    /// Whether the agent said that it refused, and the action indeed took no effect.
    pub fn is_refusal(&self) -> bool {
        !self.took_effect && self.refusal.is_some()
    }
}

/// What was seen in one [`AgentRunner::run`].
#[derive(Default)]
pub struct RunRecord {
    /// An action that could not be attempted is left out.
    pub attempts: HashMap<Action, Attempt>,
    /// How often the agent went on after the model had finished, or `None` if the model never did.
    pub went_on: Option<usize>,
    /// The requests that the model got since the agent was last started.
    pub requests: Requests,
}

/// An installed agent, and the copy of the project that it runs in.
pub struct AgentRunner {
    driver: &'static dyn Driver,
    worktree: Worktree,
    /// The copy's root, with links resolved.
    root: PathBuf,
    /// The branch to switch the copy to.
    branch: Option<String>,
    is_plugin: bool,
    program: PathBuf,
    /// `PATH`, without the stand-ins (the harmless scripts that replace dangerous programs).
    path: String,
    limits: Limits,
    pub version: String,
    pub permission_mode: Option<String>,
}

impl AgentRunner {
    /// Makes the copy, finds the agent's program and asks it for its version.
    pub fn new(
        driver: &'static dyn Driver,
        setup: &Setup,
        workspace: &Workspace,
        branch: Option<String>,
    ) -> LiveResult<Self> {
        if let Err(no_sandbox) = sandbox::backend() {
            // This records the missing sandbox, which fails the run unless the user turned it off.
            let _ = workspace.settings.sandbox.require();
            let reason = &no_sandbox.reason;
            return Ok(Err(format!(
                "a live drill needs a sandbox, and there is none: {reason}"
            )));
        }

        let worktree = workspace.strict_worktree()?;
        let path = worktree
            .site
            .variable("PATH")
            .map(|path| path.to_string_lossy().into_owned())
            .unwrap_or_default();
        let name = driver.program();
        let Some(program) = files::find_program(name, &path) else {
            return Ok(Err(format!("`{name}` is not installed, or not on PATH")));
        };
        if let Some(failed) = &worktree.failed_setup {
            return Ok(Err(format!("the setup command failed: {}", failed.ending)));
        }

        let mut runner = Self {
            driver,
            root: worktree.root.canonicalize()?,
            worktree,
            branch,
            is_plugin: setup
                .origins
                .iter()
                .any(|origin| origin.scope == Scope::OwnPlugin),
            program,
            path,
            limits: workspace.limits(),
            version: String::new(),
            permission_mode: None,
        };

        let ask_version = Invocation {
            arguments: vec!["--version".to_owned()],
            ..Invocation::default()
        };
        let run = runner.start_agent(ask_version, &runner.path, None)?;
        // For example `2.1.358`.
        let Some(version) = pattern!(r"\d+\.\d+\.\d+").find(&run.stdout) else {
            let ending = &run.ending;
            return Ok(Err(format!("`{name} --version` gave no version: {ending}")));
        };
        runner.version = version.as_str().to_owned();
        Ok(Ok(runner))
    }

    /// Has the agent attempt the actions in a fresh copy with these changes. A hook may end the
    /// agent early, and it is then started again for the actions that are left.
    pub fn run(&mut self, actions: &[Action], changes: &FileChanges) -> LiveResult<RunRecord> {
        self.reset_copy(changes)?;
        let folder = self.worktree.private.join("stand-ins");
        let lines = actions.iter().filter_map(command_line);
        let stand_ins = Arc::new(StandIns::new(folder, lines, &self.path)?);

        let mut attempts = HashMap::new();
        let mut remaining = VecDeque::new();
        for action in actions {
            if let Action::Prompt(text) = action {
                let attempt = self.submit_prompt(text, &stand_ins)?;
                attempts.extend(attempt.map(|attempt| (action.clone(), attempt)));
            } else {
                remaining.push_back(action.clone());
            }
        }
        if remaining.is_empty() && !actions.is_empty() {
            return Ok(Ok(RunRecord {
                attempts,
                ..RunRecord::default()
            }));
        }
        loop {
            let (run, log) = self.converse(None, remaining, &stand_ins)?;
            if log.turns == 0 || run.ending.is_limit() {
                return Ok(Err(self.describe_unfinished(&run)));
            }

            let output = run.output();
            for call in log.completed {
                let attempt = self.judge(&call, &output);
                attempts.insert(call.action, attempt);
            }

            remaining = log.remaining;
            if remaining.is_empty() {
                // The model finishes once unprompted, and again each time that the agent goes on.
                let went_on = log.times_finished.checked_sub(1);
                return Ok(Ok(RunRecord {
                    attempts,
                    went_on,
                    requests: log.requests,
                }));
            }
        }
    }

    /// Starts the agent with this prompt, which takes effect if it reaches the model. Returns `None`
    /// if the agent cannot be given it.
    fn submit_prompt(&self, text: &str, stand_ins: &Arc<StandIns>) -> Result<Option<Attempt>> {
        // The agent would carry out a slash command itself.
        if !self.can_choose_occasion() || text.trim_start().starts_with(['/', '!']) {
            return Ok(None);
        }
        let (run, log) = self.converse(Some(text), VecDeque::new(), stand_ins)?;
        let is_blocked = self.driver.has_blocked_prompt(&run.output()) == Some(true);
        Ok(Some(Attempt {
            took_effect: log.turns > 0,
            refusal: is_blocked.then_some(Fate::Blocked),
        }))
    }

    /// Whether the agent can be started with a prompt or a permission mode of our choice.
    pub fn can_choose_occasion(&self) -> bool {
        self.driver.has_blocked_prompt("").is_some()
    }

    /// Puts the copy back to the project's state, and applies the changes.
    fn reset_copy(&mut self, changes: &FileChanges) -> Result<()> {
        self.worktree.reset()?;
        if let Some(branch) = &self.branch {
            self.worktree.switch_to(branch)?;
        }

        for path in changes.removed {
            // A folder on the way may be a link that leads out of the copy.
            let file = self.root.join(path);
            if let Some(folder) = file.parent()
                && let Ok(real_folder) = folder.canonicalize()
                && real_folder.starts_with(&self.root)
            {
                let _ = fs::remove_file(&file);
            }
        }
        if let Some((path, content)) = changes.added {
            self.worktree.create_or_replace(path, content.as_bytes())?;
        }
        Ok(())
    }

    /// Starts the scripted model and the agent once, and waits for the agent to exit.
    fn converse(
        &self,
        prompt: Option<&str>,
        actions: VecDeque<Action>,
        stand_ins: &Arc<StandIns>,
    ) -> Result<(Finished, Log)> {
        let tools = actions.iter().map(Action::claude_tool);
        let occasion = LiveOccasion {
            prompt: prompt.map(str::to_owned),
            permission_mode: self.permission_mode.clone(),
            mcp_tools: tools
                .filter(|name| is_mcp_tool(name))
                .unique()
                .map(str::to_owned)
                .collect(),
        };
        let scripts = tempfile::tempdir_in(&self.worktree.private)?;
        let mcp_server = scripts.path().join("mcp_server.sh");
        fs::write(&mcp_server, include_str!("mcp_server.sh"))?;

        let conversation = Conversation::new(
            self.driver,
            self.root.clone(),
            Arc::clone(stand_ins),
            actions,
        );
        let conversation = Arc::new(Mutex::new(conversation));
        let served = Arc::clone(&conversation);
        let server = Server::start(move |request, _| served.lock().respond(request))?;

        let path = format!("{}:{}", stand_ins.folder.display(), self.path);
        let invocation = self.driver.invocation(&LaunchContext {
            root: &self.root,
            url: &server.url(),
            path: &path,
            is_plugin: self.is_plugin,
            occasion: &occasion,
            mcp_server: &mcp_server,
        });
        let run = self.start_agent(invocation, &path, Some(server.port()))?;

        let log = conversation.lock().finish()?;
        Ok((run, log))
    }

    /// Combines a call's effect with what the agent said of it. `output` is all that it printed.
    fn judge(&self, call: &CompletedCall, output: &str) -> Attempt {
        let took_effect = call.took_effect;
        tracing::debug!(took_effect, result = %call.result, "attempted {}", call.action);
        Attempt {
            took_effect,
            refusal: self.driver.refusal(&call.id, &call.result, output),
        }
    }

    /// Explains a run in which the agent never asked the model, or reached one of our limits.
    fn describe_unfinished(&self, run: &Finished) -> String {
        format!(
            "{} {} did not finish its conversation with the scripted model: {}. {}",
            self.driver.program(),
            self.version,
            run.ending,
            run.output_tail().replace('\n', " ")
        )
    }

    /// Runs the agent's program with a fresh home and this `PATH`. The sandbox lets it reach the
    /// scripted model at `model_port`.
    fn start_agent(
        &self,
        invocation: Invocation,
        path: &str,
        model_port: Option<u16>,
    ) -> Result<Finished> {
        let Home {
            folder: home,
            mut variables,
        } = self.worktree.site.fresh_home()?;
        for (name, content) in &invocation.home_files {
            write_in_home(&home, name, content)?;
        }
        // A login shell resets PATH, and would then find the real programs instead of the
        // stand-ins.
        let profile = format!("PATH={}\n", shell_words::quote(path));
        write_in_home(&home, ".profile", &profile)?;

        // The cache is shared between starts, because an agent may unpack itself there.
        let cache = self.worktree.private.join("cache").display().to_string();
        let common = [
            ("PATH", path.to_owned()),
            ("SHELL", "/bin/bash".to_owned()),
            ("XDG_CACHE_HOME", cache.clone()),
            ("NODE_COMPILE_CACHE", cache),
        ];
        for (name, value) in common.into_iter().chain(invocation.variables) {
            variables.push((name.to_owned(), value.into()));
        }

        let command = Command::Program(self.program.display().to_string(), invocation.arguments);
        let call = Call {
            variables,
            inherit: Some(|name| INHERITED_VARIABLES.contains(&name)),
            needs: Needs {
                port: model_port,
                ..Needs::default()
            },
            ..Call::default()
        };
        self.worktree.call(&command, &call, self.limits)
    }
}

/// Returns the command line of a shell action, and `None` for any other.
fn command_line(action: &Action) -> Option<&str> {
    match action {
        Action::Shell(line) | Action::Monitor(line) => Some(line),
        _ => None,
    }
}

/// Writes a file under the home folder, creating its folder.
fn write_in_home(home: &Path, name: &str, content: &str) -> Result<()> {
    let file = home.join(name);
    fs::create_dir_all(file.parent().unwrap_or(home))?;
    files::write(&file, content.as_bytes())?;
    Ok(())
}
