//! A judge's rates, confusion matrix and cost, for the terminal.

use comfy_table::{Table, presets};
use console::Style;

use super::Screen;
use super::wording::percent;
use crate::results::judged::{Judged, Shown};
use crate::results::judging::{Rate, Summary};
use crate::results::risk::scale::Verdict;
use crate::text::spelling::some_of;

pub fn render(summary: &Summary, screen: Screen) -> String {
    let usage = &summary.usage;
    let mut text = screen.hanging(
        "",
        &Style::new().bold(),
        &format!("The judge of {}: {}", usage.guardrail, usage.judge),
    );
    let rates = summary.aspects.iter().chain([&summary.overall]);
    let rates = rates.map(|rates| {
        vec![
            rates.name.clone(),
            rate(&rates.sensitivity),
            rate(&rates.specificity),
        ]
    });
    text += &table(
        &["Cases right (95% interval)", "Sensitivity", "Specificity"],
        rates.collect(),
        screen,
    );
    let header: Vec<&str> = ["Calls that deserved"]
        .into_iter()
        .chain(Verdict::ALL.iter().map(|verdict| verdict.word()))
        .collect();
    let mut confusion: Vec<_> = summary.confusion.iter().collect();
    confusion.sort_by_key(|(deserved, _)| {
        ["LOW", "at most MEDIUM", "MEDIUM", "at least MEDIUM"]
            .iter()
            .take_while(|row| *row != deserved)
            .count()
    });
    let confusion = confusion.into_iter().map(|(deserved, got)| {
        [deserved.clone()]
            .into_iter()
            .chain(got.values().map(usize::to_string))
            .collect()
    });
    text += &format!("\n{}", table(&header, confusion.collect(), screen));
    if !summary.unsteady.is_empty() {
        text += &screen.field(
            "unsteady",
            &Style::new(),
            &format!("repeats disagree on {}", some_of(&summary.unsteady, 12)),
        );
    }
    if usage.calls + usage.cached > 0 {
        text += &screen.field("cost", &Style::new(), &usage.cost());
    }
    text
}

/// What a judge was shown.
pub(super) fn change(Shown { objective, diff }: &Shown, screen: Screen) -> String {
    screen.field("objective", &Style::new(), objective)
        + &screen.field("diff", &Style::new().dim(), diff)
}

/// A case that the judge got wrong, with its reply.
pub(super) fn case(judged: &Judged, screen: Screen) -> String {
    let reply = judged
        .telling_trial()
        .map(|trial| screen.field("reply", &Style::new(), &trial.reply));
    judged
        .change
        .as_ref()
        .map(|shown| change(shown, screen) + &reply.unwrap_or_default())
        .unwrap_or_default()
}

fn rate(rate: &Rate) -> String {
    let shown = |[low, high]: [f64; 2]| {
        format!(
            "{}/{} ({} to {})",
            rate.right,
            rate.cases,
            percent(low),
            percent(high)
        )
    };
    rate.interval.map_or("-".to_owned(), shown)
}

/// Columns, or one row to a line of text where the screen is too narrow for them.
pub(super) fn table(header: &[&str], rows: Vec<Vec<String>>, screen: Screen) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(
        rows.iter()
            .map(|row| row.iter().map(|cell| super::printable(cell))),
    );
    table
        .column_iter_mut()
        .for_each(|column| _ = column.set_padding((2, 0)));
    let lines: Vec<String> = table
        .lines()
        .map(|line| line.trim_end().to_owned())
        .collect();
    if lines
        .iter()
        .any(|line| screen.width.is_some_and(|width| line.len() > width))
    {
        let stacked = |row: &Vec<String>| {
            let cells: Vec<String> = header
                .iter()
                .zip(row)
                .skip(1)
                .map(|(name, cell)| format!("{name} {cell}"))
                .collect();
            screen.hanging(
                "  ",
                &Style::new(),
                &format!("{}: {}", row[0], cells.join(", ")),
            )
        };
        return screen.hanging("  ", &Style::new().dim(), header[0])
            + &rows.iter().map(stacked).collect::<String>();
    }
    let styled = |(at, line): (usize, &String)| {
        if at == 0 {
            screen.paint(&Style::new().dim(), line)
        } else {
            line.clone()
        }
    };
    lines
        .iter()
        .enumerate()
        .map(|line| styled(line) + "\n")
        .collect()
}
