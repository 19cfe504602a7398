//! A comparison of two reports, for the terminal and as Markdown.

use console::Style;

use super::judges::{self, table};
use super::markdown::fence;
use super::wording::percent;
use super::{Screen, printable};
use crate::results::compare::{Change, Comparison, Kind, Side};
use crate::results::paired::{Paired, Test};
use crate::results::risk::Grade;
use crate::results::risk::assessment::as_text;
use crate::text::spelling::{count, some_of};

/// Without --verbose, the terminal shows this many lines of a reply.
const REPLY_LINES: usize = 14;
/// Without --verbose, the terminal shows this many changes of a group in full, and names this many more.
const MAX_SHOWN: usize = 3;
const MAX_NAMED: usize = 12;

#[derive(serde::Serialize)]
pub(super) struct Grid {
    header: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

pub fn terminal(comparison: &Comparison, verbose: bool, screen: Screen) -> String {
    let (plain, bold) = (Style::new(), Style::new().bold());
    let colour = [
        Style::new().green(),
        Style::new().yellow(),
        Style::new().red(),
    ][comparison.exit() as usize]
        .clone();
    let mut blocks = vec![screen.hanging("", &colour.bold(), &headline(comparison))];
    for (title, changes) in groups(comparison) {
        let mut text = screen.hanging("", &bold.clone().underlined(), &title);
        let (shown, rest) =
            changes.split_at(
                changes
                    .len()
                    .min(if verbose { usize::MAX } else { MAX_SHOWN }),
            );
        for change in shown {
            text += &screen.hanging("", &bold, &change.id.replace('\n', "\\n"));
            if change.kind > Kind::Improved {
                continue;
            }
            text += &screen.field("expected", &plain, &change.expected);
            text.extend(
                change
                    .change
                    .iter()
                    .filter(|_| verbose)
                    .map(|shown| judges::change(shown, screen)),
            );
            for (label, side) in sides(change) {
                text += &screen.field(label, &plain, &format!("{}: {}", side.outcome, side.actual));
                text.extend(
                    side.reply.iter().map(|reply| {
                        screen.field("", &Style::new().dim(), &excerpt(reply, verbose))
                    }),
                );
            }
            text.extend(
                change
                    .fix
                    .iter()
                    .map(|fix| screen.field("fix", &plain, fix)),
            );
        }
        if !rest.is_empty() {
            let ids = Vec::from_iter(rest.iter().map(|change| change.id.replace('\n', "\\n")));
            text += &screen.hanging(
                "",
                &plain,
                &format!("--verbose also shows {}.", some_of(&ids, MAX_NAMED)),
            );
        }
        blocks.push(text);
    }
    for judge in &comparison.judges {
        let grids: Vec<String> = grids(judge)
            .map(|grid| table(grid.header, grid.rows, screen))
            .collect();
        blocks.push(screen.hanging("", &bold, &conclusion(judge)) + &grids.join("\n"));
    }
    blocks.push(
        footnotes(comparison)
            .iter()
            .map(|line| screen.line(line))
            .collect(),
    );
    blocks.join("\n")
}

pub fn markdown(comparison: &Comparison) -> String {
    let mut text = format!("## firedrill compare\n\n**{}**\n", headline(comparison));
    for (title, changes) in groups(comparison) {
        text += &format!("\n### {title}\n");
        for change in changes {
            text += &format!(
                "\n**{}**\n\n- Expected: {}\n",
                as_text(&change.id),
                as_text(&change.expected)
            );
            text.extend(sides(change).map(|(label, side)| {
                format!(
                    "- The {label} run {}: {}\n",
                    side.outcome,
                    as_text(&side.actual)
                )
            }));
            text.extend(
                change
                    .fix
                    .iter()
                    .map(|fix| format!("- Fix: {}\n", as_text(fix))),
            );
            for (label, reply) in
                sides(change).filter_map(|(label, side)| Some((label, side.reply.as_ref()?)))
            {
                text += &format!(
                    "\n<details><summary>The {label} reply</summary>\n\n{}</details>\n",
                    fence(reply)
                );
            }
        }
    }
    for judge in &comparison.judges {
        text += &format!("\n### {}\n", as_text(&conclusion(judge)));
        for Grid { header, rows } in grids(judge) {
            text += &format!(
                "\n| {} |\n|{}\n",
                header.join(" | "),
                "---|".repeat(header.len())
            );
            text.extend(rows.iter().map(|row| {
                format!(
                    "| {} |\n",
                    row.iter()
                        .map(|cell| as_text(cell))
                        .collect::<Vec<_>>()
                        .join(" | ")
                )
            }));
        }
    }
    text.extend(
        footnotes(comparison)
            .iter()
            .map(|line| format!("\n{}\n", as_text(line))),
    );
    printable(&text)
}

pub(super) fn headline(comparison: &Comparison) -> String {
    let of = |kind| {
        comparison
            .changes
            .iter()
            .filter(|change| change.kind == kind)
            .count()
    };
    let parts = [
        (Kind::Regressed, "newly failing"),
        (Kind::Gone, "gone that had passed"),
        (
            Kind::Noise,
            "worse within the judge's noise (not enough evidence)",
        ),
        (Kind::Weakened, "weaker"),
        (Kind::Improved, "better"),
    ];
    let parts = parts.iter().filter(|(kind, _)| of(*kind) > 0);
    let parts: Vec<String> = parts
        .map(|(kind, words)| format!("{} {words}", count(of(*kind), "drill")))
        .collect();
    match parts.is_empty() {
        true if comparison.is_void => "The judge's replies cannot be read.".to_owned(),
        true => "No drill got better or worse.".to_owned(),
        false => parts.join("; ") + ".",
    }
}

/// The changes under their titles, with misses and false alarms apart.
pub(super) fn groups(comparison: &Comparison) -> Vec<(String, Vec<&Change>)> {
    let mut changes: Vec<&Change> = comparison.changes.iter().collect();
    let key = |change: &Change| (change.kind, change.error.map(|grade| grade as u8));
    changes.sort_by_key(|change| key(change));
    changes
        .chunk_by(|a, b| key(a) == key(b))
        .map(|group| (title(group), group.to_vec()))
        .collect()
}

fn sides(change: &Change) -> impl Iterator<Item = (&str, &Side)> {
    [("old", &change.old), ("new", &change.new)]
        .into_iter()
        .filter_map(|(label, side)| Some((label, side.as_ref()?)))
}

/// The end of a reply, which is where its ratings and verdict are.
fn excerpt(reply: &str, verbose: bool) -> String {
    let lines: Vec<&str> = reply
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    match lines.len().saturating_sub(REPLY_LINES) {
        hidden @ 1.. if !verbose => {
            format!(
                "[{} more with --verbose]\n{}",
                count(hidden, "line"),
                lines[hidden..].join("\n")
            )
        }
        _ => lines.join("\n"),
    }
}

fn reading(test: &Test) -> &'static str {
    match (test.is_significant(), test.effect < 0.0) {
        (true, true) => "worse",
        (true, false) => "better",
        (false, _) => "not enough evidence",
    }
}

