//! Workflow commands, which GitHub Actions shows beside the offending lines.

use super::{printable, wording};
use crate::results::finding::findings;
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
    let open = findings(&report.results).into_iter().filter(|finding| !finding.is_waived()).take(MOST);
    open.map(|finding| {
        let level = if finding.outcome() == Outcome::Failed { "error" } else { "warning" };
        let place = wording::place(report, finding.lead())
            .map(|(file, line)| format!("file={},line={line},", property(&file)))
            .unwrap_or_default();
        format!("::{level} {place}title={}::{}\n", property(&finding.lead().id), message(&wording::summary(&finding)))
    })
    .collect()
}
