//! Recognises edits to details that callers are not meant to rely on, and that tests should not
//! pin: hash values, tuning, fast paths, ties, and the value that comes with an error.
//!
//! All of these are guesses from names and from the shape of the code.

use regex::Regex;
use tree_sitter::Node;

use super::edit::{Edit, Operator};
use super::language::Code;
use super::syntax::{ancestors, children, is_kind, named_children};
use crate::text::pattern;

/// How far above a number the statement that gives it a meaning is looked for.
const MAX_LEVELS_TO_STATEMENT: usize = 5;
/// How far above a condition its branch is looked for, which allows for one node between them.
const MAX_LEVELS_TO_BRANCH: usize = 2;

/// Whether an edit changes only such a detail.
pub fn is_incidental<'a>(code: Code<'a>, edit: &Edit<'a>) -> bool {
    let node = edit.around;
    if is_in_hash_function(code, node) {
        return true;
    }
    match edit.operator {
        Operator::BooleanFlip | Operator::ChangedString => is_beside_an_error(code, node),
        Operator::ChangedNumber => {
            is_beside_an_error(code, node) || is_tuning(code, node) || is_flag_bit(code, node)
        }
        Operator::ArithmeticSwap => is_tuning(code, node) || is_flag_bit(code, node),
        Operator::BoundaryShift => has_extreme_operand(code, node) || decides_a_tie(code, node),
        Operator::ForcedCondition => is_fast_path(code, node),
        Operator::RemovedCall | Operator::RemovedStatement => fills_a_cache(code, node),
        _ => false,
    }
}

/// Whether a node is in an object's hash method. Any hash that is the same for equal values will
/// do.
fn is_in_hash_function<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let name = code
        .functions_around(node)
        .next()
        .and_then(|function| code.function_name(function));
    match name.as_deref() {
        Some("__hash__" | "hashCode" | "GetHashCode") => true,
        Some("hash") => code.language.name == "ruby",
        _ => false,
    }
}

/// Whether a value only accompanies an error, as the `0` does in Go's `return 0, err`.
fn is_beside_an_error(code: Code, value: Node) -> bool {
    if code.language.name != "go" {
        return false;
    }
    let Some(list) = value
        .parent()
        .filter(|list| list.kind() == "expression_list")
    else {
        return false;
    };
    named_children(list).last().is_some_and(|last| {
        *last != value && pattern!(r"[Ee]rr").is_match(&code.text_prefix(*last))
    })
}

/// Whether a number is a size or a time that was chosen, where another would serve as well.
fn is_tuning<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let tuning = pattern!(
        // An assignment such as `const bufferSize = 4096`.
        r"^((let|mut|var|const|static|final|private|int) )*[\w.]*",
        r"(?i:(buf(fer)?|chunk|block|batch|cache|pool|initial|alloc)_?(size|len|cap)\w*|capacity|timeout\w*|seed) *(:[^=]*)?=[^=]",
        // A call that sets a capacity, such as Go's `make([]int, 0, n+1)`.
        r"|^make\(\[\].*,.*,|^make\((map|chan)|^[\w.]*\.?([Gg]row|resize_table|rehash)\("
    );
    is_inside_match(code, node, tuning)
}

/// Whether a number picks the bit of a named flag, as in `const IS_OPEN = 1 << 3`.
fn is_flag_bit<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let flag = pattern!(r"^(\w+ )*[A-Z][A-Z_0-9]+ *(:[^=]*)?= *1 *<< *\d+[;,]?$");
    is_inside_match(code, node, flag)
}

/// Whether the text of a node, or of one around it in its statement, matches a pattern.
fn is_inside_match<'a>(code: Code<'a>, node: Node<'a>, pattern: &Regex) -> bool {
    let around = code
        .ancestors_in_statement(node)
        .take(MAX_LEVELS_TO_STATEMENT);
    std::iter::once(node)
        .chain(around)
        .any(|outer| pattern.is_match(&code.text_prefix(outer)))
}

/// Whether a statement stores something in a cache or a pool, as `cache[key] = value` does.
fn fills_a_cache(code: Code, statement: Node) -> bool {
    pattern!(r"(?i)^[\w.]*(cache|memo|pool)\w*(\[.*\] *=[^=]|\.(set|insert|put)\()")
        .is_match(&code.text_prefix(statement))
}

/// Whether a comparison is with the largest float or with a tolerance, such as `Number.EPSILON` or
/// `1e-9`. No input of interest equals one of those.
fn has_extreme_operand(code: Code, comparison: Node) -> bool {
    let extreme = pattern!(
        r"(?i)^-?([\w.:]*[.:])?(maxfloat\d+|infinity|inf|max_value|eps(ilon)?|\d[\d.]*e-\d+)$"
    );
    children(comparison)
        .into_iter()
        .any(|operand| extreme.is_match(&code.text_prefix(operand)))
}

