//! Finds out why a mutant survived: was its line run, never reached, or not even built?
//!
//! A tripwire is an edit that leaves a marker file when its code runs and changes nothing else, so
//! one run can carry them all, and a verifier that swallows failures cannot hide them.
//!
//! A *mutant* is a small planted bug, its *site* is its place in the code, and it *survives* if the
//! *verifier*, the project's test command, still passes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::command::Run;
use super::workers::{Edit, Workers};
use crate::mutate::probes::{self, TripAction};
use crate::mutate::{Mutant, combine};
use crate::results::mutant::Reach;

/// Numbers the marker files, so that no two share a name.
static MARKER_COUNT: AtomicUsize = AtomicUsize::new(0);

/// For each site, the marker that its tripwire left, if it was reached.
pub type Markers = Vec<Option<PathBuf>>;

/// A run with tripwires in the code.
pub struct MarkedRun {
    pub run: Run,
    pub markers: Markers,
}

impl MarkedRun {
    /// Whether any tripwire left its marker.
    pub fn reached_any(&self) -> bool {
        self.markers.iter().any(Option::is_some)
    }
}

/// Returns the edits that put these tripwires into their mutants' files.
fn tripwire_edits(wires: &[(&Mutant, TripAction)]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (path, wires) in combine::items_by_file(wires, |(mutant, _)| mutant) {
        let (mutant, _) = wires[0];
        edits.push((
            path.to_owned(),
            probes::with_tripwires(&mutant.source, &wires),
        ));
    }
    edits
}

impl Workers<'_> {
    /// Returns a path that no earlier tripwire has used, so that no test cache has seen the code
    /// that names it. Returns `None` if the path cannot be written as a string literal.
    pub fn new_marker(&self, job: usize) -> Option<String> {
        let number = MARKER_COUNT.fetch_add(1, Ordering::SeqCst);
        let marker = self.worktree(job).private.join(format!("marker-{number}"));
        marker
            .into_os_string()
            .into_string()
            .ok()
            .filter(|marker| probes::is_valid_marker_path(marker))
    }

    /// Puts a tripwire at each mutant's site, and has `run` run the edited files. Returns `None` if
    /// no tripwire can be set.
    pub fn mark(
        &self,
        sites: &[&Mutant],
        run: impl FnOnce(&[Edit]) -> Result<Run>,
    ) -> Result<Option<MarkedRun>> {
        let paths: Option<Vec<String>> = sites.iter().map(|_| self.new_marker(0)).collect();
        let Some(paths) = paths else {
            return Ok(None);
        };
        let wires: Vec<_> = sites
            .iter()
            .zip(&paths)
            .map(|(site, path)| (*site, TripAction::Mark(path)))
            .collect();
        let run = run(&tripwire_edits(&wires))?;

        let markers = paths
            .iter()
            .map(|path| Some(PathBuf::from(path)).filter(|marker| marker.exists()))
            .collect();
        Ok(Some(MarkedRun { run, markers }))
    }

    /// Runs the verifier on the mutant with a tripwire, and returns whether the mutated code ran.
    /// If it did not, a rejection was for its form and not its behaviour.
    pub fn runs_when_mutated(&self, job: usize, mutant: &Mutant) -> Result<bool> {
        let Some(marker) = self.new_marker(job) else {
            return Ok(false);
        };
        let edit = (
            mutant.source.path.clone(),
            probes::applied_with_tripwire(mutant, TripAction::Mark(&marker)),
        );
        self.attempt(job, &[edit], self.mutant_limits())?;
        Ok(Path::new(&marker).exists())
    }

    /// Returns, for each site, whether the tests run it.
    ///
    /// A missing marker means "never reached" only in a run that went through all of the tests.
    /// Otherwise some tripwire cut the run short, and the sites without a marker are tried again in
    /// smaller groups.
    pub fn reach(&self, sites: &[&Mutant]) -> Result<Vec<Reach>> {
        if sites.is_empty() {
            return Ok(Vec::new());
        }
        let marked = self.mark(sites, |edits| self.attempt(0, edits, self.patient_limits()))?;
        let Some(MarkedRun { run, markers }) = marked else {
            return Ok(vec![Reach::Unknown; sites.len()]);
        };

        let unmarked: Vec<&Mutant> = sites
            .iter()
            .zip(&markers)
            .filter(|(_, marker)| marker.is_none())
            .map(|(site, _)| *site)
            .collect();
        let unmarked_reaches = if self.has_run_everything(&run) {
            vec![Reach::NeverReached; unmarked.len()]
        } else if unmarked.len() < sites.len() {
            self.reach(&unmarked)?
        } else if let [site] = unmarked[..] {
            vec![self.reach_by_failing(site)?]
        } else {
            let (first, second) = unmarked.split_at(unmarked.len() / 2);
            [self.reach(first)?, self.reach(second)?].concat()
        };

        let mut unmarked_reaches = unmarked_reaches.into_iter();
        let mut reaches = Vec::new();
        for marker in markers {
            match marker {
                Some(_) => reaches.push(Reach::RunButNotChecked),
                None => reaches.extend(unmarked_reaches.next()),
            }
        }
        Ok(reaches)
    }

    /// Tries a tripwire that fails, for a site where no marker can be written, as in Rust's
    /// `const fn`.
    fn reach_by_failing(&self, site: &Mutant) -> Result<Reach> {
        if site.source.language.tripwire.fail.is_none() {
            return Ok(Reach::Unknown);
        }
        let run = self.attempt(
            0,
            &tripwire_edits(&[(site, TripAction::Fail)]),
            self.patient_limits(),
        )?;
        Ok(match self.calibration.build_failure(&run) {
            None if run.accepted() => Reach::NeverReached,
            // The failure that we put in prints this word.
            None if run.finished.output().contains("tripwire") => Reach::RunButNotChecked,
            _ => Reach::Unknown,
        })
    }

    /// Returns, for each site, whether its code is left out of the build.
    ///
    /// It is if the verifier accepts a name there that does not exist. A group that is rejected is
    /// tried again in halves.
    pub fn left_out(&self, sites: &[&Mutant]) -> Result<Vec<bool>> {
        if sites.is_empty() {
            return Ok(Vec::new());
        }
        let wires: Vec<_> = sites
            .iter()
            .map(|site| (*site, TripAction::BreakBuild))
            .collect();
        let run = self.attempt(0, &tripwire_edits(&wires), self.patient_limits())?;
        let all_left_out = run.accepted() && self.calibration.build_failure(&run).is_none();
        if all_left_out || sites.len() == 1 {
            return Ok(vec![all_left_out; sites.len()]);
        }
        let (first, second) = sites.split_at(sites.len() / 2);
        Ok([self.left_out(first)?, self.left_out(second)?].concat())
    }
}
