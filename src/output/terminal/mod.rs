//! The report as a person reads it on the terminal: the verdict, coverage, findings, scores and the
//! next step.
//!
//! By default it is cut down to fit one screen. `--all-findings` and `--verbose` show more.

mod coverage;
mod findings;
mod one_screen;
mod scores;

use console::Style;

use super::screen::join_blocks;
use super::{Screen, wording};
use crate::results::Report;
use crate::results::coverage::{Status, Tally};
use crate::results::finding::{Finding, findings};
use crate::text::spelling::count;

/// On one screen, this many lines about a policy are shown beyond those for its unmet requirements.
const MAX_OTHER_POLICY_LINES: usize = 5;

/// How much of a report to show.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Length {
    /// The worst findings and the first notes, as far as they fit one screen.
    OneScreen,
    /// Every finding and note in full.
    AllFindings,
    /// Also the drills that passed, and the failure modes that were not drilled.
    AllDrills,
}

impl Length {
    /// Returns the length that `--all-findings` and the number of `--verbose` flags ask for.
    pub fn from_flags(all_findings: bool, verbose: u8) -> Self {
        if verbose > 0 {
            Self::AllDrills
        } else if all_findings {
            Self::AllFindings
        } else {
            Self::OneScreen
        }
    }
}

/// Renders a report at the given length.
pub fn render(report: &Report, length: Length, screen: Screen) -> String {
    let page = Page {
        report,
        findings: findings(&report.results),
        length,
        screen,
    };
    match length {
        Length::OneScreen => one_screen::render(&page),
        Length::AllFindings | Length::AllDrills => page.render_in_full(),
    }
}

/// Returns the colour in which a coverage status is shown.
fn status_style(status: Status) -> Style {
    match status {
        Status::Proven => Style::new().green().bold(),
        Status::Partial => Style::new().yellow().bold(),
        Status::NotProven => Style::new().red().bold(),
        Status::NotDrilled => Style::new().dim(),
    }
}

/// A report that is being rendered. It has a method for each part that the short and the long forms
/// share.
struct Page<'a> {
    report: &'a Report,
    /// The worst first.
    findings: Vec<Finding<'a>>,
    length: Length,
    screen: Screen,
}

impl Page<'_> {
    /// Renders the report with no finding or note left out or cut short.
    fn render_in_full(&self) -> String {
        let mut blocks = self.opening_blocks();
        for finding in &self.findings {
            blocks.push(findings::render_in_full(finding, self.screen));
        }
        if self.length == Length::AllDrills {
            blocks.push(self.drills_without_findings());
        }
        blocks.extend(scores::render(self.report, self.screen));

        let untried = wording::untried_items(self.report);
        blocks.push(
            untried
                .iter()
                .map(|line| self.screen.dim_line(line))
                .collect(),
        );

        let notes = self.report.notes.iter().map(|note| self.screen.note(note));
        blocks.push(notes.collect());
        blocks.push(self.footer(None));
        join_blocks(&blocks)
    }

    /// Returns the blocks that come before the findings: the verdict, coverage and the policy.
    fn opening_blocks(&self) -> Vec<String> {
        vec![
            self.verdict(),
            coverage::render(self.report, self.length, self.screen),
            self.policy(),
        ]
    }

    /// Renders which guardrails were drilled, and then the run's verdict in the colour of its
    /// status.
    fn verdict(&self) -> String {
        let mut text = String::new();
        if let Some(drilled) = wording::drilled_guardrails(self.report) {
            text += &self.screen.dim_line(&drilled);
        }
        if let Some(summary) = wording::inventory_summary(self.report) {
            text += &self.screen.dim_line(&summary);
        }
        let (status, verdict) = wording::verdict(self.report);
        text + &self.screen.hanging("", &status_style(status), &verdict)
    }

    /// Renders how the run stands against the required policy. On one screen, it keeps every unmet
    /// requirement and only a few other lines.
    fn policy(&self) -> String {
        let mut lines = wording::policy_lines(self.report);
        if self.length == Length::OneScreen {
            lines.truncate(self.report.unmet().len() + MAX_OTHER_POLICY_LINES);
        }
        lines.iter().map(|line| self.screen.line(line)).collect()
    }

    /// Lists the drills that passed, and the mutants that were not scored.
    fn drills_without_findings(&self) -> String {
        self.report
            .results
            .iter()
            .filter(|result| result.has_passed() || !result.counts())
            .map(|result| findings::render_drill(result, "", self.screen))
            .collect()
    }

    /// Renders the number of drills with each outcome, then `hint` on the same line, and then the
    /// next step.
    fn footer(&self, hint: Option<&str>) -> String {
        let tally =
            Tally::from_results(self.report.results.iter().filter(|result| result.counts()));
        let mut totals = format!("{}: {} passed", count(tally.total(), "drill"), tally.passed);
        for (drills, outcome) in [
            (tally.failed, "failed"),
            (tally.warned, "warned"),
            (tally.skipped, "skipped"),
            (tally.waived, "waived"),
        ] {
            if drills > 0 {
                totals += &format!(", {drills} {outcome}");
            }
        }
        totals.push('.');
        if let Some(hint) = hint {
            totals += &format!(" {hint}");
        }

        let mut text = self.screen.line(&totals);
        if let Some(step) = wording::next_step(self.report, &self.findings) {
            text += &self.screen.heading(&format!("Next: {step}"));
        }
        text
    }
}
