//! Writes a mutant's equivalent edit: one that looks like the mutant but keeps the behaviour.
//!
//! It is a control. A test command that rejects the equivalent edit too is judging the text of the
//! code, as a formatter or a checksum does, so its rejection of the mutant proves nothing.

use std::ops::Range;

use super::Mutant;
use super::edit::{Operator, Shape, counterpart};
use super::phrases::fill;
use super::sides::Sides;
pub use super::splice::Change;
use super::splice::apply_changes;
use super::syntax::line_break;

/// Signs that say the same when their operands trade places.
const MIRRORED_SIGNS: [[&str; 2]; 4] = [["<", ">"], ["<=", ">="], ["-lt", "-gt"], ["-le", "-ge"]];

/// Which version runs, in code that holds both the original and the mutant.
#[derive(Clone, Copy, PartialEq)]
enum Active {
    Original,
    Bug,
}

impl Mutant {
    /// Returns an edit to the same code as this mutant that does not change what the code does.
    ///
    /// It is the first of these that can be written: the code rearranged, the mutant behind a
    /// condition that never picks it, or the code in parentheses.
    pub fn equivalent_edit(&self) -> Change {
        if let Some(change) = self.rearranged()
            && self.parses_with(&change)
        {
            return change;
        }
        if let Some(change) = self.behind_a_condition(Active::Original) {
            return change;
        }
        let expression = self.site().expression.clone();
        let in_parentheses = format!("({})", self.source.text(expression.clone()));
        (expression, in_parentheses)
    }

    /// Returns the same bug, written so that all of the original code stays in place.
    ///
    /// It is for a mutant that a linter may reject for what it leaves unused, and is `None` for
    /// others.
    pub fn bug_keeping_all_code(&self) -> Option<Change> {
        if !self.operator().drops_code() {
            return None;
        }
        self.behind_a_condition(Active::Bug)
    }

    /// Whether making `change` adds no syntax error to the mutant's file.
    fn parses_with(&self, change: &Change) -> bool {
        let edited = apply_changes(&self.source.bytes, vec![change.clone()]);
        self.source.still_parses(&edited)
    }

    /// Returns the code with its parts traded or its edit cancelled out, if that can be done.
    fn rearranged(&self) -> Option<Change> {
        let site = self.site();
        match (&site.sides, site.operator, self.source.language.negation) {
            (Some(Sides::Branches([first, second])), ..) => {
                Some(self.with_branches_traded(first, second))
            }
            // `a == b` becomes `!(a != b)`.
            (Some(Sides::Operands([left, right])), Operator::EqualityFlip, Some(not)) => {
                let flipped = self.edited_text(left.start..right.end);
                Some((left.start..right.end, format!("{not}({flipped})")))
            }
            (Some(Sides::Operands([left, right])), ..) => {
                Some(self.with_operands_traded(left, right))
            }
            // `a` becomes `!(!a)`.
            (None, Operator::NegatedCondition, Some(not)) => {
                Some((site.range.clone(), format!("{not}({})", site.replacement)))
            }
            (None, ..) => None,
        }
    }

    /// Inverts the condition as the mutant does, and trades the branches: `!a ? b : c` becomes
    /// `a ? c : b`.
    fn with_branches_traded(&self, first: &Range<usize>, second: &Range<usize>) -> Change {
        let start = self.site().range.start;
        let pieces = [
            self.edited_text(start..first.start),
            self.source.text(second.clone()),
            self.source.text(first.end..second.start),
            self.source.text(first.clone()),
        ];
        (start..second.end, pieces.concat())
    }

    /// Mirrors a comparison: `a < b` becomes `b > a`.
    fn with_operands_traded(&self, left: &Range<usize>, right: &Range<usize>) -> Change {
        let sign = self.source.text(self.site().range.clone());
        let mirrored = format!(
            "{} {} {}",
            self.source.text(right.clone()),
            counterpart(&MIRRORED_SIGNS, &sign).unwrap_or(&sign),
            self.source.text(left.clone())
        );
        (left.start..right.end, mirrored)
    }

    /// Returns code that holds both the original and the mutant, with a condition that always picks
    /// the `active` one. It is `None` if the language has no way to write that.
    fn behind_a_condition(&self, active: Active) -> Option<Change> {
        let site = self.site();
        let phrases = &self.source.language.phrases;
        let is_bug = active == Active::Bug;

        if let Some(insertion) = &site.insertion {
            let condition = phrases.disguised(is_bug == insertion.bug_when);
            return Some((site.range.clone(), insertion.with_condition(condition)));
        }
        if site.operator.removes_a_statement() || site.operator == Operator::CompoundAssignment {
            return Some(self.statement_only_if(phrases.disguised(!is_bug)));
        }
        self.edited_expression_if(phrases.disguised(is_bug))
    }

    /// Wraps the original statement so that it runs only if `condition` holds.
    fn statement_only_if(&self, condition: &str) -> Change {
        let range = self.site().around.clone();
        let statement = self.source.text(range.clone());
        let line_break = line_break(&self.source.bytes, range.start);
        let wrapped = fill(
            self.source.language.phrases.if_statement,
            &[
                ("WHEN", condition),
                ("CODE", &statement),
                ("GAP", &line_break),
            ],
        );
        (range, wrapped)
    }

    /// Returns an expression that is the mutant if `condition` holds, and otherwise the original.
    fn edited_expression_if(&self, condition: &str) -> Option<Change> {
        let site = self.site();
        let language = self.source.language;
        let template = language.phrases.ternary?;

        let edited = self.edited_text(site.expression.clone());
        let mut original = self.source.text(site.expression.clone());
        // Without parentheses, only the first item of a tuple would belong to the `else`.
        let may_be_tuple =
            language.name == "python" && site.shape == Shape::Value && original.contains(',');
        if may_be_tuple {
            original = format!("({original})");
        }

        let choice = fill(
            template,
            &[("WHEN", condition), ("THEN", &edited), ("ELSE", &original)],
        );
        Some((site.expression.clone(), choice))
    }
}

/// Pairs each mutant with its equivalent edit, in groups whose edits can all be made at once.
pub fn rounds<'a>(mutants: &[&'a Mutant]) -> Vec<Vec<(&'a Mutant, Change)>> {
    let mut rounds: Vec<Vec<(&Mutant, Change)>> = Vec::new();
    for &mutant in mutants {
        let change = mutant.equivalent_edit();
        let free_round = rounds
            .iter_mut()
            .find(|round| !touches_any(round, &mutant.source.path, &change.0));
        match free_round {
            Some(round) => round.push((mutant, change)),
            None => rounds.push(vec![(mutant, change)]),
        }
    }
    rounds
}

/// Whether a range of the file at `path` overlaps or borders on a change of the round.
fn touches_any(round: &[(&Mutant, Change)], path: &str, range: &Range<usize>) -> bool {
    round.iter().any(|(mutant, (other, _))| {
        other.start <= range.end && range.start <= other.end && mutant.source.path == path
    })
}
