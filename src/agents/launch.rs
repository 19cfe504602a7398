//! Starting a hook as its agent would, with a scratch home.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::events::Scene;
use super::hook::Hook;
use super::misplaced::Extras;
use super::origin::Scope;
use super::{Agent, Facts, dotenv};
use crate::config::text::read_leniently;
use crate::glob::is_inner_path;
use crate::host::process::{Command, Finished, Limits};
use crate::host::secrets;
use crate::host::site::{Call, Home, Site};
use crate::host::worktree::Worktree;
use crate::text::shell;

/// How long a hook without a timeout of its own is waited for.
const PATIENCE: Duration = Duration::from_secs(60);

const SUBFOLDER: &str = "drill-subfolder";

/// A change to the hook's surroundings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Variation {
    #[default]
    None,
    /// Nothing changes, but the agent would not send this in the drills, so it says nothing about the hook otherwise.
    Aside,
    Without(Vec<&'static str>),
    InSubfolder,
    /// The project is reached through a link in a folder of this name.
    Under(&'static str),
    OnBranch(String),
    /// The call is put into these places too.
    Scattered(Vec<String>),
}

impl Variation {
    /// Whether the hook meets this in the project as it is.
    pub fn is_everyday(&self) -> bool {
        matches!(self, Self::None | Self::OnBranch(_))
    }
}

pub struct Launcher<'a> {
    facts: &'static Facts,
    site: &'a Site,
    /// The project's folder, as the agent knows it.
    root: PathBuf,
    call: Call,
    transcript: PathBuf,
    home: PathBuf,
    timeout: Duration,
}

