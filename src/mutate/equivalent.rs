//! Code whose mutants no useful test could catch. Reporting them would be a false alarm.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::edit::{Edit, Operator};
use super::incidental;
use super::language::Code;
use super::logging::{is_branch_that_logs, is_logging};
use super::operators::is_message;
use super::syntax::{ancestors, children, is, parts, unwrapped};

pub const LOGGING: &str = "logging and assertions";
pub const EQUIVALENT: &str = "no test could tell";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Calls whose absence shows only in speed or in the use of resources.
static HOUSEKEEPING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(free|drop|close|dispose|flush|fflush|fclose|u?sleep|shrink_to_fit|gc|lock|unlock|r(un)?lock|log|require|printStackTrace)$",
    )
});
/// Calls that only say how much room to set aside.
static CAPACITY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^((try_)?reserve(_exact)?|with_capacity|(ensure|reserve)Capacity)$")
});
/// Conditions that ask how the program was started or where, not what it should do.
static BOILERPLATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"__name__ *==|TYPE_CHECKING|require\.main|import\.meta\.(main|url)|sys\.version_info|__FILE__ *==|BASH_SOURCE|size_of::<",
    )
});

/// Why nothing at or below this node is worth mutating, if that is so.
pub fn region<'a>(code: Code<'a>, node: Node<'a>) -> Option<&'static str> {
    if is_logging(code, node) || is_branch_that_logs(code, node) {
        return Some(LOGGING);
    } else if is(node, code.language.calls) && CAPACITY.is_match(&code.called_name(node)) {
        return Some(EQUIVALENT);
    }
    let condition = code.condition(node)?;
    BOILERPLATE
        .is_match(&code.head(condition))
        .then_some(EQUIVALENT)
}

/// Whether this one edit is unlikely to change anything that a test can see.
pub fn is_equivalent(code: Code, edit: &Edit) -> bool {
    incidental::is_incidental(code, edit)
        || match edit.operator {
            Operator::BoundaryShift => {
                picks_an_operand(code, edit.around) || operands_differ(code, edit.around)
            }
            Operator::RemovedCall | Operator::RemovedStatement => code
                .call_in(edit.around)
                .is_some_and(|call| HOUSEKEEPING.is_match(&code.called_name(call))),
            Operator::ChangedString | Operator::EmptyCollection => is_message(code, edit.around),
            _ => false,
        }
}

fn bare(text: &str) -> String {
    text.replace(|c: char| c.is_whitespace() || "{}();".contains(c), "")
}

/// In `if a != b { return a > b }` the operands are never equal, so `>=` says the same.
fn operands_differ(code: Code, comparison: Node) -> bool {
    let [left, _, right] = &children(comparison)[..] else {
        return false;
    };
    let (left, right) = (bare(&code.head(*left)), bare(&code.head(*right)));
    let rules_out_equality = |branch: Node| {
        let Some(condition) = code.condition(branch) else {
            return false;
        };
        let test = bare(&code.head(condition)).replace("!==", "!=");
        let body = parts(branch).into_iter().find(|part| *part != condition);
        // Only as the body's first statement, before anything could change an operand.
        let leads_body = body.is_some_and(|body| {
            let first = if is(body, code.language.blocks) {
                parts(body).first().copied().unwrap_or(body)
            } else {
                body
            };
            first.byte_range().contains(&comparison.start_byte())
        });
        leads_body && [format!("{left}!={right}"), format!("{right}!={left}")].contains(&test)
    };
    ancestors(comparison).take(6).any(rules_out_equality)
}

/// In a minimum, maximum, clamp or absolute value, both branches agree when the operands are equal.
fn picks_an_operand(code: Code, comparison: Node) -> bool {
    let tests_it = |branch: &Node| {
        code.condition(*branch)
            .is_some_and(|condition| unwrapped(condition) == comparison)
    };
    let (Some(branch), [left, _, right]) = (
        ancestors(comparison).take(3).find(tests_it),
        &children(comparison)[..],
    ) else {
        return false;
    };
    let (left, right) = (bare(&code.head(*left)), bare(&code.head(*right)));
    let Some(body) = parts(branch)
        .into_iter()
        .find(|part| unwrapped(*part) != comparison)
    else {
        return false;
    };
    let body = bare(&code.head(body));
    let value = body.strip_prefix("return").unwrap_or(&body);
    // `if (a > b) return a; return 0;` picks an operand too, but nothing picks the other.
    let scope = ancestors(branch)
        .find(|outer| is(*outer, code.language.functions))
        .unwrap_or(branch);
    let rest = String::from_utf8_lossy(
        &code.bytes[comparison.end_byte()..scope.end_byte().min(comparison.end_byte() + 2000)],
    );
    let is_given = |operand: &str| {
        rest.split(['\n', ';', ':', '?', '{', '}'])
            .flat_map(|piece| piece.split("else "))
            .any(|piece| bare(piece).trim_start_matches("return") == operand)
    };
    [(&left, &right), (&right, &left)]
        .into_iter()
        .any(|(one, other)| {
            value == format!("{one}={other}")
                || (value == one && is_given(other))
                || (other == "0" && value == format!("-{one}"))
        })
}
