//! A mutant's equivalent edit: an edit of the same shape that keeps the behaviour.
//!
//! A verifier that rejects the equivalent edit too is judging the text.

use std::ops::Range;

use super::Mutant;
use super::edit::{Operator, Shape};
use super::phrases::fill;
use super::sides::Sides;
use super::syntax::line_break;

const MIRRORS: [[&str; 2]; 4] = [["<", ">"], ["<=", ">="], ["-lt", "-gt"], ["-le", "-ge"]];

/// Some bytes of a file, and what takes their place.
pub type Change = (Range<usize>, String);

impl Mutant {
    pub(super) fn text(&self, range: Range<usize>) -> String {
        String::from_utf8_lossy(&self.source.bytes[range]).into_owned()
    }

    /// Some code that holds the edit, with the edit made.
    pub(super) fn edited(&self, range: Range<usize>) -> String {
        let site = self.site();
        format!(
            "{}{}{}",
            self.text(range.start..site.range.start),
            site.replacement,
            self.text(site.range.end..range.end)
        )
    }

    fn parses_with(&self, change: &Change) -> bool {
        self.source
            .accepts(&changed(&self.source.bytes, vec![change.clone()]))
    }

    pub fn equivalent_edit(&self) -> Change {
        let bracketed = || {
            (
                self.site().expression.clone(),
                format!("({})", self.text(self.site().expression.clone())),
            )
        };
        (self.traded().filter(|change| self.parses_with(change)))
            .or_else(|| self.behind_a_condition(false))
            .unwrap_or_else(bracketed)
    }

    /// The same bug with all of the code left in place, for an edit that a linter may reject for what it leaves unused.
    pub fn restated(&self) -> Option<Change> {
        self.operator()
            .drops_code()
            .then(|| self.behind_a_condition(true))
            .flatten()
    }

    fn traded(&self) -> Option<Change> {
        let (site, not) = (self.site(), self.source.language.not);
        match &site.sides {
            Sides::Branches([one, other]) => {
                let (start, between) = (
                    self.edited(site.range.start..one.start),
                    self.text(one.end..other.start),
                );
                Some((
                    site.range.start..other.end,
                    format!(
                        "{start}{}{between}{}",
                        self.text(other.clone()),
                        self.text(one.clone())
                    ),
                ))
            }
            Sides::Operands([left, right])
                if site.operator == Operator::EqualityFlip && !not.is_empty() =>
            {
                Some((
                    left.start..right.end,
                    format!("{not}({})", self.edited(left.start..right.end)),
                ))
            }
            Sides::Operands([left, right]) => {
                let sign = self.text(site.range.clone());
                let mirror = MIRRORS
                    .iter()
                    .find(|pair| pair.contains(&&*sign))
                    .map_or(&*sign, |pair| pair[usize::from(pair[0] == sign)]);
                Some((
                    left.start..right.end,
                    format!(
                        "{} {mirror} {}",
                        self.text(right.clone()),
                        self.text(left.clone())
                    ),
                ))
            }
            Sides::None if site.operator == Operator::NegatedCondition && !not.is_empty() => {
                Some((site.range.clone(), format!("{not}({})", site.replacement)))
            }
            Sides::None => None,
        }
    }

    /// The edit and the original side by side, with a condition that picks one.
    fn behind_a_condition(&self, is_bug: bool) -> Option<Change> {
        let (site, phrases) = (self.site(), &self.source.language.phrases);
        let when = |holds| if holds { phrases.yes } else { phrases.no };
        if let Some(insertion) = &site.insertion {
            return Some((
                site.range.clone(),
                format!(
                    "{}{}{}",
                    insertion.before,
                    when(is_bug == insertion.is_bug_if),
                    insertion.after
                ),
            ));
        }
        let (range, text) = if site.operator.removes_a_statement()
            || site.operator == Operator::CompoundAssignment
        {
            let (code, gap) = (
                self.text(site.around.clone()),
                line_break(&self.source.bytes, site.around.start),
            );
            (
                site.around.clone(),
                fill(
                    phrases.guard,
                    &[("WHEN", when(!is_bug)), ("CODE", &code), ("GAP", &gap)],
                ),
            )
        } else {
            let (edited, original) = (
                self.edited(site.expression.clone()),
                self.text(site.expression.clone()),
            );
            let is_list = site.shape == Shape::Value
                && original.contains(',')
                && self.source.language.name == "python";
            let original = if is_list {
                format!("({original})")
            } else {
                original
            };
            (
                site.expression.clone(),
                fill(
                    phrases.choice,
                    &[
                        ("WHEN", when(is_bug)),
                        ("THEN", &edited),
                        ("ELSE", &original),
                    ],
                ),
            )
        };
        (!text.is_empty()).then_some((range, text))
    }
}

/// The changes must not overlap.
pub fn changed(bytes: &[u8], mut changes: Vec<Change>) -> Vec<u8> {
    let (mut edited, mut done) = (Vec::new(), 0);
    changes.sort_by_key(|(range, _)| (range.start, range.end));
    for (range, text) in changes {
        edited.extend_from_slice(&bytes[done.min(range.start)..range.start]);
        edited.extend(text.into_bytes());
        done = range.end;
    }
    [&edited, &bytes[done..]].concat()
}

/// Splits mutants into groups whose equivalent edits do not touch each other.
pub fn rounds<'a>(mutants: &[&'a Mutant]) -> Vec<Vec<(&'a Mutant, Change)>> {
    let mut rounds: Vec<Vec<(&Mutant, Change)>> = Vec::new();
    for mutant in mutants {
        let equivalent_edit = mutant.equivalent_edit();
        let touches = |(other, (range, _)): &(&Mutant, Change)| {
            range.start <= equivalent_edit.0.end
                && equivalent_edit.0.start <= range.end
                && other.source.path == mutant.source.path
        };
        match rounds.iter_mut().find(|round| !round.iter().any(touches)) {
            Some(round) => round.push((mutant, equivalent_edit)),
            None => rounds.push(vec![(mutant, equivalent_edit)]),
        }
    }
    rounds
}
