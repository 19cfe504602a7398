//! What a kind of guardrail must provide, and the one runner that schedules its work.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;

use super::progress::Progress;
use super::{Case, Drill, Evidence, Finding, Findings, Observed, Step};
use crate::host::interrupt;

pub trait Guardrail {
    /// The drills, without running any of the user's programs.
    fn plan(&self) -> Result<Vec<Drill>>;

    fn run(&self, runner: &Runner) -> Result<Findings>;

    /// The file or command that a proof record names for it.
    fn input(&self) -> Option<String> {
        None
    }

    /// The drill with this id, even if this run would not draw it.
    fn find(&self, id: &str) -> Result<Option<Drill>> {
        Ok(self.plan()?.into_iter().find(|drill| drill.id == id))
    }
}

/// A guardrail whose drills are all known beforehand and independent of each other.
/// This is all that most kinds need to implement.
pub trait Probe: Sync {
    type Stimulus: Sync;

    fn cases(&self) -> Result<Vec<Case<Self::Stimulus>>>;

    fn observe(&self, stimulus: &Self::Stimulus) -> Result<Observed>;

    fn evidence(&self) -> Evidence;

    /// See [`Guardrail::input`].
    fn input(&self) -> Option<String> {
        None
    }

    /// Adds whatever there is to say once the drills have run.
    fn conclude(&self, findings: &mut Findings);
}

impl<P: Probe> Guardrail for P {
    fn input(&self) -> Option<String> {
        Probe::input(self)
    }

    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(self.cases()?.into_iter().map(|case| case.drill).collect())
    }

    fn run(&self, runner: &Runner) -> Result<Findings> {
        let cases: Vec<_> = self.cases()?.into_iter().map(|Case { drill, step }| (drill, step)).collect();
        let mut findings = runner.examine(&cases, |step| {
            Ok(match step {
                Step::Feed(stimulus) => Finding::Seen(self.observe(stimulus)?, self.evidence()),
                Step::Known(observed) => Finding::modelled(observed.clone()),
                Step::Skip(why) => Finding::Untried(why.clone()),
            })
        })?;
        self.conclude(&mut findings);
        Ok(findings)
    }
}

#[derive(Default)]
pub struct Runner {
    /// Shows no progress.
    pub quiet: bool,
}

impl Runner {
    /// Says on stderr what is about to happen.
    pub fn announce(&self, line: &str) {
        if !self.quiet {
            let _ = writeln!(std::io::stderr(), "{line}");
        }
    }

    /// Does `work` on every item with up to `jobs` threads, and returns the answers in order.
    /// Each thread passes its own number. After an error or a panic no further item is begun.
    pub fn each<T: Sync, R: Send>(
        &self,
        label: &str,
        jobs: usize,
        items: &[T],
        work: impl Fn(usize, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let progress = Progress::new(label, items.len(), self.quiet);
        let queue = Queue { next: AtomicUsize::new(0), length: items.len() };
        let drain = |job: usize| -> Result<Vec<(usize, R)>> {
            let _closer = CloseOnDrop(&queue);
            let mut answers = Vec::new();
            while let Some(index) = queue.take() {
                interrupt::check()?;
                answers.push((index, work(job, &items[index])?));
                progress.advance();
            }
            Ok(answers)
        };
        let mut answers = thread::scope(|scope| -> Result<_> {
            let others: Vec<_> = (1..jobs.min(items.len())).map(|job| scope.spawn(move || drain(job))).collect();
            let mut answers = drain(0)?;
            for other in others {
                answers.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok(answers)
        })?;
        answers.sort_by_key(|(index, _)| *index);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }
}

struct Queue {
    next: AtomicUsize,
    length: usize,
}

impl Queue {
    fn take(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Ordering::SeqCst)).filter(|index| *index < self.length)
    }
}

/// However a thread ends, the others take nothing more.
struct CloseOnDrop<'a>(&'a Queue);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.next.store(self.0.length, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_come_back_in_order() {
        let items: Vec<usize> = (0..50).collect();
        let doubled = Runner { quiet: true }.each("", 4, &items, |_, n| Ok(n * 2)).unwrap();
        assert_eq!(doubled, items.iter().map(|n| n * 2).collect::<Vec<_>>());
    }

    #[test]
    fn an_error_stops_the_rest() {
        let begun = AtomicUsize::new(0);
        let outcome = Runner { quiet: true }.each("", 1, &[1, 2, 3], |_, n| {
            begun.fetch_add(1, Ordering::SeqCst);
            anyhow::ensure!(*n != 2, "two");
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().to_string(), "two");
        assert_eq!(begun.into_inner(), 2);
    }

    #[test]
    fn a_drill_is_found_by_its_id() {
        struct Two;
        impl Guardrail for Two {
            fn plan(&self) -> Result<Vec<Drill>> {
                Ok(["x", "y"].map(|id| Drill::new("a", id, crate::drill::FailureMode::OverReach, id)).into())
            }

            fn run(&self, _: &Runner) -> Result<Findings> {
                anyhow::bail!("finding a drill runs nothing")
            }
        }
        assert_eq!(
            ["a.y", "a.z"].map(|id| Two.find(id).unwrap().map(|drill| drill.name)),
            [Some("y".to_owned()), None]
        );
    }
}
