//! The mutation operator that keeps a function's body from running, and helpers for bodies.

use tree_sitter::Node;

use super::defaults::default_result;
use crate::mutate::edit::{Edit, Insertion, Operator};
use crate::mutate::language::Code;
use crate::mutate::logging::only_logs;
use crate::mutate::phrases::{Separator, fill};
use crate::mutate::syntax::{ancestors, is_kind, line_break, named_children};
use crate::text::pattern;

/// Makes a function return a default value before it does anything.
///
/// A body whose work fits on one line is left to that line's own edits.
pub fn default_body<'a>(code: Code<'a>, function: Node<'a>) -> Option<Edit<'a>> {
    let statements = body_statements(code, function)?;
    let working: Vec<&Node> = statements
        .iter()
        .filter(|statement| !only_logs(code, **statement))
        .collect();
    let is_one_line = working.first()?.start_position().row == working.last()?.end_position().row;
    if is_one_line || is_constructor(code, function) {
        return None;
    }

    let value = default_result(code, function)?;
    let jump = format!("return {value}");
    jump_before(code, Operator::DefaultBody, jump.trim_end(), statements[0])
}

fn is_constructor(code: Code, function: Node) -> bool {
    function.kind().contains("constructor")
        || code.function_name(function).as_deref() == Some("constructor")
}

/// Whether a function is `main`, or only describes or releases something. Tests seldom pin those.
pub fn is_seldom_tested(code: Code, function: Node) -> bool {
    let name = code.function_name(function).unwrap_or_default();
    if name == "fmt" {
        // The list of methods lies between the function and `impl Debug for …`.
        return ancestors(function)
            .take(2)
            .any(|outer| code.text_prefix(outer).contains("Debug for"));
    }
    pattern!(r"^(main|drop|__del__|__repr__|size_hint|[Cc]lose|[Dd]ispose)$").is_match(&name)
}

/// Returns the statements of a function, without a leading docstring or directive.
///
/// It is `None` for a body that is an expression.
pub fn body_statements<'a>(code: Code<'a>, function: Node<'a>) -> Option<Vec<Node<'a>>> {
    let body = function
        .child_by_field_name("body")
        .filter(|body| is_kind(*body, code.language.blocks) || body.kind() == "block")?;
    let statements = block_contents(body)
        .into_iter()
        .skip_while(|statement| is_docstring(code, *statement))
        .collect();
    Some(statements)
}

/// Whether a statement is only a string, as a docstring or `"use strict"` is.
fn is_docstring(code: Code, statement: Node) -> bool {
    // In Ruby such a string may be the method's result.
    if code.language.name == "ruby" {
        return false;
    }
    let expression = if statement.kind() == "expression_statement" {
        statement.named_child(0)
    } else {
        Some(statement)
    };
    expression.is_some_and(|expression| expression.kind() == "string")
}

/// Returns the named children of a block or a `case`, looking through Go's extra `statement_list`.
pub fn block_contents(block: Node<'_>) -> Vec<Node<'_>> {
    let mut contents = Vec::new();
    for part in named_children(block) {
        if part.kind() == "statement_list" {
            contents.extend(named_children(part));
        } else {
            contents.push(part);
        }
    }
    contents
}

/// Returns an edit that puts a jump, such as `return 0` or `break`, before a statement.
pub fn jump_before<'a>(
    code: Code<'a>,
    operator: Operator,
    jump: &str,
    statement: Node<'a>,
) -> Option<Edit<'a>> {
    let phrases = &code.language.phrases;
    if phrases.needs_own_line() && !code.starts_its_line(statement) {
        return None;
    }
    let jump = format!("{jump}{}", phrases.terminator);
    let line_break = line_break(code.bytes, statement.start_byte());
    let separator = match phrases.separator {
        Separator::Inline(text) => text,
        Separator::LineBreak => &line_break,
    };

    let values = [("CODE", jump.as_str()), ("GAP", line_break.as_str())];
    let (before, after) = phrases.if_statement.split_once("WHEN")?;
    let insertion = Insertion {
        before: fill(before, &values),
        after: fill(after, &values) + separator,
        bug_when: true,
    };

    // A compiler would reject the dead code after a bare jump, so there it goes under `if (true)`.
    let text = if code.language.is_compiled {
        insertion.with_condition(phrases.always)
    } else {
        format!("{jump}{separator}")
    };
    Some(Edit {
        insertion: Some(insertion),
        ..Edit::insert_before(operator, statement, &text)
    })
}
