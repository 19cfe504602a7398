//! Workflow commands, which GitHub Actions shows beside the offending lines.

use super::{printable, wording};
use crate::results::finding::findings;
use crate::results::{Outcome, Report};
use crate::text::spelling::count;

/// Actions shows no more than this of each level for a step.
const MAX_COUNT: usize = 10;

fn message(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn render(report: &Report) -> String {
    let open = findings(&report.results)
        .into_iter()
        .filter(|finding| !finding.is_waived());
    let (errors, warnings): (Vec<_>, Vec<_>) =
        open.partition(|finding| finding.outcome() == Outcome::Failed);
    let hidden = errors.len().saturating_sub(MAX_COUNT) + warnings.len().saturating_sub(MAX_COUNT);
    let rest = (hidden > 0).then(|| {
        format!(
            "::notice title=firedrill::The report has {}.\n",
            count(hidden, "lesser finding")
        )
    });
    errors
        .into_iter()
        .take(MAX_COUNT)
        .chain(warnings.into_iter().take(MAX_COUNT))
        .map(|finding| {
            let level = if finding.outcome() == Outcome::Failed {
                "error"
            } else {
                "warning"
            };
            let place = wording::place(report, finding.lead())
                .map(|(file, line)| format!("file={},line={line},", property(&file)))
                .unwrap_or_default();
            format!(
                "::{level} {place}title={}::{}\n",
                property(&finding.lead().id),
                message(&wording::summary(&finding))
            )
        })
        .chain(rest)
        .collect()
}
