//! Runs a list of work items, in sequence or on several threads, and shows their progress.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use anyhow::Result;

use super::progress::{Progress, Visibility};
use crate::host::{interrupt, secrets};

/// Runs work under a progress display. The default shows progress on stderr.
#[derive(Clone, Copy, Default)]
pub struct Jobs {
    visibility: Visibility,
}

impl Jobs {
    /// Shows no progress.
    pub const QUIET: Self = Self {
        visibility: Visibility::Hidden,
    };

    /// Runs a single piece of work, and shows `label` while it lasts.
    pub fn once<R>(self, label: &str, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let _progress = Progress::new(label, 1, self.visibility);
        work()
    }

    /// Runs `work` on every item in order, so that an item may depend on an earlier one.
    pub fn run_in_order<T>(
        self,
        label: &str,
        items: &[T],
        mut work: impl FnMut(&T) -> Result<()>,
    ) -> Result<()> {
        let progress = Progress::new(label, items.len(), self.visibility);
        for item in items {
            interrupt::check()?;
            work(item)?;
            progress.advance();
        }
        Ok(())
    }

    /// Prints a line on stderr about what is going to happen, unless progress is hidden.
    pub fn announce(self, line: &str) {
        if self.visibility == Visibility::Shown {
            let _ = writeln!(std::io::stderr(), "{}", secrets::mask(line));
        }
    }

    /// Runs `work` on every item with up to `threads` threads, and returns the answers in the
    /// order of the items.
    ///
    /// `work` also gets the number of its thread, from 0. After an error or a panic, no further
    /// item is started.
    pub fn run_parallel<T: Sync, R: Send>(
        self,
        label: &str,
        threads: usize,
        items: &[T],
        work: impl Fn(usize, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let queue = &Queue {
            items,
            next: AtomicUsize::new(0),
            progress: Progress::new(label, items.len(), self.visibility),
        };
        let work = &work;

        let mut answers = thread::scope(|scope| -> Result<_> {
            let mut handles = Vec::new();
            for job in 1..threads.min(items.len()) {
                handles.push(scope.spawn(move || queue.drain(job, work)));
            }
            // The calling thread is number 0.
            let mut answers = queue.drain(0, work)?;
            for handle in handles {
                match handle.join() {
                    Ok(more) => answers.extend(more?),
                    Err(payload) => panic::resume_unwind(payload),
                }
            }
            Ok(answers)
        })?;

        answers.sort_by_key(|(index, _)| *index);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }
}

/// The items that the threads of [`Jobs::run_parallel`] share out among themselves.
struct Queue<'a, T> {
    items: &'a [T],
    /// The index of the first item that no thread has taken.
    next: AtomicUsize,
    progress: Progress,
}

impl<T> Queue<'_, T> {
    /// Works on items until none is left, and returns each answer with the index of its item.
    fn drain<R>(
        &self,
        job: usize,
        work: impl Fn(usize, &T) -> Result<R>,
    ) -> Result<Vec<(usize, R)>> {
        let _guard = CloseOnDrop(self);
        let mut answers = Vec::new();
        loop {
            let index = self.next.fetch_add(1, Ordering::SeqCst);
            let Some(item) = self.items.get(index) else {
                return Ok(answers);
            };
            interrupt::check()?;
            answers.push((index, work(job, item)?));
            self.progress.advance();
        }
    }
}

/// Empties the queue when dropped, so that an error or a panic in one thread stops the others.
struct CloseOnDrop<'a, T>(&'a Queue<'a, T>);

impl<T> Drop for CloseOnDrop<'_, T> {
    fn drop(&mut self) {
        let queue = self.0;
        queue.next.store(queue.items.len(), Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_come_back_in_order() {
        let items: Vec<usize> = (0..50).collect();
        let doubled = Jobs::QUIET
            .run_parallel("", 4, &items, |_, n| Ok(n * 2))
            .unwrap();
        assert_eq!(doubled, items.iter().map(|n| n * 2).collect::<Vec<_>>());
    }

    #[test]
    fn an_error_stops_the_rest() {
        let begun = AtomicUsize::new(0);
        let outcome = Jobs::QUIET.run_parallel("", 1, &[1, 2, 3], |_, n| {
            begun.fetch_add(1, Ordering::SeqCst);
            anyhow::ensure!(*n != 2, "two");
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().to_string(), "two");
        assert_eq!(begun.into_inner(), 2);
    }
}
