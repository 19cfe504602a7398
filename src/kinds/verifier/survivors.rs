//! Why each survivor lived: whether its line was run, and whether it is built at all.

use anyhow::Result;

use super::trial::Trial;
use crate::mutate::Mutant;
use crate::results::mutant::{Reach, Status};
use crate::testing::verdict::Verdict;
use crate::testing::workers::Workers;

/// Gives each survivor its reach, and takes out of the score those that are not built.
pub fn explain(workers: &Workers, trials: &mut [Trial]) -> Result<()> {
    let mut survivors: Vec<&mut Trial> =
        trials.iter_mut().filter(|trial| trial.verdict.status == Status::Survived).collect();
    survivors
        .sort_by_key(|trial| (trial.sampled.mutant.source.language.name, trial.sampled.mutant.source.path.clone()));
    let unexplained = survivors.iter().filter(|trial| trial.reach.is_none());
    let sites: Vec<&Mutant> = unexplained.map(|trial| &trial.sampled.mutant).collect();

    let reaches = workers.once("tripwires", || workers.reach(&sites))?;
    let unexplained = survivors.iter_mut().filter(|trial| trial.reach.is_none());
    unexplained.zip(reaches).for_each(|(trial, reach)| trial.reach = Some(reach));

    survivors.retain(|trial| trial.reach == Some(Reach::NeverReached) && trial.sampled.mutant.is_conditional());
    let left_out = workers.left_out(&survivors.iter().map(|trial| &trial.sampled.mutant).collect::<Vec<_>>())?;
    for (trial, _) in survivors.into_iter().zip(left_out).filter(|(_, left_out)| *left_out) {
        let why = "this code is not built on this platform or with these features".to_owned();
        trial.verdict = Verdict { status: Status::NotBuilt, why };
    }
    Ok(())
}
