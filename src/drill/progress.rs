//! Shows progress on stderr: a bar on a terminal, and an occasional line anywhere else.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner than this shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);
/// How often the bar's estimate of the remaining time is updated.
const BAR_INTERVAL: Duration = Duration::from_millis(200);
/// How often a line is printed when stderr is not a terminal, as in a CI log.
const LINE_INTERVAL: Duration = Duration::from_secs(30);

/// Whether progress is shown to the user.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Visibility {
    #[default]
    Shown,
    Hidden,
}

/// Counts finished work items, and shows the count until it is dropped.
pub struct Progress {
    bar: ProgressBar,
    display: Option<DisplayThread>,
}

impl Progress {
    /// Starts counting towards `total`, and starts the thread that shows the count unless progress
    /// is hidden or the verbose log is on.
    pub fn new(label: &str, total: usize, visibility: Visibility) -> Self {
        let bar = ProgressBar::with_draw_target(Some(total as u64), ProgressDrawTarget::hidden());
        bar.set_message(label.to_owned());

        // The verbose log says more than a bar, and the two would garble each other.
        let is_logging = tracing::enabled!(tracing::Level::INFO);
        let display = if visibility == Visibility::Shown && !is_logging {
            Some(DisplayThread::start(bar.clone()))
        } else {
            None
        };
        Self { bar, display }
    }

    /// Counts one more item as finished.
    pub fn advance(&self) {
        self.bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(display) = self.display.take() {
            display.stop();
        }
        let total = self.bar.length().unwrap_or_default();
        if total > 0 {
            tracing::info!(
                "{}: {total} in {:.1?}",
                self.bar.message().escape_debug(),
                self.bar.elapsed()
            );
        }
        self.bar.finish_and_clear();
    }
}

/// The background thread that writes progress to stderr.
struct DisplayThread {
    /// Nothing is ever sent. Dropping the sender wakes the thread and ends it.
    keep_alive: Sender<()>,
    handle: JoinHandle<()>,
}

impl DisplayThread {
    /// Starts a thread that draws the bar on a terminal, and prints lines anywhere else.
    fn start(bar: ProgressBar) -> Self {
        let (keep_alive, receiver) = mpsc::channel();
        let handle = thread::spawn(move || {
            if std::io::stderr().is_terminal() {
                draw_bar(&bar, &receiver);
            } else {
                print_lines(&bar, &receiver);
            }
        });
        Self { keep_alive, handle }
    }

    /// Ends the thread, and waits for it.
    fn stop(self) {
        drop(self.keep_alive);
        let _ = self.handle.join();
    }
}

/// Waits for `duration` or until the work ends, and returns whether the work is still running.
fn is_running_after(duration: Duration, keep_alive: &Receiver<()>) -> bool {
    keep_alive.recv_timeout(duration) == Err(RecvTimeoutError::Timeout)
}

/// Makes the bar visible after a delay, and updates its estimate until the work ends.
fn draw_bar(bar: &ProgressBar, keep_alive: &Receiver<()>) {
    if !is_running_after(BAR_DELAY, keep_alive) {
        return;
    }
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {prefix}");
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.set_draw_target(ProgressDrawTarget::stderr());

    let total = bar.length().unwrap_or_default();
    loop {
        bar.set_prefix(estimate(bar.position(), total, bar.elapsed()));
        if !is_running_after(BAR_INTERVAL, keep_alive) {
            return;
        }
    }
}

/// Prints a line of progress at intervals until the work ends.
fn print_lines(bar: &ProgressBar, keep_alive: &Receiver<()>) {
    let total = bar.length().unwrap_or_default();
    while is_running_after(LINE_INTERVAL, keep_alive) {
        let done = bar.position();
        let estimate = estimate(done, total, bar.elapsed());
        let label = bar.message();
        let _ = writeln!(std::io::stderr(), "{label}: {done}/{total}, {estimate}");
    }
}

/// Describes the time that is left, or the time spent if no item has finished yet.
///
/// It uses the plain average per item, because one slow item says little about the next.
fn estimate(done: u64, total: u64, elapsed: Duration) -> String {
    if done == 0 {
        return format!("{} so far", HumanDuration(elapsed));
    }
    let remaining = elapsed.mul_f64(total.saturating_sub(done) as f64 / done as f64);
    format!("about {} left", HumanDuration(remaining))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_follows_the_work_that_is_done() {
        let elapsed = Duration::from_secs(10);
        let progress = Progress::new("work", 4, Visibility::Hidden);
        assert_eq!(
            estimate(progress.bar.position(), 4, elapsed),
            "10 seconds so far"
        );
        progress.advance();
        assert_eq!(
            estimate(progress.bar.position(), 4, elapsed),
            "about 30 seconds left"
        );
    }
}
