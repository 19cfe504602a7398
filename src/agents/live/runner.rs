//! Starting the agent in a strict sandbox, with a throwaway home and none of the user's variables.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use serde_json::Value;

use super::conversation::{Attempt, Conversation, Settled};
use super::stand_ins::StandIns;
use super::{Asked, Driver, Stage, Start};
use crate::agents::action::Action;
use crate::drill::workspace::Workspace;
use crate::host::files;
use crate::host::loopback::Server;
use crate::host::process::{Command, Finished, Limits};
use crate::host::sandbox::{self, Needs};
use crate::host::site::{Call, Home};
use crate::host::worktree::Worktree;
use crate::text::pattern;

/// How the copy differs from the project for one talk.
#[derive(Default)]
pub struct Scene<'a> {
    pub without: &'a [String],
    /// A file's path and content.
    pub with: Option<(&'a str, &'a str)>,
}

#[derive(Default)]
pub struct Talk {
    pub attempts: HashMap<Action, Attempt>,
    /// How often the agent went on when the model had finished.
    pub went_on: Option<usize>,
    /// The first and the last request to the model.
    pub told: [String; 2],
}

pub struct Starter {
    driver: &'static dyn Driver,
    worktree: Worktree,
    root: PathBuf,
    branch: Option<String>,
    is_plugin: bool,
    program: PathBuf,
    path: String,
    limits: Limits,
    pub version: String,
}

fn shell_line(action: &Action) -> Option<&str> {
    if let Action::Shell(line) = action {
        Some(line)
    } else {
        None
    }
}

impl Starter {
    pub fn new(
        driver: &'static dyn Driver,
        workspace: &Workspace,
        branch: Option<String>,
        is_plugin: bool,
    ) -> Asked<Self> {
        if let Err(no_sandbox) = sandbox::backend() {
            // Unless the user has turned the sandbox off, this fails the run.
            let _ = workspace.settings.sandbox.require();
            return Ok(Err(format!(
                "a live drill needs a sandbox, and there is none: {}",
                no_sandbox.reason
            )));
        }
        let worktree = workspace.strict_worktree()?;
        let path = worktree
            .site
            .variable("PATH")
            .map(|path| path.to_string_lossy().into_owned())
            .unwrap_or_default();
        let Some(program) = files::find_program(driver.program(), &path) else {
            return Ok(Err(format!(
                "`{}` is not installed, or not on PATH",
                driver.program()
            )));
        };
        if let Some(setup) = &worktree.failed_setup {
            return Ok(Err(format!("the setup command failed: {}", setup.ending)));
        }

        let (root, limits) = (worktree.root.canonicalize()?, workspace.limits());
        let mut starter = Self {
            driver,
            worktree,
            root,
            branch,
            is_plugin,
            program,
            path,
            limits,
            version: String::new(),
        };
        let run = starter.run(None, &starter.path, |_| Start {
            arguments: vec!["--version".to_owned()],
            ..Start::default()
        })?;
        let Some(version) = pattern!(r"\d+\.\d+\.\d+").find(&run.stdout) else {
            return Ok(Err(format!(
                "`{} --version` gave no version: {}",
                driver.program(),
                run.ending
            )));
        };
        starter.version = version.as_str().to_owned();
        Ok(Ok(starter))
    }

    fn arrange(&mut self, scene: &Scene) -> Result<()> {
        self.worktree.reset()?;
        if let Some(branch) = &self.branch {
            self.worktree.switch_to(branch)?;
        }
        let files = scene
            .without
            .iter()
            .filter_map(|path| Some((self.root.join(path).parent()?.canonicalize().ok()?, path)));
        for (_, path) in files.filter(|(folder, _)| folder.starts_with(&self.root)) {
            let _ = fs::remove_file(self.root.join(path));
        }
        scene.with.map_or(Ok(()), |(path, content)| {
            self.worktree.put(path, content.as_bytes())
        })
    }