/// Whether a comparison's boundary only decides how equal items are ordered, or which of two equal
/// ones is kept as the best so far.
fn decides_a_tie<'a>(code: Code<'a>, comparison: Node<'a>) -> bool {
    let [left, _, right] = children(comparison)[..] else {
        return false;
    };
    let function = code.functions_around(comparison).next();
    if function.is_some_and(|function| is_comparator(code, function)) {
        return true;
    }
    nearby_branch(code, comparison).is_some_and(|branch| {
        assigns(code, branch, left, right) || assigns(code, branch, right, left)
    })
}

/// Whether a function orders items: it is Go's `Less`, or is passed to a call that sorts.
fn is_comparator(code: Code, function: Node) -> bool {
    if code.function_name(function).as_deref() == Some("Less") {
        return true;
    }
    // The list of arguments lies between the function and the call.
    ancestors(function).take(2).any(|outer| {
        is_kind(outer, code.language.calls) && pattern!(r"(?i)sort").is_match(&code.callee(outer))
    })
}

/// Whether a branch holds the statement `target = value`.
fn assigns(code: Code, branch: Node, target: Node, value: Node) -> bool {
    let assignment =
        format!("{}={}", code.text_prefix(target), code.text_prefix(value)).replace(' ', "");
    code.text(branch)
        .replace(' ', "")
        .split(['\n', ';', '{', '}', ':'])
        .any(|statement| statement.trim() == assignment)
}

/// Returns the `if` or conditional expression that is directly around a condition.
fn nearby_branch<'a>(code: Code<'a>, condition: Node<'a>) -> Option<Node<'a>> {
    ancestors(condition)
        .take(MAX_LEVELS_TO_BRANCH)
        .find(|outer| code.condition(*outer).is_some())
}

/// Whether a condition's branch returns early what the code after it would work out anyway: from a
/// cache, or because the input is empty.
fn is_fast_path<'a>(code: Code<'a>, condition: Node<'a>) -> bool {
    let Some(branch) = nearby_branch(code, condition) else {
        return false;
    };
    let condition = code.text_prefix(condition);
    let branch = code.text(branch);
    if pattern!(r"(?i)cache|memo").is_match(&condition) && branch.contains("return") {
        return true;
    }

    // Such as `a.length === 0`, `name == ""` or `a.is_empty()`.
    let tests_for_empty = pattern!(
        r#"^[\w.()]*(len|length|size|count)[\w.()]* *===? *0$|^[\w.]+ *===? *(""|'')$|^[\w.]+\.(is_empty|isEmpty)\(\)$|^![\w.]+\.length$"#
    );
    // A whole branch such as `if (…) return a;` or `if (…) { return []; }`.
    let only_returns =
        pattern!(r#"^[^\n]*?[\s{:)]\s*return( +([\w.]+|""|''|\[\]|\{\}))?;?\s*\}?$"#);
    // Such as `return null`, which refuses the input and does not just save work.
    let returns_failure = pattern!(r"(?i)return +(false|null|none|undefined|-1|\w*err\w*)\b");
    tests_for_empty.is_match(&condition)
        && only_returns.is_match(&branch)
        && !returns_failure.is_match(&branch)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::mutate::{Language, Source};

    /// Returns the operator of each mutant of some code.
    fn operators(path: &str, code: &str) -> Vec<&'static str> {
        let source = Source::parse(
            path,
            code.into(),
            Language::by_extension(path).unwrap(),
            false,
            |_| true,
        );
        Arc::new(source.unwrap())
            .mutants()
            .map(|mutant| mutant.operator().name())
            .collect()
    }

    #[test]
    fn an_incidental_edit_is_left_out_and_a_similar_real_one_is_not() {
        // In each piece of code, `@` stands for the word that makes the edit incidental or real.
        for (path, operator, code, incidental, real) in [
            (
                "a.go",
                "changed-number",
                "package a\nfunc f() (int, error) {\n\treturn 0, @\n}\n",
                "err",
                "nil",
            ),
            (
                "a.py",
                "arithmetic-swap",
                "def @(self):\n    return self.a * 31\n",
                "__hash__",
                "area",
            ),
            (
                "a.js",
                "changed-number",
                "const @ = 4096;\n",
                "bufferSize",
                "price",
            ),
            (
                "a.js",
                "changed-number",
                "const @ = 1 << 3;\n",
                "IS_OPEN",
                "price",
            ),
            (
                "a.js",
                "boundary-shift",
                "f(a > @);\n",
                "Number.EPSILON",
                "limit",
            ),
            (
                "a.js",
                "boundary-shift",
                "list.@((a, b) => a > b);\n",
                "sort",
                "filter",
            ),
            (
                "a.py",
                "boundary-shift",
                "if a < best:\n    @ = a\n    at = 1\n",
                "best",
                "other",
            ),
            (
                "a.js",
                "forced-condition",
                "function f(a) {\n  if (a.length === 0) return @;\n  return g(a);\n}\n",
                "a",
                "null",
            ),
        ] {
            let incidental = code.replace('@', incidental);
            let real = code.replace('@', real);
            assert!(
                !operators(path, &incidental).contains(&operator),
                "{incidental}"
            );
            assert!(operators(path, &real).contains(&operator), "{real}");
        }
    }
}
