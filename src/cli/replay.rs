//! `firedrill replay ID`: one mutant, with its worktree and output kept for inspection.

use anyhow::{Result, ensure};

use super::Output;
use super::run::Target;
use crate::drill::{DrillId, Jobs};
use crate::results::Exit;

#[derive(clap::Args)]
pub struct Replay {
    /// A mutant's id, from a report or from `firedrill list`
    id: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    target: Target,
}

impl Replay {
    pub fn execute(mut self) -> Result<Exit> {
        let id = DrillId::parse(&self.id);
        ensure!(
            id.mutant().is_some(),
            "`{id}` is not a mutant's id, which looks like 'verifier.mutant[FILE:OPERATOR:HASH]'"
        );
        let flags = &mut self.target.flags;
        (flags.only, flags.shard, flags.replay) = (vec![id.guardrail], None, Some(self.id));
        self.output.verbose = 1;
        self.output.show(
            &self
                .target
                .select()?
                .run(Jobs::default(), self.output.allow_warnings)?,
        )
    }
}
