//! Walks a syntax tree and collects the edits that the mutation operators offer. An operator is a
//! rule for making one sort of mutant, or small planted bug.
//!
//! An edit in code that must be left alone is collected too, with the reason, so that it can be
//! counted.

use std::collections::HashMap;

use tree_sitter::Node;

use super::deletions::{DELETES, Deletions};
use super::edit::{Edit, Operator, Tier};
use super::ignore::{IGNORED, Ignores};
use super::language::Code;
use super::syntax::{children, is_comment, is_kind, is_string, kind_contains, line_around};
use super::{equivalent_mutants, operators};

/// The reason for skipping tests that are written among the product's code.
const INLINE_TESTS: &str = "inline tests";
/// Code nested deeper than this is left alone.
const MAX_DEPTH: usize = 200;
/// A longer line is machine-made, and its diff could not be read.
const MAX_LINE_BYTES: usize = 1000;

/// An edit that may become a mutant.
pub struct Candidate<'a> {
    pub edit: Edit<'a>,
    pub scope: Scope<'a>,
    /// The number of the edited line, from 1.
    pub line: usize,
}

/// What a node inherits from the nodes around it.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    /// The innermost function, which may be the node itself.
    pub function: Option<Node<'a>>,
    /// Why the code is left alone, if it is.
    pub skip_reason: Option<&'static str>,
    /// Whether a build may leave the code out.
    pub is_conditional: bool,
    /// How many of Rust's inline modules the code is in.
    pub module_depth: usize,
    /// How deep the node is in the tree.
    depth: usize,
}

/// Returns the edits of a file in the order of its tree, with only the finest ones for each line.
/// An operator's `Tier` says how fine its edits are.
pub fn find<'a>(code: Code<'a>, root: Node<'a>, ignores: &Ignores) -> Vec<Candidate<'a>> {
    let walker = Walker {
        code,
        ignores,
        deletions: Deletions::find(code, root),
        newlines: memchr::memchr_iter(b'\n', code.bytes).collect(),
    };
    let mut candidates = walker.walk(root);
    keep_finest_per_line(&mut candidates);
    candidates
}

/// Drops each edit for which its line has one of a finer tier.
fn keep_finest_per_line(candidates: &mut Vec<Candidate>) {
    let mut finest: HashMap<usize, Tier> = HashMap::new();
    for candidate in candidates.iter() {
        let tier = match candidate.edit.operator {
            // These are never dropped, but they are fine enough to displace coarser edits.
            Operator::CompoundAssignment | Operator::SwappedMethod => Some(Tier::Computation),
            operator => operator.tier(),
        };
        if let Some(tier) = tier {
            let finest_so_far = finest.entry(candidate.line).or_insert(tier);
            *finest_so_far = tier.min(*finest_so_far);
        }
    }
    candidates.retain(|candidate| match candidate.edit.operator.tier() {
        Some(tier) => tier == finest[&candidate.line],
        None => true,
    });
}

/// What is known about a whole file while its tree is walked.
struct Walker<'a, 'i> {
    code: Code<'a>,
    ignores: &'i Ignores,
    deletions: Deletions,
    /// The offset of each line break.
    newlines: Vec<usize>,
}

