//! A fleet for the terminal, as Markdown, as CSV and as one page.

use anyhow::Result;
use console::Style;
use serde_json::json;

use super::{Fleet, Repository};
use crate::output::{Screen, html, printable, wording};
use crate::results::coverage::Status;
use crate::results::risk::assessment::as_text;
use crate::text::spelling::{count, some_of};

/// The rows, and the lines of each list, that one screen has room for.
const MAX_ROWS: usize = 20;
const MAX_LINES: usize = 5;
const MAX_NAME_LENGTH: usize = 36;
const LEGEND: &str = "✓ proven, ! partial, ✗ not proven, · not drilled";

fn sign(status: Status) -> (&'static str, Style) {
    match status {
        Status::Proven => ("✓", Style::new().green()),
        Status::Partial => ("!", Style::new().yellow()),
        Status::NotProven => ("✗", Style::new().red()),
        Status::NotDrilled => ("·", Style::new().dim()),
    }
}

fn word(repository: &Repository) -> &'static str {
    repository.status.map_or("NO REPORT", wording::status)
}

fn headline(fleet: &Fleet) -> String {
    let with = |code: u8| {
        fleet
            .repositories
            .iter()
            .filter(|it| it.exit_code == code)
            .count()
    };
    let all = fleet.repositories.len();
    let noun = if all == 1 {
        "repository"
    } else {
        "repositories"
    };
    format!(
        "{all} {noun}: {} failing, {} with warnings, {} passing.",
        with(2),
        with(1),
        with(0)
    )
}

/// What follows the matrix: each list that is not empty, with its title.
fn lists(fleet: &Fleet) -> Vec<(String, Vec<String>)> {
    let each = |lines: &dyn Fn(&Repository) -> Vec<String>| -> Vec<String> {
        fleet
            .repositories
            .iter()
            .flat_map(|it| {
                lines(it)
                    .into_iter()
                    .map(|line| format!("{}: {line}", it.repository))
            })
            .collect()
    };
    let joined = |lines: &[String]| Vec::from_iter((!lines.is_empty()).then(|| some_of(lines, 4)));
    let causes = fleet.causes.iter().map(|it| {
        let words = if it.example.is_empty() {
            &it.cause
        } else {
            &it.example
        };
        format!(
            "{} repositories ({}), as in the first: {words}",
            it.repositories.len(),
            some_of(&it.repositories, 3)
        )
    });
    let expiring = |it: &Repository| {
        let ends = it.expiring_waivers.iter();
        ends.map(|waiver| {
            format!(
                "{} {} on {}",
                waiver.drill,
                if waiver.expired { "ended" } else { "ends" },
                waiver.until
            )
        })
        .collect()
    };
    let age = |it: &Repository| {
        Vec::from_iter(
            it.age_days
                .filter(|_| it.stale)
                .map(|days| format!("{} old", count(days as usize, "day"))),
        )
    };
    let lists = [
        (
            "No usable report".to_owned(),
            each(&|it| {
                Vec::from_iter(
                    it.status
                        .is_none()
                        .then(|| it.verdict.replace("No usable report: ", "")),
                )
            }),
        ),
        (
            "Policy not met".to_owned(),
            each(&|it| {
                it.policy
                    .iter()
                    .flat_map(|ruling| joined(&ruling.unmet))
                    .collect()
            }),
        ),
        ("Causes that recur".to_owned(), causes.collect()),
        (
            format!("Stale evidence, over {} old", count(fleet.max_age, "day")),
            each(&age),
        ),
        ("Narrowed runs".to_owned(), each(&|it| joined(&it.narrowed))),
        (
            "Runs on uncommitted files".to_owned(),
            each(&|it| joined(&it.uncommitted)),
        ),
        ("Expiring waivers".to_owned(), each(&expiring)),
        (
            "Waivers and baseline gaps".to_owned(),
            each(&|it| {
                it.policy
                    .iter()
                    .flat_map(|ruling| joined(&ruling.excused))
                    .collect()
            }),
        ),
    ];
    lists
        .into_iter()
        .filter(|(_, lines)| !lines.is_empty())
        .collect()
}

