//! Finds the mutants that build together, by setting aside those that the compiler points at.
//!
//! A *mutant* is a small planted bug. Many are put into one build, to save time.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;

use crate::mutate::Mutant;
use crate::testing::build_failure::{go_errors, rustc_errors};
use crate::testing::command::Run;

/// The compiler stops at the first stage that fails, so finding every mutant that does not build
/// can take a few builds.
const MAX_BUILDS: usize = 6;

/// How a build with many mutants in it ended.
pub enum Build<'m> {
    Passed,
    /// Holds the mutants that it most likely failed on.
    Failed(Vec<&'m Mutant>),
}

impl<'m> Build<'m> {
    /// Reads a build's run. `places` gives the lines that each mutant takes up in its file.
    ///
    /// Blaming the wrong mutant costs only time: it is tested in the ordinary way, and the next
    /// build fails too.
    pub fn read(run: &Run, places: &[(&'m Mutant, RangeInclusive<usize>)]) -> Self {
        if run.accepted() {
            return Self::Passed;
        }
        let distances = distances_to_errors(run, places);
        let min_distance = distances.iter().map(|(_, distance)| *distance).min();

        // An error on a line with no mutant is mostly about what removed code leaves unused.
        let removing_code: Vec<&Mutant> = places
            .iter()
            .map(|(mutant, _)| *mutant)
            .filter(|mutant| mutant.operator().drops_code())
            .collect();
        if min_distance != Some(0) && !removing_code.is_empty() {
            return Self::Failed(removing_code);
        }

        let nearest = distances
            .into_iter()
            .filter(|(_, distance)| Some(*distance) == min_distance)
            .map(|(mutant, _)| mutant);
        Self::Failed(nearest.collect())
    }
}

/// Returns, for each compiler error and each mutant in the same file, how many lines lie between
/// the two.
fn distances_to_errors<'m>(
    run: &Run,
    places: &[(&'m Mutant, RangeInclusive<usize>)],
) -> Vec<(&'m Mutant, usize)> {
    let mut distances = Vec::new();
    let output = run.finished.output();
    for (file, line) in rustc_errors(&output).into_iter().chain(go_errors(&output)) {
        for (mutant, lines) in places {
            // The compiler's paths start at the workspace, which may be above or below the root.
            let path = Path::new(&mutant.source.path);
            if Path::new(&file).ends_with(path) || path.ends_with(&file) {
                let nearest_line = line.clamp(*lines.start(), *lines.end());
                distances.push((*mutant, line.abs_diff(nearest_line)));
            }
        }
    }
    distances
}

/// Builds the mutants and sets aside those that are blamed, until the rest build. Returns the rest,
/// or none if it gives up.
pub fn sift<'m>(
    mut mutants: Vec<&'m Mutant>,
    mut build: impl FnMut(&[&'m Mutant]) -> Result<Build<'m>>,
) -> Result<Vec<&'m Mutant>> {
    for _ in 0..MAX_BUILDS {
        let Build::Failed(blamed) = build(&mutants)? else {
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
