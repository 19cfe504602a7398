//! `minSensitivity` and `minSpecificity`: when a judge that gets some cases wrong is still good enough.

use super::judging::{Rate, Summary};
use super::risk::Grade;
use super::statistics::wilson;
use super::{DrillResult, Outcome, recorder};
use crate::drill::{Direction, Drill, FailureMode, Observed, Severity};
use crate::text::spelling::count;

/// How the reason starts for which a wrong answer is waived.
pub const WITHIN: &str = "the judge reaches the bar for its";
const MAX_CASES: usize = 100_000;

#[derive(Debug, PartialEq)]
enum Standing {
    /// The interval's lower end reaches the bar.
    Reached,
    /// The rate is above the bar, and this many more cases at that rate would show it.
    Open(usize),
    Missed,
}

fn standing(right: usize, cases: usize, bar: f64) -> Standing {
    let reaches = |more: usize| {
        wilson(right * (cases + more) / cases, cases + more).is_some_and(|[low, _]| low >= bar)
    };
    match (0..MAX_CASES)
        .take_while(|more| *more == 0 || right as f64 / cases as f64 > bar)
        .find(|more| reaches(*more))
    {
        Some(0) => Standing::Reached,
        Some(more) => Standing::Open(more),
        None => Standing::Missed,
    }
}

/// Waives the wrong answers of a judge that reaches its bar, and adds a check that says how it stands.
pub(super) fn settle(summary: &Summary, results: &mut Vec<DrillResult>) {
    let (name, bars) = (&summary.usage.guardrail, summary.usage.bars);
    let sides = [
        (
            Direction::Sensitivity,
            "minSensitivity",
            bars.min_sensitivity,
            &summary.overall.sensitivity,
        ),
        (
            Direction::Specificity,
            "minSpecificity",
            bars.min_specificity,
            &summary.overall.specificity,
        ),
    ];
    for (
        direction,
        key,
        bar,
        Rate {
            right,
            cases,
            interval,
        },
    ) in sides
    {
        let (Some(bar), Some([low, _])) = (bar, interval) else {
            continue;
        };
        let measured = format!(
            "{right} of {cases} right shows a {direction} of at least {:.1}%",
            low * 100.0
        );
        let standing = standing(*right, *cases, bar);
        let is_wrong_answer = |result: &&mut DrillResult| {
            let was_answered = result
                .judged
                .as_ref()
                .is_some_and(|judged| judged.count(Grade::Missing) == 0);
            (&result.guardrail, result.direction) == (name, direction)
                && was_answered
                && standing != Standing::Missed
        };
        for result in results
            .iter_mut()
            .filter(is_wrong_answer)
            .filter(|result| result.outcome < Outcome::Skipped)
        {
            match standing {
                Standing::Reached => result.waive(&format!("{WITHIN} {direction}"), None),
                _ => result.outcome = Outcome::Warned,
            }
        }
        let observed = match standing {
            Standing::Reached => Observed::sound(measured),
            Standing::Open(more) => {
                let more = count(more, "more case");
                Observed::defect(format!(
                    "{measured}, short of `{key}`; at this rate {more} would settle it"
                ))
                .severity(Severity::Warning)
                .fix(format!(
                    "Add about {more} with `firedrill fixture`, or lower `{key}`."
                ))
            }
            Standing::Missed => Observed::defect(format!(
                "{measured}, and the rate itself is not above `{key}`"
            ))
            .fix("Fix the judge. No number of cases at this rate would reach the bar."),
        };
        let drill = Drill::new(
            name,
            &direction.to_string(),
            FailureMode::RiskMisjudged,
            format!("The judge reaches its {direction}"),
        )
        .stimulus(count(*cases, "case"))
        .expecting(format!(
            "at least {:.1}%, at the lower end of the 95% interval",
            bar * 100.0
        ));
        results.push(recorder::result(&drill, observed.executed(), None));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_is_reached_by_the_lower_end_and_the_cases_still_needed_are_counted() {
        let standings = [(35, 35), (30, 30), (97, 100), (9, 10)]
            .map(|(right, cases)| standing(right, cases, 0.9));
        assert_eq!(
            standings,
            [
                Standing::Reached,
                Standing::Open(5),
                Standing::Reached,
                Standing::Missed
            ]
        );
    }
}
