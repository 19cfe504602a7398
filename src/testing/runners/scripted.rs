//! Shortcuts for runners that take the real edit: one instrumented run, and then shorter runs.

use anyhow::Result;

use super::likely::Likely;
use super::recognise::Recognised;
use crate::kinds::verifier::shortcuts::{Judge, Shortcuts, Sorted};
use crate::mutate::Mutant;
use crate::results::canary::{Reach, Shortcut};
use crate::testing::workers::{Lab, StandIn, edit};

impl Shortcuts {
    pub fn scripted<'m>(
        &mut self,
        lab: &mut Lab,
        recognised: &Recognised,
        mutants: &[&'m Mutant],
        judge: Judge,
    ) -> Result<Sorted<'m>> {
        let whole: Vec<StandIn> = (0..lab.jobs()).map(|job| recognised.whole(&lab.worktree(job))).collect();
        let is_direct = recognised.is_package_script();
        let changes = [
            is_direct.then_some(Shortcut::DirectScript),
            recognised.runner.stop_flag.and(Some(Shortcut::FirstFailure)),
        ];
        let control = |edits: &[_]| lab.attempt_with(Some(&whole[0]), 0, edits, lab.patient_limits());
        let instrumented = lab.each("finding what is run", 1, &[()], |_, ()| lab.mark(mutants, control))?.remove(0);
        let markers = instrumented.filter(|(run, _)| run.accepted() && lab.build_failure(run).is_none());
        let mut sorted = Sorted::default();
        if markers.is_none() && !control(&[])?.accepted() {
            for shortcut in changes.into_iter().flatten() {
                self.dropped(shortcut, "the unchanged code was rejected with it");
            }
            return Ok(sorted);
        }
        self.used.extend(changes.into_iter().flatten());
        lab.stopping = Some(whole[0].clone()).filter(|_| !is_direct);

        let mut likely = Likely::new(recognised);
        let mut reached = mutants.to_vec();
        if let Some((_, markers)) = markers {
            for (mutant, marker) in mutants.iter().zip(markers) {
                let reach = if marker.is_some() { Reach::RunButNotChecked } else { Reach::NeverReached };
                self.reaches.insert(mutant.key().to_owned(), reach);
                marker.inspect(|marker| likely.learn(mutant, marker));
            }
            (sorted.unreached, reached) =
                mutants.iter().partition(|mutant| self.reach(mutant) == Some(Reach::NeverReached));
        } else {
            self.dropped(Shortcut::UnreachedSites, "the instrumented code was rejected");
        }

        let lab = &*lab;
        let verdicts = lab.each("mutants", lab.jobs(), &reached, |job, mutant| {
            let run = match likely.rejection(lab, job, mutant)? {
                Some(run) => run,
                None => lab.attempt_with(Some(&whole[job]), job, &[edit(mutant)], lab.mutant_limits())?,
            };
            (!(run.accepted() && is_direct)).then(|| judge(lab, job, mutant, &run)).transpose()
        })?;
        self.used.extend(likely.has_caught().then_some(Shortcut::LikelyTests));
        sorted.add(&reached, verdicts);
        let again = |mutant: &Mutant| lab.attempt_with(Some(&whole[0]), 0, &[edit(mutant)], lab.patient_limits());
        if is_direct && !sorted.repeat(lab, &reached, again)? {
            self.used.retain(|shortcut| !changes.contains(&Some(*shortcut)));
            self.dropped(Shortcut::DirectScript, "a catch did not repeat");
            return Ok(Sorted::default());
        }
        Ok(sorted)
    }
}
