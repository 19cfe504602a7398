//! The report as a person reads it: what was found, the verdict, the findings and the next step.

mod coverage;
mod findings;
mod scores;

use console::Style;

use super::{Screen, wording};
use crate::results::coverage::{Coverage, Status, Tally};
use crate::results::finding::{Finding, findings};
use crate::results::{Outcome, Report};
use crate::text::spelling::count;

const SCREEN: usize = 40;
const MAX_NOTE_LENGTH: usize = 300;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Length {
    OneScreen,
    AllFindings,
    /// The passing drills too.
    AllDrills,
}

impl Length {
    pub fn of(all_findings: bool, verbose: u8) -> Self {
        match (all_findings, verbose) {
            (false, 0) => Self::OneScreen,
            (true, 0) => Self::AllFindings,
            _ => Self::AllDrills,
        }
    }
}

/// How much of a report one screen shows.
#[derive(Clone, Copy)]
struct Share {
    /// Findings in full, and then findings of one line.
    full: usize,
    brief: usize,
    notes: usize,
}

struct Page<'a> {
    report: &'a Report,
    findings: Vec<Finding<'a>>,
    screen: Screen,
}

pub fn render(report: &Report, length: Length, screen: Screen) -> String {
    let page = Page {
        report,
        findings: findings(&report.results),
        screen,
    };
    if length > Length::OneScreen {
        return page.in_full(length);
    }
    // A third finding in full is worth more than a line on the ninth, and any finding more than a note.
    let shares = [
        (6, 12),
        (5, 8),
        (4, 8),
        (3, 8),
        (3, 4),
        (2, 6),
        (2, 3),
        (1, 4),
        (1, 0),
    ]
    .into_iter();
    let shares =
        shares.flat_map(|(full, brief)| [8, 3, 1, 0].map(|notes| Share { full, brief, notes }));
    let mut texts = shares.map(|share| page.on_one_screen(share));
    // Scores are never cut, so with long ones nothing fits, and findings are then not cut either.
    texts
        .find(|text| text.lines().count() <= SCREEN)
        .unwrap_or_else(|| {
            page.on_one_screen(Share {
                full: 3,
                brief: 4,
                notes: 3,
            })
        })
}

fn status(status: Status) -> (&'static str, Style) {
    let style = match status {
        Status::Proven => Style::new().green().bold(),
        Status::Partial => Style::new().yellow().bold(),
        Status::NotProven => Style::new().red().bold(),
        Status::NotDrilled => Style::new().dim(),
    };
    (wording::status(status), style)
}

fn joined(mut blocks: Vec<String>) -> String {
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

impl Page<'_> {
    fn head(&self, is_brief: bool) -> Vec<String> {
        let (report, screen) = (self.report, self.screen);
        let (drilled, undrilled): (Vec<&Coverage>, Vec<&Coverage>) = report
            .coverage
            .iter()
            .partition(|row| row.status != Status::NotDrilled);
        let (worst, sentence) = wording::verdict(report);
        let found = wording::found(report)
            .map(|found| screen.hanging("", &Style::new().dim(), &found))
            .unwrap_or_default();
        let table = if drilled.is_empty() {
            String::new()
        } else {
            coverage::render(&drilled, screen)
        };
        vec![
            found + &screen.hanging("", &status(worst).1, &sentence),
            table + &coverage::limits(&drilled, &undrilled, is_brief, screen),
            wording::policy(report)
                .iter()
                .take(if is_brief {
                    report.unmet().len() + 5
                } else {
                    usize::MAX
                })
                .map(|line| screen.line(line))
                .collect(),
        ]
    }

    fn notes(&self, most: usize, longest: usize) -> String {
        let lead = self.screen.paint(&Style::new().dim(), "note: ");
        self.report
            .notes
            .iter()
            .take(most)
            .map(|note| {
                self.screen
                    .hanging(&lead, &Style::new(), &findings::clipped(note, longest))
            })
            .collect()
    }

    fn on_one_screen(&self, Share { full, brief, notes }: Share) -> String {
        let (lists, single): (Vec<&Finding>, Vec<&Finding>) =
            self.findings.iter().partition(|finding| finding.is_list());
        // A lesser finding is shown in full only when there is no greater one.
        let serious = single
            .iter()
            .take_while(|finding| findings::is_serious(finding))
            .count();
        let full = full.min(if serious > 0 {
            serious
        } else {
            single.iter().filter(|finding| !finding.is_waived()).count()
        });
        let mut blocks = self.head(true);
        blocks.extend(
            single[..full]
                .iter()
                .map(|finding| findings::in_full(finding, false, self.screen)),
        );
        blocks.push(
            single[full..]
                .iter()
                .take(brief)
                .chain(&lists)
                .map(|finding| findings::in_brief(finding, self.screen))
                .collect(),
        );
        blocks.extend(scores::render(self.report, self.screen));
        let hidden = [
            (single.len().saturating_sub(full + brief), "more finding"),
            (self.report.notes.len().saturating_sub(notes), "note"),
        ];
        let hidden: Vec<String> = hidden
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, noun)| count(*n, noun))
            .collect();
        let rest = match hidden.is_empty() {
            false => format!(" --all-findings adds {}.", hidden.join(" and ")),
            true if full < self.findings.len() => " --all-findings shows each in full.".to_owned(),
            true => String::new(),
        };
        blocks.push(self.notes(notes, MAX_NOTE_LENGTH) + &self.foot(&rest));
        joined(blocks)
    }

    fn in_full(&self, length: Length) -> String {
        let mut blocks = self.head(false);
        blocks.extend(
            self.findings
                .iter()
                .map(|finding| findings::in_full(finding, true, self.screen)),
        );
        let rest = self
            .report
            .results
            .iter()
            .filter(|result| result.outcome == Outcome::Passed || !result.counts());
        blocks.push(
            rest.filter(|_| length == Length::AllDrills)
                .map(|result| findings::drill(result, "", self.screen))
                .collect(),
        );
        blocks.extend(scores::render(self.report, self.screen));
        blocks.extend([self.notes(usize::MAX, usize::MAX), self.foot("")]);
        joined(blocks)
    }

    fn foot(&self, rest: &str) -> String {
        let tally = Tally::of(self.report.results.iter().filter(|result| result.counts()));
        let others = [
            (tally.failed, "failed"),
            (tally.warned, "warned"),
            (tally.skipped, "skipped"),
            (tally.waived, "waived"),
        ];
        let others: String = others
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, word)| format!(", {n} {word}"))
            .collect();
        let totals = format!(
            "{}: {} passed{others}.{rest}",
            count(tally.total(), "drill"),
            tally.passed
        );
        let next = wording::next_step(self.report, &self.findings).map(|step| {
            self.screen
                .hanging("", &Style::new().bold(), &format!("Next: {step}"))
        });
        self.screen.line(&totals) + &next.unwrap_or_default()
    }
}
