//! The operators that keep a whole body from running: a function's, or a match arm's.

use tree_sitter::Node;

use super::defaults;
use crate::mutate::edit::{Edit, Insertion, Operator, Shape};
use crate::mutate::language::Code;
use crate::mutate::logging::only_logs;
use crate::mutate::phrases::fill;
use crate::mutate::syntax::{ancestors, is, line_break, parts};
use crate::text::pattern;

const CASES: [&str; 5] = [
    "switch_case",
    "case_statement",
    "expression_case",
    "switch_block_statement_group",
    "switch_section",
];

/// Whether a function only describes or releases something, which tests seldom pin.
pub fn is_incidental(code: Code, function: Node) -> bool {
    let name = code.function_name(function).unwrap_or_default();
    let describes = name == "fmt"
        && ancestors(function)
            .take(2)
            .any(|outer| code.head(outer).contains("Debug for"));
    describes
        || pattern!(r"^(main|drop|__del__|__repr__|size_hint|[Cc]lose|[Dd]ispose)$").is_match(&name)
}

/// Without a docstring or a directive. `None` for a body that is an expression.
pub fn statements_of<'a>(code: Code<'a>, function: Node<'a>) -> Option<Vec<Node<'a>>> {
    let body = function
        .child_by_field_name("body")
        .filter(|body| is(*body, code.language.blocks) || body.kind() == "block")?;
    let is_text = |statement: &Node| {
        let inner = if statement.kind() == "expression_statement" {
            statement.named_child(0)
        } else {
            Some(*statement)
        };
        code.language.name != "ruby" && inner.is_some_and(|inner| inner.kind() == "string")
    };
    Some(inside(body).into_iter().skip_while(is_text).collect())
}

/// Go wraps the statements of a block once more.
fn inside(block: Node<'_>) -> Vec<Node<'_>> {
    parts(block)
        .into_iter()
        .flat_map(|part| {
            if part.kind() == "statement_list" {
                parts(part)
            } else {
                vec![part]
            }
        })
        .collect()
}

/// Puts a jump before a statement. A compiler would reject the dead code after a bare one.
fn leaving<'a>(
    code: Code<'a>,
    operator: Operator,
    jump: &str,
    statement: Node<'a>,
) -> Option<Edit<'a>> {
    let phrases = &code.language.phrases;
    if phrases.gap == "GAP" && !code.starts_its_line(statement) {
        return None;
    }
    let (jump, gap) = (
        format!("{jump}{}", phrases.end),
        line_break(code.bytes, statement.start_byte()),
    );
    let filled = |template: &str| fill(template, &[("CODE", &jump), ("GAP", &gap)]);
    let (before, after) = phrases.guard.split_once("WHEN")?;
    let insertion = Insertion {
        before: filled(before),
        after: filled(after) + &filled(phrases.gap),
        is_bug_if: true,
    };
    let text = match code.language.is_compiled {
        true => format!("{}{}{}", insertion.before, phrases.always, insertion.after),
        false => format!("{jump}{}", filled(phrases.gap)),
    };
    Some(Edit {
        insertion: Some(insertion),
        ..Edit::before(operator, statement, &text)
    })
}

/// A body of one short statement is left to that statement's own edits.
pub fn default_body<'a>(code: Code<'a>, function: Node<'a>) -> Option<Edit<'a>> {
    let statements =
        statements_of(code, function).filter(|_| is(function, code.language.functions))?;
    let working: Vec<&Node> = statements
        .iter()
        .filter(|statement| !only_logs(code, **statement))
        .collect();
    let is_long = working.first()?.start_position().row != working.last()?.end_position().row;
    let constructs = function.kind().contains("constructor")
        || code
            .function_name(function)
            .is_some_and(|name| name == "constructor");
    let value = defaults::of(code, function).filter(|_| is_long && !constructs)?;
    leaving(
        code,
        Operator::DefaultBody,
        format!("return {value}").trim_end(),
        statements[0],
    )
}

pub fn removed_arm<'a>(code: Code<'a>, arm: Node<'a>) -> Option<Edit<'a>> {
    if is(arm, &["match_arm", "case_clause"]) {
        return never_matching(code, arm);
    }
    let is_label = |part: &Node| {
        part.kind().contains("label")
            || part.kind().contains("pattern")
            || arm.child_by_field_name("value") == Some(*part)
    };
    let statements: Vec<Node> = inside(Some(arm).filter(|arm| is(*arm, &CASES))?)
        .into_iter()
        .filter(|part| !is_label(part))
        .collect();
    let does_nothing = statements
        .iter()
        .all(|statement| statement.kind() == "break_statement" || only_logs(code, *statement));
    let first = statements
        .first()
        .filter(|_| !does_nothing && code.head(arm).starts_with("case"))?;
    leaving(code, Operator::RemovedArm, "break", *first)
}

/// Gives an arm a guard that never holds. Without a last arm that takes the rest, Rust would reject that.
fn never_matching<'a>(code: Code<'a>, arm: Node<'a>) -> Option<Edit<'a>> {
    let pattern_of = |arm: Node<'a>| {
        parts(arm)
            .into_iter()
            .rfind(|part| part.kind().ends_with("_pattern"))
    };
    let (pattern, last) = (pattern_of(arm)?, *parts(arm.parent()?).last()?);
    let has_rest = !code.language.is_compiled || code.head(pattern_of(last)?) == "_";
    let is_guarded = pattern
        .child_by_field_name("condition")
        .or(arm.child_by_field_name("guard"))
        .is_some();
    let body = arm
        .child_by_field_name("value")
        .or(arm.child_by_field_name("consequence"))?;
    if !has_rest || is_guarded || code.head(pattern) == "_" || only_logs(code, body) {
        return None;
    }
    let (around, shape) = if is(body, code.language.blocks) {
        (*parts(body).first()?, Shape::Statement)
    } else {
        (body, Shape::Value)
    };
    Some(Edit {
        range: pattern.end_byte()..pattern.end_byte(),
        shape,
        insertion: Some(Insertion {
            before: " if ".to_owned(),
            after: String::new(),
            is_bug_if: false,
        }),
        ..Edit::of(
            Operator::RemovedArm,
            pattern,
            &format!(" if {}", code.language.phrases.never),
            around,
        )
    })
}
