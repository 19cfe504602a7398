//! Shows one finding on the terminal: in one line, or in detail with its offending line as a
//! compiler would show it.
//!
//! A finding is a group of missed drills with one cause. A "list" is a finding whose drills share
//! no cause, such as all the hazards that nothing covers.

use console::Style;

use crate::drill::Concern;
use crate::output::screen::id_on_one_line;
use crate::output::{Screen, judges, printable, wording};
use crate::results::finding::Finding;
use crate::results::{DrillResult, Outcome};
use crate::text::spelling::some_of;

/// The most characters of a shortened finding's title or field. It also limits a single line in a
/// pipe.
const MAX_LENGTH: usize = 170;

/// Renders a finding's label and title in one line. A list of hazards is not cut short, and may
/// wrap.
pub fn render_brief(finding: &Finding, screen: Screen) -> String {
    let label = painted_label(finding, screen);
    if finding.is_list() {
        return screen.hanging(&label, &Style::new(), &wording::explained_title(finding));
    }
    // All surviving mutants have much the same title, so the place and the edit say more.
    let text = match &finding.lead().mutant {
        Some(mutant) => format!("{}:{}: {}", mutant.file, mutant.line, mutant.after.trim()),
        None => wording::title(finding),
    };
    single_line(&label, &text, screen)
}

/// Renders a finding that is not a list in detail, but with long texts cut short and only its first
/// drill named.
pub fn render_shortened(finding: &Finding, screen: Screen) -> String {
    let lead = finding.lead();
    // These findings offer a sandbox grant or a remedy, which cannot be pasted if it is cut short.
    let max_length = if lead.caused_by_sandbox || finding.concern == Concern::Unknown {
        None
    } else {
        Some(MAX_LENGTH)
    };
    let last_output_line = lead
        .detail
        .as_deref()
        .map(|output| output.trim().lines().last().unwrap_or_default());

    let details = Details {
        finding,
        max_length,
        screen,
    };
    details.title() + &details.body(last_output_line) + &first_drill_id(finding, screen)
}

/// Renders a finding with nothing cut short, and with each of its drills.
pub fn render_in_full(finding: &Finding, screen: Screen) -> String {
    let details = Details {
        finding,
        max_length: None,
        screen,
    };
    let mut text = details.title();
    if finding.is_list() {
        for result in &finding.results {
            text += &render_drill(result, "  ", screen);
            text += &details.field("fix", result.fix.as_deref());
        }
        return text;
    }

    let lead = finding.lead();
    text += &details.body(lead.detail.as_deref());
    // Without a headline, the title already says what the only drill saw.
    if finding.results.len() == 1 && lead.headline.is_none() {
        return text + &first_drill_id(finding, screen);
    }
    for result in &finding.results {
        text += &render_drill(result, "  ", screen);
        if let Some(judged) = &result.judged {
            text += &judges::render_wrong_case(judged, screen);
        }
    }
    text
}

/// Renders one drill's outcome, its id and what it saw.
pub fn render_drill(result: &DrillResult, indent: &str, screen: Screen) -> String {
    let outcome = result.outcome.to_string().to_uppercase();
    let label = screen.paint(
        &outcome_style(result.outcome),
        &format!("{indent}{outcome:8}"),
    );
    let text = format!("{}  {}", id_on_one_line(&result.id), result.actual);
    screen.hanging(&label, &Style::new(), &text)
}

/// Returns printable text of at most `max_length` columns, which ends in "…" if it was cut.
pub fn truncate(text: &str, max_length: usize) -> String {
    console::truncate_str(&printable(text), max_length, "…").into_owned()
}

/// Renders the parts that the shortened and the full form of a finding share.
struct Details<'a> {
    finding: &'a Finding<'a>,
    /// The most characters of the title and of each field, or `None` to cut nothing.
    max_length: Option<usize>,
    screen: Screen,
}

