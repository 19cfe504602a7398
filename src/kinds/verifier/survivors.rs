//! Why each survivor lived: whether its line was run, and whether it is built at all.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::tested_mutant::TestedMutant;
use crate::mutate::{Mutant, classify, combine};
use crate::results::mutant::{Reach, Status};
use crate::testing::verdict::Verdict;
use crate::testing::workers::Workers;
use crate::text::spelling::some_of;

/// Gives each survivor its reach, and takes out of the score those that are not built.
pub fn explain(workers: &Workers, trials: &mut [TestedMutant]) -> Result<()> {
    let mut survivors: Vec<&mut TestedMutant> = trials
        .iter_mut()
        .filter(|trial| trial.verdict.status == Status::Survived)
        .collect();
    survivors.sort_by_key(|trial| {
        (
            trial.sampled.mutant.source.language.name,
            trial.sampled.mutant.source.path.clone(),
        )
    });
    let unexplained = survivors.iter().filter(|trial| trial.reach.is_none());
    let sites: Vec<&Mutant> = unexplained.map(|trial| &trial.sampled.mutant).collect();

    let reaches = workers.once("tripwires", || workers.reach(&sites))?;
    let unexplained = survivors.iter_mut().filter(|trial| trial.reach.is_none());
    unexplained
        .zip(reaches)
        .for_each(|(trial, reach)| trial.reach = Some(reach));

    survivors.retain(|trial| trial.reach == Some(Reach::NeverReached));
    for trial in survivors
        .iter_mut()
        .filter(|trial| classify::is_for_windows(&trial.sampled.mutant.source.path))
    {
        trial.verdict = Verdict::new(
            Status::NotBuilt,
            "this code is for Windows, and no test runs it here",
        );
    }
    survivors.retain(|trial| {
        trial.verdict.status == Status::Survived && trial.sampled.mutant.is_conditional()
    });
    let left_out = workers.left_out(
        &survivors
            .iter()
            .map(|trial| &trial.sampled.mutant)
            .collect::<Vec<_>>(),
    )?;
    for (trial, _) in survivors
        .into_iter()
        .zip(left_out)
        .filter(|(_, left_out)| *left_out)
    {
        let why = "this code is not built on this platform or with these features";
        trial.verdict = Verdict::new(Status::NotBuilt, why);
    }
    Ok(())
}

/// Takes out of the score the survivors in files that the verifier writes anew, as a build does with its output.
/// A verifier that catches nothing keeps them, for it may simply undo every edit. Returns the caveat.
pub fn drop_overwritten(workers: &Workers, trials: &mut [TestedMutant]) -> Option<String> {
    let mut files = BTreeSet::new();
    let has_catch = trials
        .iter()
        .any(|trial| trial.verdict.status == Status::Caught);
    for trial in trials
        .iter_mut()
        .filter(|trial| has_catch && trial.verdict.status == Status::Survived)
    {
        let path = &trial.sampled.mutant.source.path;
        if trial.reach != Some(Reach::RunButNotChecked) && workers.has_overwritten(path) {
            files.insert(path.clone());
            trial.verdict = Verdict::new(
                Status::NotBuilt,
                "the verifier writes this file anew before it tests",
            );
        }
    }
    let files = Some(Vec::from_iter(files)).filter(|files| !files.is_empty())?;
    Some(format!(
        "it overwrites edits to {}; mark build output as `linguist-generated`, or leave it out of `scope`",
        some_of(&files, 3)
    ))
}

/// Survivors break something together when one leads into code that no test reached and another has edited,
/// or when they are neighbours, each of which made up for the other.
fn parts<'m>(group: &[&'m Mutant], unreached: &HashSet<&str>) -> Vec<Vec<&'m Mutant>> {
    let (idle, run): (Vec<&Mutant>, Vec<_>) = group
        .iter()
        .partition(|mutant| unreached.contains(mutant.key()));
    if idle.is_empty() || run.is_empty() {
        combine::dealt(group, 2)
    } else {
        vec![idle, run]
    }
}

/// Those of the mutants whose real edits the verifier accepts, tried all at once. A group that is rejected
/// is split.
pub fn confirm<'m>(
    workers: &Workers,
    reached: &[&'m Mutant],
    unreached: &[&'m Mutant],
) -> Result<Vec<&'m Mutant>> {
    let mut groups = combine::apart(&[unreached, reached].concat());
    let unreached = HashSet::from_iter(unreached.iter().map(|mutant| mutant.key()));
    let mut confirmed = Vec::new();
    while !groups.is_empty() {
        let accepted = workers.each(
            "confirming survivors",
            workers.jobs(),
            &groups,
            |job, group| {
                let edits = combine::applied_together(group);
                Ok(workers
                    .attempt_with(
                        workers.stopping.as_ref(),
                        job,
                        &edits,
                        workers.mutant_limits(),
                    )?
                    .accepted())
            },
        )?;
        for (group, is_accepted) in std::mem::take(&mut groups).into_iter().zip(accepted) {
            if is_accepted {
                confirmed.extend(group);
            } else if group.len() > 1 {
                groups.extend(parts(&group, &unreached));
            }
        }
    }
    Ok(confirmed)
}
