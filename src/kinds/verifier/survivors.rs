//! Confirms that mutants really survive, and finds out why: whether their lines are run, and
//! whether they are built at all.
//!
//! A mutant is a small planted bug. It survives if the verifier, the project's test command,
//! accepts it.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::tested_mutant::TestedMutant;
use crate::mutate::{Mutant, classify, combine};
use crate::results::mutant::{Reach, Status};
use crate::testing::verdict::Verdict;
use crate::testing::workers::Workers;
use crate::text::spelling::some_of;

/// Finds out whether the tests run each survivor's line, stores that as its `reach`, and takes out
/// of the score those that are not built. This may run the tests.
pub fn explain(workers: &Workers, tested: &mut [TestedMutant]) -> Result<()> {
    let mut survivors: Vec<&mut TestedMutant> = tested
        .iter_mut()
        .filter(|tested| tested.has_survived())
        .collect();
    // A failed probe is split in halves, so survivors that are likely to fail together are put side
    // by side.
    survivors.sort_by_key(|survivor| {
        (
            survivor.mutant().source.language.name,
            survivor.path().to_owned(),
        )
    });

    // A shortcut may have found the reach of some already.
    let sites: Vec<&Mutant> = survivors
        .iter()
        .filter(|survivor| survivor.reach.is_none())
        .map(|survivor| survivor.mutant())
        .collect();
    let reaches = workers.once("tripwires", || workers.reach(&sites))?;
    let unexplained = survivors
        .iter_mut()
        .filter(|survivor| survivor.reach.is_none());
    for (survivor, reach) in unexplained.zip(reaches) {
        survivor.reach = Some(reach);
    }

    survivors.retain(|survivor| survivor.reach == Some(Reach::NeverReached));
    drop_unbuilt(workers, survivors)
}

/// Takes out of the score those unreached survivors whose code is for another platform or set of
/// features.
fn drop_unbuilt(workers: &Workers, unreached: Vec<&mut TestedMutant>) -> Result<()> {
    let mut conditional = Vec::new();
    for survivor in unreached {
        if classify::is_for_windows(survivor.path()) {
            let why = "this code is for Windows, and no test runs it here";
            survivor.verdict = Verdict::new(Status::NotBuilt, why);
        } else if survivor.mutant().is_conditional() {
            conditional.push(survivor);
        }
    }

    let sites: Vec<&Mutant> = conditional
        .iter()
        .map(|survivor| survivor.mutant())
        .collect();
    let left_out = workers.left_out(&sites)?;
    for (survivor, is_left_out) in conditional.into_iter().zip(left_out) {
        if is_left_out {
            let why = "this code is not built on this platform or with these features";
            survivor.verdict = Verdict::new(Status::NotBuilt, why);
        }
    }
    Ok(())
}

/// Takes out of the score the survivors in files that the verifier writes anew, as a build does
/// with its output. Returns a caveat if there were any.
pub fn drop_overwritten(workers: &Workers, tested: &mut [TestedMutant]) -> Option<String> {
    // A verifier that catches nothing keeps its survivors, because it may simply undo every edit.
    if !tested.iter().any(TestedMutant::is_caught) {
        return None;
    }
    let mut files = BTreeSet::new();
    for tested in tested {
        if tested.has_survived()
            && tested.reach != Some(Reach::RunButNotChecked)
            && workers.has_overwritten(tested.path())
        {
            files.insert(tested.path().to_owned());
            let why = "the verifier writes this file anew before it tests";
            tested.verdict = Verdict::new(Status::NotBuilt, why);
        }
    }
    if files.is_empty() {
        return None;
    }
    let files: Vec<String> = files.into_iter().collect();
    Some(format!(
        "it overwrites edits to {}; mark build output as `linguist-generated`, or leave it out of `scope`",
        some_of(&files, 3)
    ))
}

/// Returns those of the mutants that the verifier accepts when they are written into their files.
/// The tests are known not to run the lines of those in `unreached`.
///
/// They are expected to survive, so many are tried in one run, and a group is split only if it is
/// rejected.
pub fn confirm<'m>(
    workers: &Workers,
    reached: &[&'m Mutant],
    unreached: &[&'m Mutant],
) -> Result<Vec<&'m Mutant>> {
    let mut groups = combine::disjoint_groups(&[unreached, reached].concat());
    let unreached_keys: HashSet<&str> = unreached.iter().map(|mutant| mutant.key()).collect();
    let mut confirmed = Vec::new();
    while !groups.is_empty() {
        let accepted = workers.each(
            "confirming survivors",
            workers.jobs(),
            &groups,
            |job, group| {
                let edits = combine::applied_together(group);
                let command = workers.fail_fast_command.as_ref();
                let run = workers.attempt_with(command, job, &edits, workers.mutant_limits())?;
                Ok(run.accepted())
            },
        )?;

        let mut smaller_groups = Vec::new();
        for (group, is_accepted) in groups.into_iter().zip(accepted) {
            if is_accepted {
                confirmed.extend(group);
            } else if group.len() > 1 {
                smaller_groups.extend(split(&group, &unreached_keys));
            }
        }
        groups = smaller_groups;
    }
    Ok(confirmed)
}

/// Splits a rejected group so as to part the mutants that may fail only together.
///
/// That happens when one leads into code that no test reached and another has edited, or when two
/// neighbours each made up for the other.
fn split<'m>(group: &[&'m Mutant], unreached_keys: &HashSet<&str>) -> Vec<Vec<&'m Mutant>> {
    let (unreached, reached): (Vec<&Mutant>, Vec<_>) = group
        .iter()
        .partition(|mutant| unreached_keys.contains(mutant.key()));
    if unreached.is_empty() || reached.is_empty() {
        combine::deal_into_groups(group, 2)
    } else {
        vec![unreached, reached]
    }
}