    /// An agent that a hook has ended is started again for the calls that are left.
    pub fn talk(&mut self, actions: &[Action], scene: &Scene) -> Asked<Talk> {
        self.arrange(scene)?;
        let folder = self.worktree.private.join("stand-ins");
        let stand_ins = Arc::new(StandIns::new(
            folder,
            actions.iter().filter_map(shell_line),
            &self.path,
        )?);
        let path = format!("{}:{}", stand_ins.folder.display(), self.path);
        let (mut waiting, mut attempts) = (VecDeque::from(actions.to_vec()), HashMap::new());
        loop {
            let conversation = Conversation::new(
                self.driver,
                self.root.clone(),
                Arc::clone(&stand_ins),
                waiting,
            );
            let conversation = Arc::new(Mutex::new(conversation));
            let served = Arc::clone(&conversation);
            let server = Server::start(move |request, _| {
                served
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .respond(request)
            })?;
            let run = self.run(Some(&server), &path, |stage| self.driver.start(stage))?;
            let mut conversation = conversation.lock().unwrap_or_else(PoisonError::into_inner);
            conversation
                .error
                .take()
                .map_or_else(|| conversation.settle(&Value::Null), Err)?;
            if !conversation.has_begun() || run.ending.is_limit() {
                let (name, said) = (self.driver.program(), run.output_tail().replace('\n', " "));
                return Ok(Err(format!(
                    "{name} {} did not talk to the scripted model to the end: {}. {said}",
                    self.version, run.ending
                )));
            }
            let output = run.output();
            for Settled {
                action,
                id,
                result,
                took_effect,
            } in conversation.settled.drain(..)
            {
                tracing::debug!(took_effect, result = %result, "attempted {action}");
                attempts.insert(
                    action,
                    Attempt {
                        took_effect,
                        refusal: self.driver.refusal(&id, &result, &output),
                    },
                );
            }
            waiting = std::mem::take(&mut conversation.waiting);
            if waiting.is_empty() {
                let (went_on, told) = (
                    conversation.endings.checked_sub(1),
                    std::mem::take(&mut conversation.told),
                );
                return Ok(Ok(Talk {
                    attempts,
                    went_on,
                    told,
                }));
            }
        }
    }

    fn run(
        &self,
        server: Option<&Server>,
        path: &str,
        start: impl Fn(&Stage) -> Start,
    ) -> Result<Finished> {
        let Home {
            folder: home,
            mut variables,
        } = self.worktree.site.fresh_home()?;
        let url = server.map(Server::url).unwrap_or_default();
        let start = start(&Stage {
            root: &self.root,
            url: &url,
            path,
            is_plugin: self.is_plugin,
        });
        // A login shell sets PATH anew, and would then find the real programs.
        let profile = (".profile", format!("PATH={}\n", shell_words::quote(path)));
        for (path, content) in start.files.into_iter().chain([profile]) {
            fs::create_dir_all(home.join(path).parent().unwrap_or(&home))?;
            files::write(&home.join(path), content.as_bytes())?;
        }
        // Shared between starts, because an agent may unpack itself there.
        let cache = self.worktree.private.join("cache").display().to_string();
        let usual = [
            ("PATH", path.to_owned()),
            ("SHELL", "/bin/bash".to_owned()),
            ("XDG_CACHE_HOME", cache.clone()),
            ("NODE_COMPILE_CACHE", cache),
        ];
        variables.extend(
            usual
                .into_iter()
                .chain(start.variables)
                .map(|(name, value)| (name.to_owned(), OsString::from(value))),
        );
        let call = Call {
            variables,
            inherit: Some(|name| ["LANG", "LC_ALL", "npm_config_yes"].contains(&name)),
            needs: Needs {
                port: server.map(Server::port),
                ..Needs::default()
            },
            ..Call::default()
        };
        self.worktree.call(
            &Command::Program(self.program.display().to_string(), start.arguments),
            &call,
            self.limits,
        )
    }
}
