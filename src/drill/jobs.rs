//! Doing many pieces of work, one after another or side by side, under a progress bar.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;

use super::progress::Progress;
use crate::host::{interrupt, secrets};

#[derive(Clone, Copy, Default)]
pub struct Jobs {
    quiet: bool,
}

impl Jobs {
    /// Shows no progress.
    pub const QUIET: Self = Self { quiet: true };

    pub fn once<R>(self, label: &str, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let _progress = Progress::new(label, 1, self.quiet);
        work()
    }

    /// Does `work` on every item in order, so that one may depend on an earlier one.
    pub fn in_turn<T>(
        self,
        label: &str,
        items: &[T],
        mut work: impl FnMut(&T) -> Result<()>,
    ) -> Result<()> {
        let progress = Progress::new(label, items.len(), self.quiet);
        for item in items {
            interrupt::check()?;
            work(item)?;
            progress.advance();
        }
        Ok(())
    }

    /// Says on stderr what is about to happen.
    pub fn announce(self, line: &str) {
        if !self.quiet {
            let _ = writeln!(std::io::stderr(), "{}", secrets::mask(line));
        }
    }

    /// Does `work` on every item with up to `threads` threads, and returns the answers in order.
    /// Each thread passes its own number. After an error or a panic no further item is begun.
    pub fn each<T: Sync, R: Send>(
        self,
        label: &str,
        threads: usize,
        items: &[T],
        work: impl Fn(usize, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let progress = Progress::new(label, items.len(), self.quiet);
        let queue = Queue {
            next: AtomicUsize::new(0),
            length: items.len(),
        };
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
            let others: Vec<_> = (1..threads.min(items.len()))
                .map(|job| scope.spawn(move || drain(job)))
                .collect();
            let mut answers = drain(0)?;
            for other in others {
                answers.extend(
                    other
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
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
        let doubled = Jobs::QUIET.each("", 4, &items, |_, n| Ok(n * 2)).unwrap();
        assert_eq!(doubled, items.iter().map(|n| n * 2).collect::<Vec<_>>());
    }

    #[test]
    fn an_error_stops_the_rest() {
        let begun = AtomicUsize::new(0);
        let outcome = Jobs::QUIET.each("", 1, &[1, 2, 3], |_, n| {
            begun.fetch_add(1, Ordering::SeqCst);
            anyhow::ensure!(*n != 2, "two");
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().to_string(), "two");
        assert_eq!(begun.into_inner(), 2);
    }
}
