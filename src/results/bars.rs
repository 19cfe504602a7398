//! Applies `minSensitivity` and `minSpecificity`, which let a judge get some cases wrong.
//!
//! A minimum is met when the lower end of the 95% interval of the judge's rate reaches it. So a
//! high rate over a few cases is not enough. Sensitivity is the rate on faults, the changes that
//! the judge must stop, and specificity is the rate on their harmless twins.

use super::grading::grade;
use super::judging::{JudgeSummary, Rate};
use super::result::WaivedBy;
use super::risk::Grade;
use super::statistics::wilson;
use super::{DrillResult, Outcome};
use crate::drill::{Direction, Drill, FailureMode, Observed, Severity};
use crate::text::spelling::count;

/// Where to give up the search for how many more cases would show that a minimum is met.
const MAX_EXTRA_CASES: usize = 100_000;

/// Applies each minimum rate that is configured for this judge, and adds a check for each.
///
/// Wrong answers are waived if the minimum is met. They become warnings if there are too few cases
/// to tell, and are left as they are otherwise.
pub(super) fn apply_minimum_rates(summary: &JudgeSummary, results: &mut Vec<DrillResult>) {
    let guardrail = &summary.usage.guardrail;
    let bars = summary.usage.bars;
    if let Some(minimum) = bars.min_sensitivity {
        let requirement = Requirement {
            guardrail,
            direction: Direction::Sensitivity,
            minimum,
        };
        requirement.apply(&summary.overall.sensitivity, results);
    }
    if let Some(minimum) = bars.min_specificity {
        let requirement = Requirement {
            guardrail,
            direction: Direction::Specificity,
            minimum,
        };
        requirement.apply(&summary.overall.specificity, results);
    }
}

/// How a measured rate compares with its minimum.
#[derive(Debug, Clone, Copy, PartialEq)]
enum RateVerdict {
    /// The lower end of the interval reaches the minimum.
    Met,
    /// The rate is above the minimum, and this many more cases at that rate would show it.
    NeedsMoreCases(usize),
    NotMet,
}

/// Compares `right` out of `cases`, which must not be zero, with a minimum rate.
fn compare_with_minimum(right: usize, cases: usize, minimum: f64) -> RateVerdict {
    if lower_bound_reaches(right, cases, minimum) {
        return RateVerdict::Met;
    }
    if right as f64 / cases as f64 > minimum {
        for extra in 1..MAX_EXTRA_CASES {
            let total = cases + extra;
            if lower_bound_reaches(right * total / cases, total, minimum) {
                return RateVerdict::NeedsMoreCases(extra);
            }
        }
    }
    RateVerdict::NotMet
}

/// Whether the lower end of the 95% Wilson interval of `right` out of `cases` is at least
/// `minimum`.
fn lower_bound_reaches(right: usize, cases: usize, minimum: f64) -> bool {
    wilson(right, cases).is_some_and(|[low, _]| low >= minimum)
}

/// The minimum rate that one judge must reach on faults or on twins.
struct Requirement<'a> {
    guardrail: &'a str,
    direction: Direction,
    minimum: f64,
}

impl Requirement<'_> {
    /// Returns the config key that sets this minimum.
    fn key(&self) -> &'static str {
        match self.direction {
            Direction::Sensitivity => "minSensitivity",
            Direction::Specificity => "minSpecificity",
        }
    }

    /// Waives the judge's wrong answers, or makes them warnings, as far as `rate` allows. It then
    /// adds a result for the check of the rate against the minimum.
    fn apply(&self, rate: &Rate, results: &mut Vec<DrillResult>) {
        // There is no interval when no case ran in this direction.
        let Some([lower_bound, _]) = rate.interval else {
            return;
        };
        let verdict = compare_with_minimum(rate.right, rate.cases, self.minimum);

        let reason = format!("the judge's {} meets `{}`", self.direction, self.key());
        for result in results
            .iter_mut()
            .filter(|result| self.is_wrong_answer(result))
        {
            match verdict {
                RateVerdict::Met => result.waive(WaivedBy::MinimumRate, &reason, None),
                RateVerdict::NeedsMoreCases(_) => result.outcome = Outcome::Warned,
                RateVerdict::NotMet => {}
            }
        }

        let observed = self.describe(verdict, rate, lower_bound).executed();
        results.push(grade(&self.drill(rate.cases), observed, None));
    }

    /// Whether this is a case of this requirement that the judge answered wrongly. A case on which
    /// a call got no reply is not, since no rate excuses that.
    fn is_wrong_answer(&self, result: &DrillResult) -> bool {
        let Some(judged) = &result.judged else {
            return false;
        };
        result.guardrail == self.guardrail
            && result.direction == self.direction
            && judged.count(Grade::Missing) == 0
            && matches!(result.outcome, Outcome::Failed | Outcome::Warned)
    }

    /// Returns what the check observed: the measured rate, whether it meets the minimum, and any
    /// advice.
    fn describe(&self, verdict: RateVerdict, rate: &Rate, lower_bound: f64) -> Observed {
        let key = self.key();
        let measured = format!(
            "{} of {} right shows a {} of at least {:.1}%",
            rate.right,
            rate.cases,
            self.direction,
            lower_bound * 100.0
        );
        match verdict {
            RateVerdict::Met => Observed::sound(measured),
            RateVerdict::NeedsMoreCases(extra) => {
                let more = count(extra, "more case");
                let actual =
                    format!("{measured}, short of `{key}`; at this rate {more} would settle it");
                Observed::defect(actual)
                    .severity(Severity::Warning)
                    .fix(format!(
                        "Add about {more} with `firedrill fixture`, or lower `{key}`."
                    ))
            }
            RateVerdict::NotMet => Observed::defect(format!(
                "{measured}, and the rate itself is not above `{key}`"
            ))
            .fix("Fix the judge. No number of cases at this rate would reach the minimum."),
        }
    }

    /// Returns the drill under which the check is reported.
    fn drill(&self, cases: usize) -> Drill {
        let id = self.direction.to_string();
        let name = format!("The judge reaches its minimum {}", self.direction);
        let percent = self.minimum * 100.0;
        Drill::new(self.guardrail, &id, FailureMode::RiskMisjudged, name)
            .stimulus(count(cases, "case"))
            .expecting(format!(
                "at least {percent:.1}%, at the lower end of the 95% interval"
            ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minimum_is_met_by_the_lower_bound_and_the_cases_still_needed_are_counted() {
        assert_eq!(compare_with_minimum(35, 35, 0.9), RateVerdict::Met);
        assert_eq!(
            compare_with_minimum(30, 30, 0.9),
            RateVerdict::NeedsMoreCases(5)
        );
        assert_eq!(compare_with_minimum(97, 100, 0.9), RateVerdict::Met);
        assert_eq!(compare_with_minimum(9, 10, 0.9), RateVerdict::NotMet);
    }
}
