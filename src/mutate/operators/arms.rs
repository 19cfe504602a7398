//! The mutation operator that keeps one arm of a `match` or a `switch` from running.

use tree_sitter::Node;

use super::bodies::{block_contents, jump_before};
use crate::mutate::edit::{Edit, Insertion, Operator, Shape};
use crate::mutate::language::Code;
use crate::mutate::logging::only_logs;
use crate::mutate::syntax::{is_kind, kind_contains, named_children};

/// The arms of a `match`, in Rust and Python.
const MATCH_ARMS: [&str; 2] = ["match_arm", "case_clause"];

/// The arms of a `switch`, in the languages that have one.
const SWITCH_CASES: [&str; 5] = [
    "switch_case",
    "case_statement",
    "expression_case",
    "switch_block_statement_group",
    "switch_section",
];

/// Keeps an arm from running, unless it is the default one or does nothing but log.
pub fn removed_arm<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    if is_kind(node, &MATCH_ARMS) {
        never_matching_arm(code, node)
    } else if is_kind(node, &SWITCH_CASES) {
        case_that_breaks_at_once(code, node)
    } else {
        None
    }
}

/// Puts `break` before the first statement of a `case`.
fn case_that_breaks_at_once<'a>(code: Code<'a>, case: Node<'a>) -> Option<Edit<'a>> {
    if !code.text_prefix(case).starts_with("case") {
        return None;
    }
    let label = case.child_by_field_name("value");
    let mut statements = block_contents(case);
    statements.retain(|part| Some(*part) != label && !kind_contains(*part, &["label", "pattern"]));

    let does_nothing = statements
        .iter()
        .all(|statement| statement.kind() == "break_statement" || only_logs(code, *statement));
    if does_nothing {
        return None;
    }
    jump_before(code, Operator::RemovedArm, "break", *statements.first()?)
}

/// Gives the arm of a `match` a guard that never holds: `1 => …` becomes `1 if false => …`.
fn never_matching_arm<'a>(code: Code<'a>, arm: Node<'a>) -> Option<Edit<'a>> {
    let pattern = arm_pattern(arm)?;
    // Rust would reject the guard unless a last arm takes the rest.
    let last_arm = *named_children(arm.parent()?).last()?;
    if code.language.is_compiled && code.text_prefix(arm_pattern(last_arm)?) != "_" {
        return None;
    }

    let body = arm
        .child_by_field_name("value")
        .or_else(|| arm.child_by_field_name("consequence"))?;
    let has_guard = pattern.child_by_field_name("condition").is_some()
        || arm.child_by_field_name("guard").is_some();
    if has_guard || code.text_prefix(pattern) == "_" || only_logs(code, body) {
        return None;
    }

    let (around, shape) = if is_kind(body, code.language.blocks) {
        (*named_children(body).first()?, Shape::Statement)
    } else {
        (body, Shape::Value)
    };
    let guard = Insertion {
        before: " if ".to_owned(),
        after: String::new(),
        bug_when: false,
    };
    Some(Edit {
        operator: Operator::RemovedArm,
        range: pattern.end_byte()..pattern.end_byte(),
        replacement: guard.with_condition(code.language.phrases.never),
        around,
        shape,
        insertion: Some(guard),
    })
}

/// Returns an arm's pattern, or the last of them if it has several.
fn arm_pattern(arm: Node<'_>) -> Option<Node<'_>> {
    named_children(arm)
        .into_iter()
        .rfind(|part| part.kind().ends_with("_pattern"))
}
