//! Workflow commands, which GitHub Actions shows beside the offending lines.

use super::{printable, wording};
use crate::results::{Outcome, Report};

/// Actions shows no more than this for a job.
const MOST: usize = 50;

fn message(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn render(report: &Report) -> String {
    let problems = wording::problems(report).into_iter().filter(|result| result.outcome != Outcome::Waived).take(MOST);
    problems
        .map(|result| {
            let level = if result.outcome == Outcome::Failed { "error" } else { "warning" };
            let place = wording::place(report, result)
                .map(|(file, line)| format!("file={},line={line},", property(&file)))
                .unwrap_or_default();
            format!("::{level} {place}title={}::{}\n", property(&result.id), message(&wording::account(result)))
        })
        .collect()
}
