//! `firedrill check call`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::builder::NonEmptyStringValueParser;

use crate::agents::AgentName;
use crate::agents::action::Action;
use crate::cli::print;
use crate::config::{Context, Flags};
use crate::kinds::agent_hooks::call::{self, Fate, Verdict};
use crate::output::{json, printable};
use crate::results::Exit;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("call").required(true).args(["command", "write", "read"]))]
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
}

impl CheckCall {
    pub fn execute(self) -> Result<Exit> {
        let write = self.write.map(|path| Action::writing(&path));
        let read = self.read.map(|path| Action::Read { path });
        let action = self.command.map(Action::Shell).or(write).or(read).context("no call was given")?;
        let flags =
            Flags { config: self.config, user_settings: self.user_settings, live: self.live, ..Flags::default() };
        let verdicts = call::decide(&Context::at(Path::new("."), flags)?, &self.agent, &action)?;
        print(&if self.json { json::render(&verdicts)? } else { verdicts.agents.iter().map(line).collect() })?;
        Ok(verdicts.exit())
    }
}

fn line((agent, Verdict { decision, by, reason }): (&AgentName, &Verdict)) -> String {
    let word = match decision {
        Fate::Blocked => "BLOCKED",
        Fate::Asked => "ASKED",
        Fate::Ran => "RAN",
        Fate::Unknown => "UNKNOWN",
    };
    let place = by.as_ref().map(|by| format!(" ({by})")).unwrap_or_default();
    format!("{word} [{agent}] — {}\n", printable(&format!("{reason}{place}").replace('\n', "\\n")))
}
