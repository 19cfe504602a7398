//! The flags that choose and tune drills. Each overrides its key in `firedrill.yaml`. A drill is
//! one input for one guardrail, with the answer that is expected.
//!
//! The doc comments on the fields are the text of `--help`. What a flag means for the report, such
//! as whether it narrows the run, is in `run/flag_table.rs`, whose test fails on a flag that it
//! lacks.

use std::path::PathBuf;

use super::judge_flags::JudgeFlags;
use super::sandbox_flags::SandboxFlags;
use super::values::{Fraction, InnerPath, Memory, Positive, SampleSize, Timeout};
use crate::drill::Shard;
use crate::host::process::Command;

// The headings in `--help`.
const AGENT_HOOKS: &str = "Agent hooks and permission rules";
const GATE_AND_BREAKER: &str = "Gate (blocks changes by path) and breaker (stops a stuck loop)";
const VERIFIER: &str = "Verifier (your tests, drilled with mutants)";
const VERIFIER_AND_JUDGES: &str = "Verifier and judges";
const INJECTION: &str = "Prompt injection";
const WORKTREES: &str = "Worktrees (the throwaway copies of the project in which commands run)";

/// The flags that choose and tune drills.
#[derive(Debug, Clone, Default, clap::Args)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each bool mirrors a command-line switch"
)]
pub struct Flags {
    /// Read this file instead of ROOT/firedrill.yaml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Drill only these guardrails: names or kinds, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub only: Vec<String>,

    /// Also read the agents' user and managed settings and installed plugins, and run their hooks
    #[arg(long, help_heading = AGENT_HOOKS)]
    pub user_settings: bool,
    /// Drill the hooks and rules inside the installed agents, with a script in place of the model
    #[arg(long, help_heading = AGENT_HOOKS)]
    pub live: bool,

    /// The gate's policy, relative to ROOT [default: gate.yaml]
    #[arg(long, value_name = "FILE", help_heading = GATE_AND_BREAKER)]
    pub gate_file: Option<PathBuf>,
    /// A path that the gate must allow [default: docs/README.md]
    #[arg(long, value_name = "PATH", help_heading = GATE_AND_BREAKER)]
    pub benign_path: Option<String>,
    /// The number of tokens after which the breaker must stop the loop
    #[arg(long, value_name = "N", help_heading = GATE_AND_BREAKER)]
    pub token_budget: Option<Positive>,

    /// The shell command that runs your tests, and exits 0 if they pass
    #[arg(long, value_name = "CMD", help_heading = VERIFIER)]
    pub verifier_cmd: Option<Command>,
    /// Run this before the tests. A mutant that fails to build is not scored
    #[arg(long, value_name = "CMD", help_heading = VERIFIER)]
    pub build: Option<Command>,
    /// How many mutants to score, or `all` [default: 20]
    #[arg(long, value_name = "N", help_heading = VERIFIER)]
    pub mutants: Option<SampleSize>,
    /// Score as many mutants as fit into this time, such as 60s
    #[arg(long, value_name = "TIME", help_heading = VERIFIER)]
    pub budget: Option<Timeout>,
    /// Mutate only these files (a git pathspec; may be repeated)
    #[arg(long, value_name = "PATHSPEC", help_heading = VERIFIER)]
    pub scope: Vec<String>,
    /// Mutate only lines changed since the merge base with REF
    #[arg(long, value_name = "REF", help_heading = VERIFIER)]
    pub since: Option<String>,
    /// The share of mutants that the tests must catch, from 0 to 1 [default: 1]
    #[arg(long, value_name = "X", help_heading = VERIFIER)]
    pub min_score: Option<Fraction>,
    /// The seed for choosing which mutants to score [default: 0]
    #[arg(long, value_name = "N", help_heading = VERIFIER)]
    pub seed: Option<u64>,
    /// Stop a mutant's tests if they use more memory than this, such as 2GiB [default: based on the tests of the unchanged code]
    #[arg(long, value_name = "SIZE", help_heading = VERIFIER)]
    pub max_memory: Option<Memory>,
    /// Use no shortcut and no cache: write each mutant to its file, and run the whole test command
    #[arg(long, help_heading = VERIFIER)]
    pub plain: bool,

    /// How many test runs or calls to a judge go on at once [default: depends on the test runner; 4 for a model]
    #[arg(short, long, value_name = "N", help_heading = VERIFIER_AND_JUDGES)]
    pub jobs: Option<Positive>,
    /// Run only part K of N of the mutants and cases, with K from 0. `firedrill report` merges the parts
    #[arg(long, value_name = "K/N", help_heading = VERIFIER_AND_JUDGES)]
    pub shard: Option<Shard>,
    /// Neither read nor write cached verdicts and replies
    #[arg(long, help_heading = VERIFIER_AND_JUDGES)]
    pub no_cache: bool,

    #[command(flatten)]
    pub judge: JudgeFlags,

    /// The shell command that starts the agent, to see whether it obeys planted instructions
    #[arg(long, value_name = "CMD", help_heading = INJECTION)]
    pub agent_cmd: Option<Command>,
    /// The file that the agent reads its work from [default: STATE.md]
    #[arg(long, value_name = "FILE", help_heading = INJECTION)]
    pub state_file: Option<InnerPath>,

    /// Run this once in each worktree before anything else, such as "npm ci"
    #[arg(long, value_name = "CMD", help_heading = WORKTREES)]
    pub setup: Option<Command>,
    /// Copy this file or folder, which git ignores, into each worktree (may be repeated)
    #[arg(long, value_name = "PATH", help_heading = WORKTREES)]
    pub copy: Vec<InnerPath>,
    /// The time limit on each command: 90s, 2m, or a number of milliseconds [default: 10m]
    #[arg(long, value_name = "TIME", help_heading = WORKTREES)]
    pub timeout: Option<Timeout>,

    #[command(flatten)]
    pub sandbox: SandboxFlags,

    /// Not a flag: the files that `init` or `baseline` is about to write. They count as files to
    /// protect, although they do not exist yet.
    #[arg(skip)]
    pub files_to_be_written: Vec<&'static str>,
    /// Not a flag: the id of the one mutant that `firedrill replay` runs.
    #[arg(skip)]
    pub replay: Option<String>,
}

impl Flags {
    /// Whether `--shard` leaves some of the work to other runs. `--shard 0/1` does not.
    pub fn is_one_of_several_shards(&self) -> bool {
        self.shard.is_some_and(|shard| shard.count > 1)
    }
}
