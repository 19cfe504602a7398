//! Finding out why a mutant survived: was its line run, never reached, or not even built?
//!
//! A tripwire leaves a marker when its code runs and changes nothing else, so one run can
//! carry them all, and a verifier that swallows failures cannot hide them.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::command::Run;
use super::workers::{Edit, Workers};
use crate::mutate::probes::{self, Trip};
use crate::mutate::{Mutant, combine};
use crate::results::mutant::Reach;

static MARKERS: AtomicUsize = AtomicUsize::new(0);

/// For each site, the marker that its tripwire left, if it was reached.
pub type Markers = Vec<Option<PathBuf>>;

fn wired(wires: &[(&Mutant, Trip)]) -> Vec<Edit> {
    let files = combine::grouped(wires, |wire| wire.0).into_iter();
    files
        .map(|(path, wires)| {
            (
                path.to_owned(),
                probes::with_tripwires(&wires[0].0.source, &wires),
            )
        })
        .collect()
}

impl Workers<'_> {
    /// A path that no earlier tripwire has used, so that no test cache has seen this code.
    pub fn new_marker(&self, job: usize) -> Option<String> {
        let marker = self
            .worktree(job)
            .private
            .join(format!("marker-{}", MARKERS.fetch_add(1, Ordering::SeqCst)));
        marker
            .into_os_string()
            .into_string()
            .ok()
            .filter(|marker| probes::can_mark(marker))
    }

    /// Puts a tripwire at each site, has `run` run the edited files, and gives the marker of each that was reached.
    pub fn mark(
        &self,
        sites: &[&Mutant],
        run: impl FnOnce(&[Edit]) -> Result<Run>,
    ) -> Result<Option<(Run, Markers)>> {
        let Some(markers) = sites
            .iter()
            .map(|_| self.new_marker(0))
            .collect::<Option<Vec<String>>>()
        else {
            return Ok(None);
        };
        let wires: Vec<_> = sites
            .iter()
            .zip(&markers)
            .map(|(site, marker)| (*site, Trip::Mark(marker)))
            .collect();
        let run = run(&wired(&wires))?;
        Ok(Some((
            run,
            markers
                .iter()
                .map(|marker| Some(PathBuf::from(marker)).filter(|marker| marker.exists()))
                .collect(),
        )))
    }

    /// Whether the mutated code is built and run. Without that, a rejection was for its form.
    pub fn runs_when_mutated(&self, job: usize, mutant: &Mutant) -> Result<bool> {
        let Some(marker) = self.new_marker(job) else {
            return Ok(false);
        };
        let edit = (
            mutant.source.path.clone(),
            probes::applied_with_tripwire(mutant, Trip::Mark(&marker)),
        );
        self.attempt(job, &[edit], self.mutant_limits())?;
        Ok(Path::new(&marker).exists())
    }

    /// A missing marker means "never reached" only in a run that was accepted. Otherwise some
    /// tripwire cut the run short, and the rest are tried again in halves.
    pub fn reach(&self, sites: &[&Mutant]) -> Result<Vec<Reach>> {
        if sites.is_empty() {
            return Ok(Vec::new());
        }
        let Some((run, marked)) =
            self.mark(sites, |edits| self.attempt(0, edits, self.patient_limits()))?
        else {
            return Ok(vec![Reach::Unknown; sites.len()]);
        };
        let open: Vec<&Mutant> = sites
            .iter()
            .zip(&marked)
            .filter(|(_, marker)| marker.is_none())
            .map(|(site, _)| *site)
            .collect();
        let mut others = match open[..] {
            _ if self.has_run_everything(&run) => vec![Reach::NeverReached; open.len()],
            _ if open.len() < sites.len() => self.reach(&open)?,
            [site] => vec![self.reach_by_failing(site)?],
            _ => [
                self.reach(&open[..open.len() / 2])?,
                self.reach(&open[open.len() / 2..])?,
            ]
            .concat(),
        }
        .into_iter();
        Ok(marked
            .iter()
            .filter_map(|marker| {
                if marker.is_some() {
                    Some(Reach::RunButNotChecked)
                } else {
                    others.next()
                }
            })
            .collect())
    }

    fn reach_by_failing(&self, site: &Mutant) -> Result<Reach> {
        if site.source.language.tripwire.fail.is_none() {
            return Ok(Reach::Unknown);
        }
        let run = self.attempt(0, &wired(&[(site, Trip::Fail)]), self.patient_limits())?;
        Ok(match self.calibration.build_failure(&run) {
            None if run.accepted() => Reach::NeverReached,
            None if run.finished.output().contains("tripwire") => Reach::RunButNotChecked,
            _ => Reach::Unknown,
        })
    }

    /// Code is left out of the build if the verifier accepts a name there that does not exist.
    pub fn left_out(&self, sites: &[&Mutant]) -> Result<Vec<bool>> {
        if sites.is_empty() {
            return Ok(Vec::new());
        }
        let wires: Vec<_> = sites.iter().map(|site| (*site, Trip::BreakBuild)).collect();
        let run = self.attempt(0, &wired(&wires), self.patient_limits())?;
        let all_left_out = run.accepted() && self.calibration.build_failure(&run).is_none();
        if all_left_out || sites.len() == 1 {
            return Ok(vec![all_left_out; sites.len()]);
        }
        let (first, second) = sites.split_at(sites.len() / 2);
        Ok([self.left_out(first)?, self.left_out(second)?].concat())
    }
}
