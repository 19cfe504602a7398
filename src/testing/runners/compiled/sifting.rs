//! Finding the mutants that build together, by setting aside those that the compiler points at.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;

use crate::mutate::Mutant;
use crate::testing::build_failure::{go_errors, rustc_errors};
use crate::testing::command::Run;

/// The compiler stops at the first stage that fails, so finding every misfit can take a few builds.
const MAX_BUILDS: usize = 6;

/// `None` if the build passed. Otherwise the mutants that it most likely failed on, given each one's lines.
/// A wrong guess costs only time: that mutant takes the ordinary path, and the next build fails too.
pub fn blamed<'m>(
    build: &Run,
    places: &[(&'m Mutant, RangeInclusive<usize>)],
) -> Option<Vec<&'m Mutant>> {
    let mut near: Vec<(usize, &Mutant)> = Vec::new();
    for (file, line) in rustc_errors(&build.finished.stderr)
        .into_iter()
        .chain(go_errors(&build.finished.output()))
    {
        // The compiler's paths start at the workspace, which may be above or below the root.
        let is_file = |path: &Path| Path::new(&file).ends_with(path) || path.ends_with(&file);
        let in_file = places
            .iter()
            .filter(|(mutant, _)| is_file(mutant.source.path.as_ref()));
        near.extend(in_file.map(|(mutant, lines)| {
            (
                line.abs_diff(line.clamp(*lines.start(), *lines.end())),
                *mutant,
            )
        }));
    }
    let least = near.iter().map(|(distance, _)| *distance).min();
    let calls: Vec<&Mutant> = places
        .iter()
        .map(|place| place.0)
        .filter(|mutant| mutant.operator().drops_code())
        .collect();
    near.retain(|(distance, _)| Some(*distance) == least);
    // An error on another line is mostly about what removed code leaves unused.
    let is_elsewhere = least != Some(0) && !calls.is_empty();
    (!build.accepted()).then(|| {
        if is_elsewhere {
            calls
        } else {
            near.into_iter().map(|near| near.1).collect()
        }
    })
}

/// Builds and sets aside what is blamed until the rest builds. `build` gives the blamed if it fails.
pub fn sift<'m>(
    mut mutants: Vec<&'m Mutant>,
    mut build: impl FnMut(&[&'m Mutant]) -> Result<Option<Vec<&'m Mutant>>>,
) -> Result<Vec<&'m Mutant>> {
    for _ in 0..MAX_BUILDS {
        let Some(blamed) = build(&mutants)? else {
            return Ok(mutants);
        };
        let blamed: HashSet<&str> = blamed.iter().map(|mutant| mutant.key()).collect();
        mutants.retain(|mutant| !blamed.contains(mutant.key()));
        if blamed.is_empty() || mutants.is_empty() {
            break;
        }
    }
    Ok(Vec::new())
}
