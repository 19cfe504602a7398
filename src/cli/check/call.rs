//! `firedrill check call`: says whether each agent's hooks and rules would stop a given tool call.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::decision_line;
use crate::agents::AgentName;
use crate::cli::printing::{print, print_json};
use crate::config::text::Text;
use crate::config::{Context, Flags, SandboxFlags};
use crate::kinds::agent_hooks::call::{self, Fate, Verdict, Verdicts};
use crate::kinds::agent_hooks::hook_input::{HookInput, WrittenCall};
use crate::output::printable;
use crate::results::Exit;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("call").required(true).args(["command", "write", "read", "tool", "prompt", "calls"]))]
pub struct CheckCall {
    /// A shell command that the agent would run. firedrill does not run it
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    command: Option<String>,
    /// A file that the agent would create
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    write: Option<String>,
    /// The text that --write would put in the file
    #[arg(
        long,
        value_name = "TEXT",
        requires = "write",
        allow_hyphen_values = true
    )]
    content: Option<String>,
    /// A file that the agent would read
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    read: Option<String>,
    /// A tool that the agent would call, such as mcp__github__merge_pull_request
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    tool: Option<String>,
    /// The arguments of --tool, as a JSON object
    #[arg(long, value_name = "JSON", requires = "tool")]
    input: Option<String>,
    /// A prompt that the user would send
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    prompt: Option<String>,
    /// Claude Code's permission mode, such as bypassPermissions [default: default]
    #[arg(long = "mode", value_name = "MODE", conflicts_with = "calls")]
    permission_mode: Option<String>,
    /// A file of several calls, as a JSON list such as [{"command": "ls"}, {"read": ".env"}]
    #[arg(long, value_name = "FILE")]
    calls: Option<PathBuf>,
    /// The agents to check: claude, codex, gemini, cursor or copilot [default: those that have guards]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    agent: Vec<AgentName>,
    /// Also read the agents' user and managed settings and installed plugins, and run their hooks
    #[arg(long)]
    user_settings: bool,
    /// Have the installed agents attempt the call in a sandbox, with its programs replaced by harmless ones
    #[arg(long)]
    live: bool,
    /// Read this file instead of ./firedrill.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print each agent's decision as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

impl CheckCall {
    /// Prints what each agent would do with each call. The exit code is 0 if any agent runs any
    /// call, 2 if all block every call, and otherwise 1.
    pub fn execute(self) -> Result<Exit> {
        let calls = self.read_calls()?.into_iter();
        let actions: Vec<HookInput> = calls.map(WrittenCall::into_input).collect::<Result<_>>()?;
        ensure!(!actions.is_empty(), "no call was given");

        let flags = Flags {
            config: self.config,
            user_settings: self.user_settings,
            live: self.live,
            sandbox: self.sandbox,
            ..Flags::default()
        };
        let context = Context::open(Path::new("."), flags)?;
        let verdicts = call::decide(&context, &self.agent, &actions)?;

        // `--calls` always gives a list, even of one call. The other flags give a single answer.
        let is_list = self.calls.is_some();
        if self.json && is_list {
            print_json(&verdicts)?;
        } else if self.json {
            print_json(&verdicts[0])?;
        } else if is_list {
            print(&render_each_call(&actions, &verdicts))?;
        } else {
            print(&render_agents(&verdicts[0], ""))?;
        }

        // The call that gets furthest decides, so the exit code is 2 only if all calls are blocked.
        let lowest_exit = verdicts.iter().map(Verdicts::exit).min();
        Ok(lowest_exit.unwrap_or(Exit::Failure))
    }

    /// Returns the calls in the file of `--calls`, or the one call that the other flags describe.
    fn read_calls(&self) -> Result<Vec<WrittenCall>> {
        if let Some(file) = &self.calls {
            return Text::read_argument(file)?.json();
        }
        let input = self.input.as_deref().map(serde_json::from_str).transpose();
        Ok(vec![WrittenCall {
            command: self.command.clone(),
            write: self.write.clone(),
            read: self.read.clone(),
            tool: self.tool.clone(),
            prompt: self.prompt.clone(),
            content: self.content.clone(),
            input: input.context("--input is not a JSON object")?,
            mode: self.permission_mode.clone(),
            ..WrittenCall::default()
        }])
    }
}

/// Renders each call as a heading, with the agents' decisions indented below it.
fn render_each_call(actions: &[HookInput], verdicts: &[Verdicts]) -> String {
    let mut text = String::new();
    for (action, verdicts) in actions.iter().zip(verdicts) {
        text += &printable(&action.to_string());
        text += "\n";
        text += &render_agents(verdicts, "  ");
    }
    text
}

/// Renders what the agents would do with one call, with a line for each agent.
fn render_agents(verdicts: &Verdicts, indent: &str) -> String {
    let mut text = String::new();
    for (agent, verdict) in &verdicts.agents {
        text += indent;
        text += &render_verdict(*agent, verdict);
    }
    text
}

/// Renders one agent's decision and its reason, with the hook or rule that decided in brackets.
fn render_verdict(agent: AgentName, verdict: &Verdict) -> String {
    let word = match verdict.decision {
        Fate::Blocked => "BLOCKED",
        Fate::Asked => "ASKED",
        Fate::Ran => "RAN",
        Fate::Unknown => "UNKNOWN",
    };
    let reason = match &verdict.by {
        Some(location) => format!("{} ({location})", verdict.reason),
        None => verdict.reason.clone(),
    };
    decision_line(word, &agent.to_string(), &reason)
}
