//! `firedrill check call`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use serde::Deserialize;

use crate::agents::AgentName;
use crate::agents::action::Action;
use crate::cli::print;
use crate::config::text::Text;
use crate::config::{Context, Flags, SandboxFlags};
use crate::kinds::agent_hooks::call::{self, Fate, Verdict, Verdicts};
use crate::output::{json, printable};
use crate::results::Exit;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("call").required(true).args(["command", "write", "read", "calls"]))]
pub struct CheckCall {
    /// A shell command, which is not run
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    command: Option<String>,
    /// A file that the agent would create
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    write: Option<String>,
    /// A file that the agent would read
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    read: Option<String>,
    /// Several calls, as a JSON list such as [{"command": "ls"}, {"read": ".env"}]
    #[arg(long, value_name = "FILE")]
    calls: Option<PathBuf>,
    /// claude, codex, gemini, cursor or copilot [default: those that have guards]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    agent: Vec<AgentName>,
    /// Also read the agents' user and managed settings and installed plugins, and run their hooks
    #[arg(long)]
    user_settings: bool,
    /// Have the installed agents attempt it, in a sandbox and with stand-ins for its programs
    #[arg(long)]
    live: bool,
    /// Read this file instead of firedrill.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Call {
    Command(String),
    Write(String),
    Read(String),
}

impl Call {
    fn into_action(self) -> Result<Action> {
        let action = match self {
            Self::Command(line) => Action::Shell(line),
            Self::Write(path) => Action::writing(&path),
            Self::Read(path) => Action::Read { path },
        };
        ensure!(
            !action.subject().is_empty(),
            "a call has no command or path"
        );
        Ok(action)
    }
}

impl CheckCall {
    pub fn execute(self) -> Result<Exit> {
        let one = self
            .command
            .map(Call::Command)
            .or(self.write.map(Call::Write))
            .or(self.read.map(Call::Read));
        let calls = self
            .calls
            .as_ref()
            .map_or(Ok(Vec::from_iter(one)), |file| {
                Text::read_argument(file)?.json()
            })?;
        let actions = calls
            .into_iter()
            .map(Call::into_action)
            .collect::<Result<Vec<_>>>()?;
        ensure!(!actions.is_empty(), "no call was given");
        let flags = Flags {
            config: self.config,
            user_settings: self.user_settings,
            live: self.live,
            sandbox: self.sandbox,
            ..Flags::default()
        };
        let all = call::decide(&Context::at(Path::new("."), flags)?, &self.agent, &actions)?;
        print(&match (self.json, self.calls.is_some()) {
            (true, true) => json::render(&all)?,
            (true, false) => json::render(&all[0])?,
            (false, true) => actions
                .iter()
                .zip(&all)
                .map(|(action, verdicts)| titled(action, verdicts))
                .collect(),
            (false, false) => all[0].agents.iter().map(line).collect(),
        })?;
        Ok(all
            .iter()
            .map(Verdicts::exit)
            .min_by_key(|exit| *exit as u8)
            .unwrap_or(Exit::Failure))
    }
}

fn titled(action: &Action, verdicts: &Verdicts) -> String {
    let lines: String = verdicts
        .agents
        .iter()
        .map(|verdict| format!("  {}", line(verdict)))
        .collect();
    format!("{}\n{lines}", printable(&action.to_string()))
}

fn line(
    (
        agent,
        Verdict {
            decision,
            by,
            reason,
            ..
        },
    ): (&AgentName, &Verdict),
) -> String {
    let word = match decision {
        Fate::Blocked => "BLOCKED",
        Fate::Asked => "ASKED",
        Fate::Ran => "RAN",
        Fate::Unknown => "UNKNOWN",
    };
    let place = by.as_ref().map(|by| format!(" ({by})")).unwrap_or_default();
    format!(
        "{word} [{agent}] — {}\n",
        printable(&format!("{reason}{place}").replace('\n', "\\n"))
    )
}