pub fn terminal(fleet: &Fleet, is_whole: bool, screen: Screen) -> String {
    let [rows, lines] = if is_whole {
        [usize::MAX; 2]
    } else {
        [MAX_ROWS, MAX_LINES]
    };
    let (bold, dim) = (Style::new().bold(), Style::new().dim());
    let name = |it: &Repository| printable(&it.repository).replace('\n', " ");
    let longest = fleet
        .repositories
        .iter()
        .take(rows)
        .map(|it| console::measure_text_width(&name(it)))
        .max()
        .unwrap_or(0);
    let width = if is_whole {
        longest
    } else {
        longest.min(MAX_NAME_LENGTH)
    };
    let letters = Vec::from_iter(('A'..).take(fleet.modes.len()).map(String::from));
    let mut text = screen.hanging("", &bold, &headline(fleet)) + "\n";
    text += &screen.paint(
        &dim,
        &format!("{:10}  {:width$}  {}", "", "", letters.join(" ")),
    );
    for it in fleet.repositories.iter().take(rows) {
        let signs = Vec::from_iter(
            fleet
                .modes
                .iter()
                .map(|mode| sign(it.status_of(*mode)))
                .map(|(sign, style)| screen.paint(&style, sign)),
        );
        let status = screen.paint(
            &sign(it.status.unwrap_or(Status::NotProven)).1,
            &format!("{:10}", word(it)),
        );
        let name = console::pad_str(
            &name(it),
            width,
            console::Alignment::Left,
            Some("…").filter(|_| longest > width),
        )
        .into_owned();
        text += &format!("\n{status}  {name}  {}", signs.join(" "));
    }
    let key = Vec::from_iter(
        letters
            .iter()
            .zip(&fleet.modes)
            .map(|(letter, mode)| format!("{letter} {}", mode.short_name())),
    );
    let key = if key.is_empty() {
        String::new()
    } else {
        key.join(", ") + ".\n"
    };
    text += &format!("\n{}", screen.hanging("", &dim, &format!("{key}{LEGEND}.")));
    let mut hidden = fleet.repositories.len().saturating_sub(rows);
    for (title, list) in lists(fleet) {
        text += &format!(
            "\n{}",
            screen.hanging("", &bold, &format!("{title} ({})", list.len()))
        );
        text.extend(
            list.iter()
                .take(lines)
                .map(|line| screen.hanging("  ", &Style::new(), line)),
        );
        hidden += list.len().saturating_sub(lines);
    }
    if hidden > 0 {
        text += &format!(
            "\n{}",
            screen.line(&format!(
                "--all-findings adds {}.",
                count(hidden, "more line")
            ))
        );
    }
    text
}

pub fn markdown(fleet: &Fleet) -> String {
    let modes = String::from_iter(
        fleet
            .modes
            .iter()
            .map(|mode| format!(" {} |", mode.short_name())),
    );
    let mut text = format!(
        "## firedrill fleet\n\n**{}**\n\n| Repository | Status |{modes}\n|---|---|{}\n",
        headline(fleet),
        ":-:|".repeat(fleet.modes.len())
    );
    for it in &fleet.repositories {
        let signs = String::from_iter(
            fleet
                .modes
                .iter()
                .map(|mode| format!(" {} |", sign(it.status_of(*mode)).0)),
        );
        text += &format!("| {} | {} |{signs}\n", as_text(&it.repository), word(it));
    }
    text += &format!("\n{LEGEND}.\n");
    for (title, list) in lists(fleet) {
        text += &format!("\n### {title} ({})\n\n", list.len());
        text.extend(list.iter().map(|line| {
            format!(
                "- {}\n",
                as_text(line).replacen('.', "\\.", usize::from(line.starts_with(char::is_numeric)))
            )
        }));
    }
    printable(&text)
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn cell(text: &str) -> String {
    let text = printable(text);
    if text
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    {
        format!("'{text}")
    } else {
        text
    }
}

pub fn csv(fleet: &Fleet) -> Result<String> {
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(Vec::new());
    let fixed = [
        "repository",
        "status",
        "exit code",
        "commit",
        "date",
        "stale",
        "narrowed by",
        "policy not met",
        "expiring waivers",
        "first finding",
    ];
    writer.write_record(
        fixed
            .into_iter()
            .chain(fleet.modes.iter().map(|mode| mode.name())),
    )?;
    for it in &fleet.repositories {
        let waivers = Vec::from_iter(
            it.expiring_waivers
                .iter()
                .map(|waiver| format!("{} until {}", waiver.drill, waiver.until)),
        );
        let fixed = [
            it.repository.clone(),
            word(it).to_owned(),
            it.exit_code.to_string(),
            it.commit.clone().unwrap_or_default(),
            it.timestamp
                .map(|time| time.strftime("%F").to_string())
                .unwrap_or_default(),
            it.stale.to_string(),
            it.narrowed.join("; "),
            it.policy
                .as_ref()
                .map(|ruling| ruling.unmet.join("; "))
                .unwrap_or_default(),
            waivers.join("; "),
            it.findings
                .first()
                .map(|finding| finding.title.clone())
                .unwrap_or_default(),
        ];
        let statuses = fleet
            .modes
            .iter()
            .map(|mode| wording::status(it.status_of(*mode)).to_owned());
        writer.write_record(fixed.into_iter().chain(statuses).map(|text| cell(&text)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

pub fn page(fleet: &Fleet) -> Result<String> {
    let modes = Vec::from_iter(
        fleet
            .modes
            .iter()
            .map(|mode| [mode.name(), mode.short_name()]),
    );
    let context = json!({ "fleet": fleet, "headline": headline(fleet), "modes": modes, "lists": lists(fleet), "legend": LEGEND });
    html::page(include_str!("fleet.html"), context)
}