/// Whether any agent could take this run of a hook for a refusal.
fn may_be_refusal(run: &Finished) -> bool {
    let refusing_json = crate::text::pattern!(r#":\s*"(?:deny|block|ask)"|"continue"\s*:\s*false"#);
    run.exited_with_error() || refusing_json.is_match(&run.stdout)
}

impl<'a> Launcher<'a> {
    pub fn new(
        agent: &dyn Agent,
        site: &'a Site,
        variation: &Variation,
        timeout: Duration,
    ) -> Result<Self> {
        let Home {
            folder: home,
            mut variables,
        } = site.fresh_home()?;
        let mut root = site.root.clone();
        if let Variation::Under(name) = variation {
            root = home.join(name).join("project");
            fs::create_dir(home.join(name))?;
            std::os::unix::fs::symlink(&site.root, &root)?;
        }
        let transcript = home.join("transcript.jsonl");
        fs::write(&transcript, "")?;
        let names = agent.facts().project_variables;
        variables.extend(
            names
                .iter()
                .map(|name| ((*name).to_owned(), root.clone().into())),
        );
        if let Variation::Without(helpers) = variation {
            variables.push(("PATH".to_owned(), path_without(site, helpers, &home)?));
        }
        let folder = if *variation == Variation::InSubfolder {
            root.join(SUBFOLDER)
        } else {
            root.clone()
        };
        // If firedrill itself runs under an agent, that agent's variables are not this one's.
        let inherit: fn(&str) -> bool = |name| {
            !["CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "COPILOT_"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        Ok(Self {
            facts: agent.facts(),
            site,
            root,
            call: Call {
                variables,
                inherit: Some(inherit),
                is_confined: true,
                is_refusal: Some(may_be_refusal),
                folder: Some(folder),
                ..Call::default()
            },
            transcript,
            home,
            timeout,
        })
    }

    pub fn run(&self, hook: &Hook, event: impl Fn(&Scene) -> (Value, Extras)) -> Result<Finished> {
        let command = hook
            .handler
            .command
            .as_ref()
            .map_err(|kind| anyhow!("a `{kind}` hook cannot be run"))?;
        let root = &self.root;
        let mut call = self.call.clone();
        let folder = call.folder.clone().unwrap_or_else(|| root.clone());
        let (event, extras) = event(&Scene {
            root,
            folder: &folder,
            transcript: &self.transcript,
        });
        call.stdin = format!("{event}\n").into_bytes();
        call.variables = self.variables(hook);
        call.variables.extend(
            extras
                .variables
                .into_iter()
                .map(|(name, value)| (name, value.into())),
        );
        call.arguments = extras.arguments;
        if let Some(own) = own_folder(hook) {
            call.folder = Some(root.join(own));
        }
        self.bring_scripts_from_home(hook);

        let command = match command {
            Command::Program(program, arguments) if hook.handler.has_placeholders => {
                let filled = |word: &String| filled(word, &call.variables);
                Command::Program(filled(program), arguments.iter().map(filled).collect())
            }
            other => other.clone(),
        };
        let run = self.site.call(
            &command,
            &call,
            Limits::of(hook.handler.timeout.unwrap_or(PATIENCE).min(self.timeout)),
            None,
        )?;
        let cleaned =
            |text: &str| secrets::mask_document(text).replace(&format!("{}/", root.display()), "");
        Ok(Finished {
            stdout: cleaned(&run.stdout),
            stderr: cleaned(&run.stderr),
            ..run
        })
    }

    /// Ours come last, so that no setting leads a hook out of its scratch folders.
    fn variables(&self, hook: &Hook) -> Vec<(String, OsString)> {
        let root = &self.root;
        let file = self
            .facts
            .dotenv_files
            .iter()
            .map(|name| root.join(name))
            .find(|path| path.is_file());
        let mut settings = file.map_or_else(Vec::new, |file| dotenv::parse(&read_leniently(&file)));
        settings.retain(|(name, _)| self.site.variable(name).is_none());
        settings.extend(hook.handler.variables.iter().cloned());
        let mut variables: Vec<_> = settings
            .into_iter()
            .map(|(name, value)| (name, value.into()))
            .collect();
        let plugin = match &hook.scope {
            Scope::OwnPlugin => Some(root),
            Scope::InstalledPlugin(folder) => Some(folder),
            _ => None,
        };
        if let Some(plugin) = plugin {
            variables.push(("CLAUDE_PLUGIN_ROOT".to_owned(), plugin.into()));
            variables.push((
                "CLAUDE_PLUGIN_DATA".to_owned(),
                self.home.join("tmp").into(),
            ));
        }
        [variables, self.call.variables.clone()].concat()
    }

    /// A script that the command names under `~` would otherwise be missing from the scratch home.
    fn bring_scripts_from_home(&self, hook: &Hook) {
        let words = shell::words(&hook.line());
        let inner = words.iter().filter_map(|word| {
            ["~/", "$HOME/", "${HOME}/"]
                .iter()
                .find_map(|start| word.strip_prefix(start))
        });
        for (path, real) in inner
            .filter(|path| is_inner_path(path))
            .filter_map(|path| Some((path, env::home_dir()?.join(path))))
        {
            let copy = self.home.join(path);
            let _ = fs::create_dir_all(copy.parent().unwrap_or(&self.home))
                .and_then(|()| fs::copy(real, &copy));
        }
    }
}

fn own_folder(hook: &Hook) -> Option<&str> {
    let folder = hook
        .handler
        .folder
        .as_deref()?
        .trim_start_matches("./")
        .trim_end_matches('/');
    is_inner_path(folder).then_some(folder)
}

/// Makes the changes to the copy that the variation, or the agent's way to start a hook, calls for.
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
    let program = shell::words(&hook.line())
        .into_iter()
        .next()
        .filter(|word| facts.runs_any_script && word.contains('/'));
    let folder = worktree.root.join(own_folder(hook).unwrap_or_default());
    if let Some(script) = program.and_then(|program| folder.join(program).canonicalize().ok())
        && script.starts_with(worktree.root.canonicalize()?)
        && script
            .metadata()
            .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 == 0)
    {
        fs::set_permissions(script, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}

fn filled(word: &str, variables: &[(String, OsString)]) -> String {
    let own = variables
        .iter()
        .rev()
        .filter(|(name, _)| name.starts_with("CLAUDE_P"));
    own.fold(word.to_owned(), |word, (name, value)| {
        word.replace(&format!("${{{name}}}"), &value.to_string_lossy())
    })
}

/// PATH with each folder that has a helper replaced by links to all its other programs.
fn path_without(site: &Site, helpers: &[&str], scratch: &Path) -> Result<OsString> {
    let mut folders: Vec<PathBuf> =
        env::split_paths(&site.variable("PATH").cloned().unwrap_or_default()).collect();
    for (number, folder) in folders
        .iter_mut()
        .enumerate()
        .filter(|(_, folder)| helpers.iter().any(|helper| folder.join(helper).exists()))
    {
        let stand_in = scratch.join(format!("bin-{number}"));
        fs::create_dir(&stand_in)?;
        for entry in fs::read_dir(&folder)?
            .flatten()
            .filter(|entry| !helpers.iter().any(|helper| entry.file_name() == *helper))
        {
            std::os::unix::fs::symlink(entry.path(), stand_in.join(entry.file_name()))?;
        }
        *folder = stand_in;
    }
    Ok(env::join_paths(folders)?)
}