impl<'a> Walker<'a, '_> {
    /// Returns every usable edit at or below `root`, in the order of the tree.
    fn walk(&self, root: Node<'a>) -> Vec<Candidate<'a>> {
        let mut candidates = Vec::new();
        let mut pending = vec![(root, Scope::default())];
        while let Some((node, outer)) = pending.pop() {
            // A string literal can be replaced as a whole. No other text is edited, and none is
            // entered.
            let is_text = is_comment(node) || kind_contains(node, &["string", "heredoc", "regex"]);
            let is_off_limits = (is_text && !is_string(node))
                || node.is_error()
                || is_kind(node, self.code.language.opaque)
                || outer.depth > MAX_DEPTH;
            if is_off_limits {
                continue;
            }

            let scope = self.enter(node, outer);
            self.collect_edits(node, scope, &mut candidates);
            if !is_text {
                pending.extend(children_to_visit(node).rev().map(|child| (child, scope)));
            }
        }
        candidates
    }

    /// Returns the scope of a node, given that of its parent.
    fn enter(&self, node: Node<'a>, outer: Scope<'a>) -> Scope<'a> {
        let language = self.code.language;
        let mut scope = outer;
        scope.depth += 1;
        if is_kind(node, language.functions) {
            scope.function = Some(node);
        }
        if node.kind() == "mod_item" {
            scope.module_depth += 1;
        }
        if scope.skip_reason.is_none() {
            scope.skip_reason = self.reason_to_skip_subtree(node);
        }
        if !scope.is_conditional {
            scope.is_conditional = (language.is_conditional)(self.code, node);
        }
        scope
    }

    /// Adds the edits that apply to this very node to `candidates`.
    fn collect_edits(&self, node: Node<'a>, scope: Scope<'a>, candidates: &mut Vec<Candidate<'a>>) {
        // Outside functions, a compiled language has only constants, where no tripwire (an added
        // statement that leaves a mark) can show that the code ran.
        if scope.function.is_none() && !self.code.language.runs_top_level {
            return;
        }
        for edit in operators::edits(self.code, node, scope.function) {
            if !self.is_usable(&edit) {
                continue;
            }
            let skip_reason = scope
                .skip_reason
                .or_else(|| self.reason_to_skip_edit(&edit, node, scope));
            candidates.push(Candidate {
                line: self.newlines.partition_point(|at| *at < edit.range.start) + 1,
                edit,
                scope: Scope {
                    skip_reason,
                    ..scope
                },
            });
        }
    }

    /// Whether an edit stays within one readable line, in code that parses.
    fn is_usable(&self, edit: &Edit) -> bool {
        let line = line_around(self.code.bytes, edit.range.start);
        edit.range.end <= line.end && line.len() <= MAX_LINE_BYTES && !edit.around.has_error()
    }

    /// Returns why nothing at or below a node is mutated, if that is so.
    fn reason_to_skip_subtree(&self, node: Node<'a>) -> Option<&'static str> {
        let language = self.code.language;
        if (language.is_test)(self.code, node) {
            return Some(INLINE_TESTS);
        }
        if self.deletions.protects(node) {
            return Some(DELETES);
        }
        if let Some(reason) = equivalent_mutants::reason_to_skip(self.code, node) {
            return Some(reason);
        }
        if is_kind(node, language.functions) && self.ignores.excuses(node.start_position().row) {
            return Some(IGNORED);
        }
        None
    }

    /// Returns why an edit that was found at `node` is left alone, though the code around it is
    /// not.
    fn reason_to_skip_edit(
        &self,
        edit: &Edit,
        node: Node<'a>,
        scope: Scope,
    ) -> Option<&'static str> {
        // Any value in a file that deletes may be part of a path, so only the finest edits are
        // safe.
        let may_change_a_path = self.deletions.is_anywhere()
            && !matches!(edit.operator.tier(), Some(Tier::Logic | Tier::Computation));
        let may_lead_to_a_deletion = self.deletions.is_at_top_level && scope.function.is_none();
        if may_change_a_path || may_lead_to_a_deletion {
            return Some(DELETES);
        }

        // A statement that is only a call is skipped for the same reasons as the call inside it.
        let call = self.code.call_in(node)?;
        if self.deletions.protects(call) {
            return Some(DELETES);
        }
        equivalent_mutants::reason_to_skip(self.code, call)
    }
}

/// Returns the named children of a node, except for the condition of an `#if`, which is not run.
fn children_to_visit(node: Node<'_>) -> impl DoubleEndedIterator<Item = Node<'_>> {
    let preprocessor_condition = if node.kind().starts_with("preproc_") {
        node.child_by_field_name("condition")
    } else {
        None
    };
    children(node)
        .into_iter()
        .filter(move |child| child.is_named() && Some(*child) != preprocessor_condition)
}