impl Details<'_> {
    /// Renders the finding's label and its title in bold.
    fn title(&self) -> String {
        let label = painted_label(self.finding, self.screen);
        let title = self.shorten(&wording::explained_title(self.finding));
        self.screen.hanging(&label, &Style::new().bold(), &title)
    }

    /// Renders the offending line, a call that gets through, the guardrail's `output`, and the
    /// waiver or else the fix.
    fn body(&self, output: Option<&str>) -> String {
        let lead = self.finding.lead();
        let mut text = source_snippet(lead, self.screen);
        text += &self.field("also", self.finding.other_places().as_deref());
        text += &self.field("misses", self.finding.example());
        if lead.mutant.is_none() {
            text += &self.field("output", output);
        }
        match wording::waiver_reason(lead) {
            Some(reason) => text += &self.field("waiver", Some(&reason)),
            None => text += &self.field("fix", lead.fix.as_deref()),
        }
        text
    }

    /// Renders a labelled value, or nothing if there is no value.
    fn field(&self, label: &str, value: Option<&str>) -> String {
        match value {
            Some(value) => self.screen.plain_field(label, &self.shorten(value)),
            None => String::new(),
        }
    }

    /// Cuts the text to `max_length`, if there is one.
    fn shorten(&self, text: &str) -> String {
        match self.max_length {
            Some(max_length) => truncate(text, max_length),
            None => text.to_owned(),
        }
    }
}

/// Renders a field with the id of the finding's first drill, and how many more it has.
fn first_drill_id(finding: &Finding, screen: Screen) -> String {
    let ids: Vec<&String> = finding.results.iter().map(|result| &result.id).collect();
    let text = id_on_one_line(&some_of(&ids, 1));
    screen.field("drill", &Style::new().dim(), &text)
}

/// Renders a result's place and the line of code there. For a mutant, that is the line before and
/// after its edit.
fn source_snippet(result: &DrillResult, screen: Screen) -> String {
    let Some(location) = &result.location else {
        return String::new();
    };
    let arrow = screen.paint(&gutter_style(), "    --> ");
    let mut text = screen.hanging(&arrow, &Style::new(), &location.to_string());

    if let Some(mutant) = &result.mutant {
        let removed = gutter(location.line, '-', screen);
        let added = gutter(location.line, '+', screen);
        text += &screen.hanging(&removed, &Style::new().red(), mutant.before.trim());
        for line in mutant.after.lines() {
            text += &screen.hanging(&added, &Style::new().green(), line.trim());
        }
    } else if let Some(excerpt) = &result.excerpt {
        text += &single_line(&gutter(location.line, '|', screen), excerpt, screen);
    }
    text
}

/// Returns the margin before a line of code, such as `  12 | `.
fn gutter(line_number: usize, sign: char, screen: Screen) -> String {
    screen.paint(&gutter_style(), &format!("{line_number:>4} {sign} "))
}

fn gutter_style() -> Style {
    Style::new().blue().bold()
}

/// Renders `text` after `prefix`, cut short so that it takes one line.
fn single_line(prefix: &str, text: &str, screen: Screen) -> String {
    let width = screen.width.unwrap_or(MAX_LENGTH);
    let room = width
        .saturating_sub(console::measure_text_width(prefix))
        .max(1);
    let text = truncate(&text.replace('\n', " "), room);
    screen.hanging(prefix, &Style::new(), &text)
}

/// Returns a finding's label in its colour, padded so that titles line up.
fn painted_label(finding: &Finding, screen: Screen) -> String {
    let label = format!("{:7} ", wording::label(finding));
    screen.paint(&outcome_style(finding.outcome()), &label)
}

fn outcome_style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Failed => Style::new().red().bold(),
        Outcome::Warned | Outcome::Skipped => Style::new().yellow().bold(),
        Outcome::Waived => Style::new().cyan().bold(),
        Outcome::Passed => Style::new().green(),
    }
}
