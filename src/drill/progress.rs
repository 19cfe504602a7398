//! Progress on stderr: a bar on a terminal, and a line now and then in a log.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner than this shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);
const LOG_INTERVAL: Duration = Duration::from_secs(30);

pub struct Progress {
    bar: ProgressBar,
    /// The thread that draws, which ends when the sender is dropped.
    display: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub fn new(label: &str, total: usize, quiet: bool) -> Self {
        let bar = ProgressBar::with_draw_target(Some(total as u64), ProgressDrawTarget::hidden());
        bar.set_message(label.to_owned());
        // A log says more than a bar, and the two would garble each other.
        let display = (!quiet && !tracing::enabled!(tracing::Level::INFO)).then(|| {
            let (sender, receiver) = mpsc::channel();
            let bar = bar.clone();
            let still_going =
                move |wait| receiver.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            (sender, thread::spawn(move || display(&bar, still_going)))
        });
        Self { bar, display }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }
}

fn display(bar: &ProgressBar, still_going: impl Fn(Duration) -> bool) {
    let on_terminal = std::io::stderr().is_terminal();
    let mut wait = if on_terminal { BAR_DELAY } else { LOG_INTERVAL };
    while still_going(wait) {
        let (done, total) = (bar.position(), bar.length().unwrap_or_default());
        let estimate = estimate(done, total, bar.elapsed());
        if !on_terminal {
            let _ = writeln!(
                std::io::stderr(),
                "{}: {done}/{total}, {estimate}",
                bar.message()
            );
            continue;
        }
        if bar.is_hidden() {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {prefix}");
            bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            bar.set_draw_target(ProgressDrawTarget::stderr());
            wait = Duration::from_millis(200);
        }
        bar.set_prefix(estimate);
    }
}

/// By the plain average, because one slow mutant says little about the next.
fn estimate(done: u64, total: u64, elapsed: Duration) -> String {
    match done {
        0 => format!("{} so far", HumanDuration(elapsed)),
        _ => format!(
            "about {} left",
            HumanDuration(elapsed.mul_f64(total.saturating_sub(done) as f64 / done as f64))
        ),
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.display.take() {
            drop(sender);
            let _ = thread.join();
        }
        if self.bar.length() != Some(0) {
            let (label, total) = (self.bar.message(), self.bar.length().unwrap_or_default());
            tracing::info!(
                "{}: {total} in {:.1?}",
                label.escape_debug(),
                self.bar.elapsed()
            );
        }
        self.bar.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_follows_the_work_that_is_done() {
        let progress = Progress::new("work", 4, true);
        let after_ten_seconds = || estimate(progress.bar.position(), 4, Duration::from_secs(10));
        assert_eq!(after_ten_seconds(), "10 seconds so far");
        progress.advance();
        assert_eq!(after_ten_seconds(), "about 30 seconds left");
    }
}
