//! One finding: in full, with its offending line as a compiler shows one, or in a line.

use console::Style;

use crate::drill::Concern;
use crate::output::{Screen, judges, printable, wording};
use crate::results::finding::Finding;
use crate::results::{DrillResult, Outcome};

/// The most characters of a field on the one screen, and of a line where there is no width.
const MAX_LENGTH: usize = 170;

pub fn is_serious(finding: &Finding) -> bool {
    !finding.is_waived()
        && (finding.concern <= Concern::Leaky || finding.outcome() == Outcome::Failed)
}

fn style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Failed => Style::new().red().bold(),
        Outcome::Warned | Outcome::Skipped => Style::new().yellow().bold(),
        Outcome::Waived => Style::new().cyan().bold(),
        Outcome::Passed => Style::new().green(),
    }
}

fn label(finding: &Finding, screen: Screen) -> String {
    screen.paint(
        &style(finding.outcome()),
        &format!("{:7} ", wording::label(finding)),
    )
}

pub fn clipped(text: &str, most: usize) -> String {
    console::truncate_str(&printable(text), most, "…").into_owned()
}

/// One line, however long the text is.
fn line(lead: &str, style: &Style, text: &str, screen: Screen) -> String {
    let room = screen
        .width
        .unwrap_or(MAX_LENGTH)
        .saturating_sub(console::measure_text_width(lead))
        .max(1);
    screen.hanging(lead, style, &clipped(&text.replace('\n', " "), room))
}

pub fn in_brief(finding: &Finding, screen: Screen) -> String {
    let (label, title) = (label(finding, screen), wording::title(finding));
    match (&finding.lead().mutant, finding.is_list()) {
        (_, true) => screen.hanging(&label, &Style::new(), &title),
        (Some(mutant), _) => line(
            &label,
            &Style::new(),
            &format!("{}:{}: {}", mutant.file, mutant.line, mutant.after.trim()),
            screen,
        ),
        (None, _) => line(&label, &Style::new(), &title, screen),
    }
}

/// With `is_whole`, nothing is cut short and each of its drills is listed.
pub fn in_full(finding: &Finding, is_whole: bool, screen: Screen) -> String {
    let (lead, plain) = (finding.lead(), Style::new());
    // A grant or a remedy that is cut short cannot be pasted.
    let is_uncut = is_whole || lead.caused_by_sandbox || finding.concern == Concern::Unknown;
    let cut = |text: &str| {
        if is_uncut {
            text.to_owned()
        } else {
            clipped(text, MAX_LENGTH)
        }
    };
    let field = |label, text: Option<&str>| {
        text.map(|text| screen.field(label, &plain, &cut(text)))
            .unwrap_or_default()
    };
    let mut text = screen.hanging(
        &label(finding, screen),
        &Style::new().bold(),
        &cut(&wording::title(finding)),
    );
    if finding.is_list() {
        let with_fix = |result: &&DrillResult| {
            drill(result, "  ", screen) + &field("fix", result.fix.as_deref())
        };
        return text + &String::from_iter(finding.results.iter().map(with_fix));
    }
    text += &place(lead, screen);
    text += &field("misses", finding.example());
    let output = lead.detail.as_deref().map(|detail| {
        if is_whole {
            detail
        } else {
            detail.trim().lines().last().unwrap_or_default()
        }
    });
    text += &field("output", output.filter(|_| lead.mutant.is_none()));
    text += &match wording::excuse(lead) {
        Some(excuse) => field("waiver", Some(&excuse)),
        None => field("fix", lead.fix.as_deref()),
    };
    if !is_whole || (finding.results.len() == 1 && lead.headline.is_none()) {
        return text
            + &screen.field(
                "drill",
                &Style::new().dim(),
                &wording::drills(finding).replace('\n', "\\n"),
            );
    }
    let case = |result: &DrillResult| {
        String::from_iter(
            result
                .judged
                .iter()
                .map(|judged| judges::case(judged, screen)),
        )
    };
    text + &String::from_iter(
        finding
            .results
            .iter()
            .map(|result| drill(result, "  ", screen) + &case(result)),
    )
}

fn place(result: &DrillResult, screen: Screen) -> String {
    let Some(location) = &result.location else {
        return String::new();
    };
    let (number, blue) = (location.line.to_string(), Style::new().blue().bold());
    let gutter = |number: &str, sign: &str| screen.paint(&blue, &format!("{number:>4} {sign} "));
    let mut text = screen.hanging(
        &screen.paint(&blue, "    --> "),
        &Style::new(),
        &location.to_string(),
    );
    if let Some(mutant) = &result.mutant {
        text += &screen.hanging(
            &gutter(&number, "-"),
            &Style::new().red(),
            mutant.before.trim(),
        );
        for line in mutant.after.lines() {
            text += &screen.hanging(&gutter(&number, "+"), &Style::new().green(), line.trim());
        }
    } else if let Some(excerpt) = &result.excerpt {
        text += &line(&gutter(&number, "|"), &Style::new(), excerpt, screen);
    }
    text
}

pub fn drill(result: &DrillResult, indent: &str, screen: Screen) -> String {
    let label = screen.paint(
        &style(result.outcome),
        &format!("{indent}{:8}", result.outcome.to_string().to_uppercase()),
    );
    screen.hanging(
        &label,
        &Style::new(),
        &format!("{}  {}", result.id.replace('\n', "\\n"), result.actual),
    )
}
