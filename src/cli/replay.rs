//! `firedrill replay ID`: runs one mutant again, and keeps its worktree and output for inspection.
//! A mutant is a small planted bug, and its worktree is the throwaway copy of the project in which
//! the tests run.

use anyhow::{Result, ensure};

use super::output::OutputFlags;
use super::target::Target;
use crate::drill::{DrillId, Jobs};
use crate::results::Exit;

#[derive(clap::Args)]
pub struct Replay {
    /// A mutant's id, from a report or from `firedrill list`
    id: String,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    target: Target,
}

impl Replay {
    /// Runs the tests on the one mutant and writes the report. Fails if the id is not a mutant's.
    pub fn execute(mut self) -> Result<Exit> {
        let id = DrillId::parse(&self.id);
        ensure!(
            id.mutant().is_some(),
            "`{id}` is not a mutant's id, which looks like 'verifier.mutant[FILE:OPERATOR:HASH]'"
        );

        self.output.check_destinations(None)?;

        // A replay is an ordinary run of the mutant's own guardrail, limited to that mutant.
        let flags = &mut self.target.flags;
        flags.only = vec![id.guardrail];
        flags.shard = None;
        flags.replay = Some(self.id);
        // A caught mutant is a passing drill, which only the verbose report lists.
        self.output.verbose = 1;

        let selection = self.target.select_guardrails()?;
        let report = selection.run(Jobs::default(), self.output.allow_warnings)?;
        self.output.write_report(&report, &[])
    }
}
