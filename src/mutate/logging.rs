//! Telling code that only logs or asserts from code that does the work.

use tree_sitter::Node;

use super::language::Code;
use super::syntax::{is, parts};
use crate::text::pattern;

pub fn is_logging<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let log_call = pattern!(
        r"(?i)^(\$?(self|this)(\.|->)|Rails\.)?[@$_]*(console|s?log|logger|logging|logrus|tracing|warnings|metrics|statsd|debug)(\.|::|->)\w",
        r"|^(System\.(out|err)\.|fmt\.F?print|Console\.|sys\.stderr\.|process\.stderr\.|std::c(err|log)\b)",
        r"|^(e?print(ln|f)?|puts|perror|syslog|error_log|NSLog|debug|trace|warn|info|dbg|(debug_|static_)?assert\w*|log_\w+)(!|\(| |$)",
        r"|^fprintf\( *stderr|^echo .*>&2",
    );
    let is_call =
        is(node, code.language.calls) || is(node, &["macro_invocation", "redirected_statement"]);
    is(node, &["assert_statement", "echo_statement"])
        || (is_call && log_call.is_match(&code.head(node)))
}

pub fn is_branch_that_logs<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let Some(condition) = code.condition(node) else {
        return false;
    };
    let mut bodies = parts(node)
        .into_iter()
        .filter(|part| *part != condition)
        .peekable();
    let asks_the_logger =
        pattern!(r"(?i)^\(?[\w.]*log\w*(\.|::)(is_?\w*)?enabled\w*!?\([^()]*\)\)?$")
            .is_match(&code.head(condition));
    asks_the_logger || (bodies.peek().is_some() && bodies.all(|body| only_logs(code, body)))
}

/// Whether a statement or a block does nothing but log.
pub fn only_logs<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let is_holder = is(node, code.language.blocks)
        || is(
            node,
            &["expression_statement", "block", "else_clause", "statement"],
        );
    let inner = parts(node);
    is_logging(code, node)
        || is_branch_that_logs(code, node)
        || (is_holder && !inner.is_empty() && inner.into_iter().all(|part| only_logs(code, part)))
}
