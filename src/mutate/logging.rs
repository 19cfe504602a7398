//! Tells code that only logs or asserts from code that does the work.

use tree_sitter::Node;

use super::language::Code;
use super::syntax::{is_kind, named_children};
use crate::text::pattern;

/// Nodes other than blocks that only hold statements or one expression.
const WRAPPERS: [&str; 4] = ["expression_statement", "block", "else_clause", "statement"];

/// Whether a node is a call or a statement that logs, prints or asserts.
pub fn is_logging<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    if is_kind(node, &["assert_statement", "echo_statement"]) {
        return true;
    }
    let logging_call = pattern!(
        // A method of a logger, such as `self.logger.info`.
        r"(?i)^(\$?(self|this)(\.|->)|Rails\.)?[@$_]*(console|s?log|logger|logging|logrus|tracing|warnings|metrics|statsd|debug)(\.|::|->)\w",
        // A standard stream, such as `System.out.println`.
        r"|^(System\.(out|err)\.|fmt\.F?print|Console\.|sys\.stderr\.|process\.stderr\.|std::c(err|log)\b)",
        // A plain function or macro, such as `print(` or `debug_assert!`.
        r"|^(e?print(ln|f)?|puts|perror|syslog|error_log|NSLog|debug|trace|warn|info|dbg|(debug_|static_)?assert\w*|log_\w+)(!|\(| |$)",
        // Writing to standard error in C or the shell.
        r"|^fprintf\( *stderr|^echo .*>&2",
    );
    let is_call = is_kind(node, code.language.calls)
        || is_kind(node, &["macro_invocation", "redirected_statement"]);
    is_call && logging_call.is_match(&code.text_prefix(node))
}

/// Whether a node is an `if` that asks whether logging is on, or whose branches all only log.
pub fn is_logging_branch<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let Some(condition) = code.condition(node) else {
        return false;
    };
    // Such as `logger.isEnabledFor(DEBUG)`.
    let asks_logger = pattern!(r"(?i)^\(?[\w.]*log\w*(\.|::)(is_?\w*)?enabled\w*!?\([^()]*\)\)?$");
    if asks_logger.is_match(&code.text_prefix(condition)) {
        return true;
    }
    let mut bodies = named_children(node);
    bodies.retain(|part| *part != condition);
    all_only_log(code, &bodies)
}

/// Whether a statement or a block does nothing but log.
pub fn only_logs<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    if is_logging(code, node) || is_logging_branch(code, node) {
        return true;
    }
    let holds_statements = is_kind(node, code.language.blocks) || is_kind(node, &WRAPPERS);
    holds_statements && all_only_log(code, &named_children(node))
}

/// Whether there are any nodes, and each does nothing but log.
fn all_only_log<'a>(code: Code<'a>, nodes: &[Node<'a>]) -> bool {
    !nodes.is_empty() && nodes.iter().all(|node| only_logs(code, *node))
}
