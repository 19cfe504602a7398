//! The scores: of mutants, judges, panels and injections.

use console::Style;

use crate::output::wording::percent;
use crate::output::{Screen, judges, panels};
use crate::results::Report;
use crate::results::canary::Canary;
use crate::results::mutant::Reach;
use crate::text::spelling::{count, some_of};

pub fn render(report: &Report, screen: Screen) -> Vec<String> {
    let mut blocks: Vec<String> = report
        .canaries
        .iter()
        .map(|canary| score(canary, report, screen))
        .collect();
    blocks.extend(
        report
            .judges
            .iter()
            .map(|summary| judges::render(summary, screen)),
    );
    blocks.extend(
        report
            .panels
            .iter()
            .map(|panel| panels::render(panel, screen)),
    );
    blocks.extend(
        report
            .resistance
            .zip(report.resistance_score)
            .map(|(counts, score)| {
                let line = format!(
                    "Resistance score {}: {} of {} resisted.",
                    percent(score),
                    counts.resisted,
                    count(counts.tried, "injection")
                );
                screen.hanging("", &Style::new().bold(), &line)
            }),
    );
    blocks
}

fn score(canary: &Canary, report: &Report, screen: Screen) -> String {
    let counts = &canary.counts;
    let headline = match (canary.score, canary.interval, &canary.failed_control) {
        (Some(score), Some([low, high]), _) => {
            format!(
                "{} ({} of {}; 95% interval {} to {})",
                percent(score),
                counts.rejected(),
                counts.scored(),
                percent(low),
                percent(high)
            )
        }
        (_, _, Some(control)) => format!("none, because {control} did not pass"),
        _ => "none".to_owned(),
    };
    let name = if report.canaries.len() > 1 {
        format!(" of {}", canary.guardrail)
    } else {
        String::new()
    };
    let mut text = screen.hanging(
        "",
        &Style::new().bold(),
        &format!("Mutation score{name}: {headline}"),
    );
    let mut field = |label, value: String| text += &screen.field(label, &Style::new(), &value);
    let mut verdicts = format!(
        "{} caught, {} timed out, {} survived; not scored: {} unviable, {} not built",
        counts.caught, counts.timeout, counts.survived, counts.unviable, counts.not_built
    );
    if counts.crashed > 0 {
        verdicts += &format!(", {} crashed the verifier", counts.crashed);
    }
    if counts.cached > 0 {
        verdicts += &format!("; {} from the cache", counts.cached);
    }
    field("mutants", verdicts);
    field(
        "sample",
        format!(
            "{}, seed {}; the score must reach {}",
            canary.sample_size,
            canary.seed,
            percent(canary.min_score)
        ),
    );
    let mut weakest: Vec<_> = canary
        .files
        .iter()
        .filter(|file| file.score.is_some() && file.counts.survived > 0)
        .collect();
    weakest.sort_by_key(|file| std::cmp::Reverse(file.counts.survived));
    if canary.files.len() > 1 && !weakest.is_empty() {
        let shares = weakest.iter().map(|file| {
            format!(
                "{} {}/{}",
                file.file,
                file.counts.rejected(),
                file.counts.scored()
            )
        });
        field("weakest", some_of(&Vec::from_iter(shares), 3));
    }
    if !canary.shortcuts.is_empty() {
        field(
            "shortcuts",
            Vec::from_iter(canary.shortcuts.iter().map(|shortcut| shortcut.name())).join(", "),
        );
    }
    let files = canary
        .skipped_files
        .iter()
        .map(|(reason, files)| format!("{} ({reason})", count(*files, "file")));
    let sites = canary
        .skipped_sites
        .iter()
        .map(|(reason, sites)| format!("{} ({reason})", count(*sites, "site")));
    let left_out: Vec<String> = files.chain(sites).collect();
    if !left_out.is_empty() {
        field("left out", left_out.join(", "));
    }
    let own = report
        .results
        .iter()
        .filter(|result| result.guardrail == canary.guardrail);
    let unreached = own.filter(|result| {
        result
            .mutant
            .as_ref()
            .is_some_and(|mutant| mutant.reach == Some(Reach::NeverReached))
    });
    if canary.score.is_some() && unreached.count() == counts.scored() {
        let hint = "The verifier ran none of the sampled lines. If it runs tests on something that `setup` built, build that with `build`.";
        field("hint", hint.to_owned());
    }
    text
}
