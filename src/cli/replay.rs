//! `firedrill replay ID`: one mutant, with its worktree and output kept for inspection.

use anyhow::{Context, Result};

use super::Output;
use super::run::Target;
use crate::drill::Runner;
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
        let (guardrail, _) = (self.id.split_once(".mutant[")).with_context(|| {
            format!("`{}` is not a mutant's id, which looks like 'verifier.mutant[FILE:OPERATOR:HASH]'", self.id)
        })?;
        let flags = &mut self.target.flags;
        (flags.only, flags.shard, flags.replay) = (vec![guardrail.to_owned()], None, Some(self.id));
        self.output.verbose = true;
        self.output.show(&self.target.select()?.run(&Runner::default(), self.output.allow_warnings)?)
    }
}
