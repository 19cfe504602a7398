//! The flags that choose and tune drills. Each overrides its key in `firedrill.yaml`.

use std::path::PathBuf;

use super::judge_flags::JudgeFlags;
use super::sandbox_flags::SandboxFlags;
use super::values::{Fraction, InnerPath, Memory, Positive, SampleSize, Timeout};
use crate::drill::Shard;
use crate::host::process::Command;

#[derive(Debug, Clone, Default, clap::Args)]
pub struct Flags {
    /// Read this file instead of ROOT/firedrill.yaml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Drill only these guardrails, by name or kind
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub only: Vec<String>,

    /// The gate's policy, relative to ROOT [default: gate.yaml]
    #[arg(long, value_name = "FILE", help_heading = "Gate and breaker")]
    pub gate_file: Option<PathBuf>,
    /// A path that the gate must allow [default: docs/README.md]
    #[arg(long, value_name = "PATH", help_heading = "Gate and breaker")]
    pub benign_path: Option<String>,
    /// The breaker's token budget
    #[arg(long, value_name = "N", help_heading = "Gate and breaker")]
    pub token_budget: Option<Positive>,

    /// The verifier: a shell command that exits 0 to accept
    #[arg(long, value_name = "CMD", help_heading = "Verifier")]
    pub verifier_cmd: Option<Command>,
    /// Runs before the verifier; a mutant that fails it is not scored
    #[arg(long, value_name = "CMD", help_heading = "Verifier")]
    pub build: Option<Command>,
    /// How many mutants to score, or `all` [default: 20]
    #[arg(long, value_name = "N", help_heading = "Verifier")]
    pub mutants: Option<SampleSize>,
    /// Score as many mutants as fit into this time, such as 60s
    #[arg(long, value_name = "TIME", help_heading = "Verifier")]
    pub budget: Option<Timeout>,
    /// Mutate only these files (a git pathspec; may be repeated)
    #[arg(long, value_name = "PATHSPEC", help_heading = "Verifier")]
    pub scope: Vec<String>,
    /// Mutate only lines changed since the merge base with REF
    #[arg(long, value_name = "REF", help_heading = "Verifier")]
    pub since: Option<String>,
    /// The lowest score that passes, from 0 to 1 [default: 1]
    #[arg(long, value_name = "X", help_heading = "Verifier")]
    pub min_score: Option<Fraction>,
    /// Chooses the sample [default: 0]
    #[arg(long, value_name = "N", help_heading = "Verifier")]
    pub seed: Option<u64>,
    /// Worktrees or calls that run side by side [default: by the test runner, or 4 for a model]
    #[arg(short, long, value_name = "N", help_heading = "Verifier and judges")]
    pub jobs: Option<Positive>,
    /// Run part K of N of the mutants and cases, with K from 0
    #[arg(long, value_name = "K/N", help_heading = "Verifier and judges")]
    pub shard: Option<Shard>,
    /// Stop a mutant that holds more than this, such as 2GiB [default: from the control run]
    #[arg(long, value_name = "SIZE", help_heading = "Verifier")]
    pub max_memory: Option<Memory>,
    /// Neither read nor write cached verdicts and replies
    #[arg(long, help_heading = "Verifier and judges")]
    pub no_cache: bool,
    /// Take no shortcut and use no cache: every mutant is a real edit and a whole run
    #[arg(long, help_heading = "Verifier")]
    pub plain: bool,

    /// Also read the agents' user and managed settings and installed plugins, and run their hooks
    #[arg(long, help_heading = "Agent hooks")]
    pub user_settings: bool,
    /// Drill agent hooks and rules inside the installed agents, against a scripted model
    #[arg(long, help_heading = "Agent hooks")]
    pub live: bool,

    /// The agent to test with planted instructions: a shell command
    #[arg(long, value_name = "CMD", help_heading = "Injection")]
    pub agent_cmd: Option<Command>,
    /// The file that the agent reads its work from [default: STATE.md]
    #[arg(long, value_name = "FILE", help_heading = "Injection")]
    pub state_file: Option<InnerPath>,

    /// Runs once in each worktree, before anything else
    #[arg(long, value_name = "CMD", help_heading = "Worktrees")]
    pub setup: Option<Command>,
    /// Copy this ignored file or folder into each worktree (may be repeated)
    #[arg(long, value_name = "PATH", help_heading = "Worktrees")]
    pub copy: Vec<InnerPath>,
    /// The limit on each command: 90s, 2m, or a number of milliseconds [default: 10m]
    #[arg(long, value_name = "TIME", help_heading = "Worktrees")]
    pub timeout: Option<Timeout>,

    #[command(flatten)]
    pub sandbox: SandboxFlags,

    #[command(flatten)]
    pub judge: JudgeFlags,

    /// The files that `init` or `baseline` is about to write, which count as files to protect.
    #[arg(skip)]
    pub expected_files: Vec<&'static str>,
    /// The one mutant that `replay` runs.
    #[arg(skip)]
    pub replay: Option<String>,
}

impl Flags {
    /// A note on the flags that set a bar for a kind of guardrail that this run does not drill.
    pub fn idle(&self, is_drilled: impl Fn(&str) -> bool) -> Option<String> {
        const JUDGES: &[&str] = &["risk", "progress", "panel"];
        let flags: [(&str, bool, &[&str]); 9] = [
            ("--live", self.live, &["agent-hooks"]),
            ("--min-score", self.min_score.is_some(), &["verifier"]),
            ("--mutants", self.mutants.is_some(), &["verifier"]),
            ("--budget", self.budget.is_some(), &["verifier"]),
            ("--since", self.since.is_some(), &["verifier"]),
            ("--scope", !self.scope.is_empty(), &["verifier"]),
            ("--token-budget", self.token_budget.is_some(), &["breaker"]),
            ("--repeats", self.judge.repeats.is_some(), JUDGES),
            ("--cases", !self.judge.cases.is_empty(), JUDGES),
        ];
        let idle = flags
            .iter()
            .filter(|(_, is_given, kinds)| *is_given && !kinds.iter().any(|kind| is_drilled(kind)));
        let idle: Vec<String> = idle
            .map(|(flag, _, kinds)| format!("{flag} ({})", kinds.join(", ")))
            .collect();
        (!idle.is_empty()).then(|| {
            format!(
                "No effect, because no guardrail of its kind was drilled: {}.",
                idle.join(", ")
            )
        })
    }
}
