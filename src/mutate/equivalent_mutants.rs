//! Recognises mutants that no useful test could catch. Reporting one as a survivor, a bug that the
//! tests miss, would be a false alarm.

use tree_sitter::Node;

use super::edit::{Edit, Operator};
use super::incidental::is_incidental;
use super::language::Code;
use super::logging::{is_logging, is_logging_branch};
use super::operators::is_message;
use super::syntax::{ancestors, children, is_kind, named_children, without_parentheses};
use crate::text::pattern;

/// The reason that is reported for skipping code that only logs or asserts.
const LOGGING: &str = "logging and assertions";
/// The reason that is reported for skipping any other such mutant.
pub const EQUIVALENT: &str = "no test could tell";

/// How far above a comparison the branch that tests it is looked for, which allows for parentheses.
const MAX_LEVELS_TO_OWN_BRANCH: usize = 3;
/// How far above a comparison a branch whose body holds it is looked for.
const MAX_LEVELS_TO_OUTER_BRANCH: usize = 6;
/// How much of the code after a comparison is searched for the use of its other operand.
const MAX_LOOKAHEAD_BYTES: usize = 2000;

/// Returns why nothing at or below this node is worth mutating, if that is so.
pub fn reason_to_skip<'a>(code: Code<'a>, node: Node<'a>) -> Option<&'static str> {
    if is_logging(code, node) || is_logging_branch(code, node) {
        Some(LOGGING)
    } else if reserves_capacity(code, node) || is_boilerplate_branch(code, node) {
        Some(EQUIVALENT)
    } else {
        None
    }
}

/// Whether this one edit is unlikely to change anything that a test can see.
pub fn is_equivalent(code: Code, edit: &Edit) -> bool {
    if is_incidental(code, edit) {
        return true;
    }
    let node = edit.around;
    match edit.operator {
        Operator::BoundaryShift => picks_an_operand(code, node) || operands_differ(code, node),
        Operator::RemovedCall | Operator::RemovedStatement => is_housekeeping(code, node),
        Operator::ChangedString | Operator::EmptyCollection => is_message(code, node),
        _ => false,
    }
}

/// Whether a node is a call that only says how much room to set aside, such as `reserve(n + 1)`.
fn reserves_capacity(code: Code, node: Node) -> bool {
    let name = pattern!(r"(?i)^((try_)?reserve(_exact)?|with_capacity|(ensure|reserve)Capacity)$");
    is_kind(node, code.language.calls) && name.is_match(&code.called_name(node))
}

/// Whether a node is an `if` that asks how the program was started or where, and not what it
/// should do, such as `if __name__ == "__main__"`.
fn is_boilerplate_branch<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let boilerplate = pattern!(
        r"__name__ *==|TYPE_CHECKING|require\.main|import\.meta\.(main|url)|sys\.version_info|__FILE__ *==|BASH_SOURCE|size_of::<"
    );
    code.condition(node)
        .is_some_and(|condition| boilerplate.is_match(&code.text_prefix(condition)))
}

/// Whether a statement is a call whose absence shows only in speed or in the use of resources,
/// such as `file.close()`.
fn is_housekeeping<'a>(code: Code<'a>, statement: Node<'a>) -> bool {
    let name = pattern!(
        r"(?i)^(free|drop|close|dispose|flush|fflush|fclose|u?sleep|shrink_to_fit|gc|lock|unlock|r(un)?lock|log|require|printStackTrace)$"
    );
    code.call_in(statement)
        .is_some_and(|call| name.is_match(&code.called_name(call)))
}

/// Returns code without white space, braces, parentheses and semicolons, so that it can be
/// compared.
fn normalised(text: &str) -> String {
    text.replace(|c: char| c.is_whitespace() || "{}();".contains(c), "")
}

/// Returns the normalised text of a comparison's operands, if it has exactly two.
fn operand_texts(code: Code, comparison: Node) -> Option<[String; 2]> {
    let [left, _, right] = children(comparison)[..] else {
        return None;
    };
    Some([left, right].map(|operand| normalised(&code.text_prefix(operand))))
}

/// Whether a branch around a comparison has just ruled out that its operands are equal.
///
/// In `if a != b { return a > b }`, `>=` would say the same as `>`.
fn operands_differ<'a>(code: Code<'a>, comparison: Node<'a>) -> bool {
    let Some([left, right]) = operand_texts(code, comparison) else {
        return false;
    };
    let inequalities = [format!("{left}!={right}"), format!("{right}!={left}")];

    for branch in ancestors(comparison).take(MAX_LEVELS_TO_OUTER_BRANCH) {
        let Some(condition) = code.condition(branch) else {
            continue;
        };
        let Some(body) = named_children(branch)
            .into_iter()
            .find(|part| *part != condition)
        else {
            continue;
        };
        let test = normalised(&code.text_prefix(condition)).replace("!==", "!=");
        // After the body's first statement, an operand may have changed.
        let comes_first = first_statement(code, body)
            .byte_range()
            .contains(&comparison.start_byte());
        if comes_first && inequalities.contains(&test) {
            return true;
        }
    }
    false
}

/// Returns the first statement of a body that is a block, or else the body itself.
fn first_statement<'a>(code: Code, body: Node<'a>) -> Node<'a> {
    if is_kind(body, code.language.blocks) {
        named_children(body).first().copied().unwrap_or(body)
    } else {
        body
    }
}

/// Whether a comparison computes a minimum, a maximum, a clamp or an absolute value.
///
/// There both branches give the same result when the operands are equal.
fn picks_an_operand<'a>(code: Code<'a>, comparison: Node<'a>) -> bool {
    let Some(branch) = ancestors(comparison)
        .take(MAX_LEVELS_TO_OWN_BRANCH)
        .find(|outer| code.condition(*outer).map(without_parentheses) == Some(comparison))
    else {
        return false;
    };
    let Some([left, right]) = operand_texts(code, comparison) else {
        return false;
    };
    let Some(body) = named_children(branch)
        .into_iter()
        .find(|part| without_parentheses(*part) != comparison)
    else {
        return false;
    };
    let body = normalised(&code.text_prefix(body));
    let value = body.strip_prefix("return").unwrap_or(&body);

    let scope = code.functions_around(branch).next().unwrap_or(branch);
    let start = comparison.end_byte();
    let end = scope.end_byte().min(start + MAX_LOOKAHEAD_BYTES);
    let code_after = String::from_utf8_lossy(&code.bytes[start..end]);

    for (one, other) in [(&left, &right), (&right, &left)] {
        let is_clamp = value == format!("{one}={other}");
        // `if (a > b) return a; return 0;` picks an operand too, but nothing picks the other.
        let is_min_or_max = value == one && has_result(&code_after, other);
        let is_absolute_value = other == "0" && value == format!("-{one}");
        if is_clamp || is_min_or_max || is_absolute_value {
            return true;
        }
    }
    false
}

/// Whether some statement or branch in `text` is only `operand`, or returns it.
fn has_result(text: &str, operand: &str) -> bool {
    text.split(['\n', ';', ':', '?', '{', '}'])
        .flat_map(|piece| piece.split("else "))
        .any(|piece| normalised(piece).trim_start_matches("return") == operand)
}