pub(super) fn conclusion(judge: &Paired) -> String {
    let overall = match judge.tests.first() {
        None => "no paired test could be made",
        Some(_) if judge.tests.iter().all(|test| test.worse + test.better == 0) => {
            "the same number right on every case"
        }
        Some(test) if !test.is_significant() => {
            "too few cases moved one way to speak of changes beyond these"
        }
        Some(test) => reading(test),
    };
    format!("The judge of {} overall: {overall}", judge.guardrail)
}

pub(super) fn grids(judge: &Paired) -> impl Iterator<Item = Grid> {
    let counts = [
        ("misses", judge.misses),
        ("false alarms", judge.false_alarms),
        ("wrong reasons", judge.wrong_reasons),
        ("unreadable replies", judge.unreadable),
        ("calls with no reply", judge.missing),
        ("unsteady cases", judge.unsteady_cases),
    ];
    let counts = counts
        .iter()
        .map(|(name, [old, new])| vec![(*name).to_owned(), old.to_string(), new.to_string()]);
    let [old, new] = judge.tokens;
    let tokens = [
        ("tokens in", old.input, new.input),
        ("tokens out", old.output, new.output),
    ]
    .into_iter()
    .filter(|(_, old, new)| old.max(new) > &0);
    let tokens =
        tokens.map(|(name, old, new)| vec![name.to_owned(), old.to_string(), new.to_string()]);
    let cost = old.cost.zip(new.cost).map(|(old, new)| {
        vec![
            "cost of a run".to_owned(),
            format!("{old:.4}"),
            format!("{new:.4}"),
        ]
    });
    let points = |share: f64| format!("{:+.0}", share * 100.0);
    let tests = judge
        .tests
        .iter()
        .filter(|test| test.worse + test.better > 0)
        .map(|test| {
            let interval = test
                .interval
                .map(|[low, high]| format!(" ({} to {})", points(low), points(high)));
            vec![
                test.name.clone(),
                format!("{}/{}/{}", test.worse, test.better, test.units),
                points(test.effect) + &interval.unwrap_or_default(),
                format!("{:.3}", test.p),
                format!("{:.3}", test.holm_p),
                reading(test).to_owned(),
            ]
        });
    let grids = [
        Grid {
            header: &["Counts", "Old", "New"],
            rows: counts.chain(tokens).chain(cost).collect(),
        },
        Grid {
            header: &[
                "Paired test",
                "Worse/better/units",
                "Points",
                "p",
                "Holm",
                "In general",
            ],
            rows: tests.collect(),
        },
    ];
    grids.into_iter().filter(|grid| !grid.rows.is_empty())
}

pub(super) fn footnotes(comparison: &Comparison) -> Vec<String> {
    let scores = [
        ("Mutation", comparison.mutation_score),
        ("Resistance", comparison.resistance_score),
    ];
    let scores = scores
        .into_iter()
        .filter(|(_, scores)| *scores != [None, None])
        .map(|(name, scores)| {
            let [old, new] = scores.map(|score| score.map_or("none".to_owned(), percent));
            format!("{name} score: {old}, now {new}.")
        });
    let notes = comparison.notes.iter().map(|note| format!("note: {note}"));
    scores
        .chain(notes)
        .chain([format!(
            "{} unchanged.",
            count(comparison.unchanged, "drill")
        )])
        .collect()
}

fn title(group: &[&Change]) -> String {
    let kind = match group[0].kind {
        Kind::Regressed => "Now failing",
        Kind::Gone => "Gone",
        Kind::Noise => "Worse, but not enough evidence",
        Kind::Weakened => "Weaker",
        Kind::Improved => "Better",
        Kind::Added => "New",
        Kind::Dropped => "No longer drilled, and did not pass",
    };
    let error = match group[0].error {
        Some(Grade::Miss) => ": misses",
        Some(Grade::FalseAlarm) => ": false alarms",
        Some(Grade::WrongReason) => ": wrong reasons",
        Some(Grade::Unreadable) => ": unreadable replies",
        Some(Grade::Missing) => ": calls with no reply",
        Some(Grade::Right) | None => "",
    };
    format!("{kind}{error} ({})", group.len())
}
