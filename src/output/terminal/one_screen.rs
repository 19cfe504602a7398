//! Fits a report on one screen, by showing fewer and fewer findings and notes until it is short
//! enough.

use super::{Page, findings, scores};
use crate::drill::Concern;
use crate::output::screen::join_blocks;
use crate::results::Outcome;
use crate::results::finding::Finding;
use crate::text::spelling::count;

/// The height of the screen that the report should fit.
const MAX_LINES: usize = 40;
/// A note with more characters is cut short.
const MAX_NOTE_LENGTH: usize = 300;

/// How many findings to show in detail, and how many more in one line each, in the order in which
/// they are tried.
///
/// One-line findings are given up before the third detailed one, which is worth more than a line on
/// the ninth.
const FINDING_LIMITS: [(usize, usize); 9] = [
    (6, 12),
    (5, 8),
    (4, 8),
    (3, 8),
    (3, 4),
    (2, 6),
    (2, 3),
    (1, 4),
    (1, 0),
];
/// How many notes to show. All of these are tried before a finding is given up, because any finding
/// is worth more.
const NOTE_LIMITS: [usize; 4] = [8, 3, 1, 0];

/// For when nothing fits. Scores are never cut, so long ones overflow anyway, and hiding findings
/// would gain nothing.
const OVERFLOW_LIMITS: Limits = Limits {
    detailed_findings: 3,
    one_line_findings: 4,
    notes: 3,
};

/// The most of each thing that one attempt shows.
#[derive(Clone, Copy)]
struct Limits {
    detailed_findings: usize,
    one_line_findings: usize,
    notes: usize,
}

/// Returns the fullest form of the report that fits in [`MAX_LINES`]. If none fits, it returns the
/// form that [`OVERFLOW_LIMITS`] allows.
pub(super) fn render(page: &Page) -> String {
    for (detailed_findings, one_line_findings) in FINDING_LIMITS {
        for notes in NOTE_LIMITS {
            let limits = Limits {
                detailed_findings,
                one_line_findings,
                notes,
            };
            let text = render_within(page, limits);
            if text.lines().count() <= MAX_LINES {
                return text;
            }
        }
    }
    render_within(page, OVERFLOW_LIMITS)
}

/// Renders the report with no more findings and notes than `limits` allows, and a hint about the
/// rest.
fn render_within(page: &Page, limits: Limits) -> String {
    let screen = page.screen;
    // A list, such as that of the uncovered hazards, is always shown, in brief and after the other findings.
    let (lists, others): (Vec<&Finding>, Vec<&Finding>) =
        page.findings.iter().partition(|finding| finding.is_list());
    let detailed_count = count_worth_detail(&others).min(limits.detailed_findings);
    let (detailed, rest) = others.split_at(detailed_count);
    let (one_line, hidden) = rest.split_at(rest.len().min(limits.one_line_findings));

    let mut blocks = page.opening_blocks();
    for finding in detailed {
        blocks.push(findings::render_shortened(finding, screen));
    }
    let brief = one_line
        .iter()
        .chain(&lists)
        .map(|finding| findings::render_brief(finding, screen));
    blocks.push(brief.collect());
    blocks.extend(scores::render(page.report, screen));

    let mut closing = String::new();
    for note in page.report.notes.iter().take(limits.notes) {
        closing += &screen.note(&findings::truncate(note, MAX_NOTE_LENGTH));
    }
    let left_out = LeftOut {
        findings: hidden.len(),
        notes: page.report.notes.len().saturating_sub(limits.notes),
        has_details: detailed.len() < page.findings.len(),
    };
    closing += &page.footer(left_out.hint().as_deref());
    blocks.push(closing);
    join_blocks(&blocks)
}

/// Returns how many of the leading findings deserve detail: the serious ones, or else all that are
/// not waived.
fn count_worth_detail(findings: &[&Finding]) -> usize {
    let serious = findings
        .iter()
        .take_while(|finding| is_serious(finding))
        .count();
    if serious > 0 {
        return serious;
    }
    findings
        .iter()
        .filter(|finding| !finding.is_waived())
        .count()
}

/// Whether a finding is not waived, and either fails the run or shows a guardrail that is broken or
/// leaky (it stops only some forms of a fault).
fn is_serious(finding: &Finding) -> bool {
    if finding.is_waived() {
        return false;
    }
    matches!(finding.concern, Concern::Broken | Concern::Leaky)
        || finding.outcome() == Outcome::Failed
}

/// What the screen does not show.
struct LeftOut {
    findings: usize,
    notes: usize,
    /// Whether some finding's details are missing.
    has_details: bool,
}

impl LeftOut {
    /// Returns a sentence that says what `--all-findings` would add, or `None` if nothing was left
    /// out.
    fn hint(&self) -> Option<String> {
        let mut additions = Vec::new();
        if self.findings > 0 {
            additions.push(count(self.findings, "more finding"));
        }
        if self.notes > 0 {
            additions.push(count(self.notes, "note"));
        }

        if !additions.is_empty() {
            Some(format!("--all-findings adds {}.", additions.join(" and ")))
        } else if self.has_details {
            Some("--all-findings shows each in full.".to_owned())
        } else {
            None
        }
    }
}
