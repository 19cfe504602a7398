//! Edits to what callers are not meant to rely on: tuning, shortcuts, ties, and what comes with an error.

use tree_sitter::Node;

use super::edit::{Edit, Operator};
use super::language::Code;
use super::syntax::{ancestors, children, is, parts};
use crate::text::pattern;

pub fn is_incidental<'a>(code: Code<'a>, edit: &Edit<'a>) -> bool {
    let node = edit.around;
    is_in_a_hash(code, node)
        || match edit.operator {
            Operator::BooleanFlip | Operator::ChangedString => is_beside_an_error(code, node),
            Operator::ChangedNumber => {
                is_beside_an_error(code, node) || is_tuning(code, node) || is_flag(code, node)
            }
            Operator::ArithmeticSwap => is_tuning(code, node) || is_flag(code, node),
            Operator::BoundaryShift => has_an_extreme(code, node) || decides_a_tie(code, node),
            Operator::ForcedCondition => is_shortcut(code, node),
            Operator::RemovedCall | Operator::RemovedStatement => {
                pattern!(r"(?i)^[\w.]*(cache|memo|pool)\w*(\[.*\] *=[^=]|\.(set|insert|put)\()")
                    .is_match(&code.head(node))
            }
            _ => false,
        }
}

/// The node, and those around it up to its statement.
fn outwards<'a>(code: Code<'a>, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let is_inner = move |outer: &Node| {
        !is(*outer, code.language.blocks) && !is(*outer, code.language.functions)
    };
    std::iter::once(node)
        .chain(ancestors(node).take_while(is_inner))
        .take(6)
}

/// Any hash that is the same for equal values will do.
fn is_in_a_hash<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let function = ancestors(node).find(|outer| is(*outer, code.language.functions));
    let name = function
        .and_then(|function| code.function_name(function))
        .unwrap_or_default();
    ["__hash__", "hashCode", "GetHashCode"].contains(&&*name)
        || (name == "hash" && code.language.name == "ruby")
}

/// As the `0` in Go's `return 0, err`.
fn is_beside_an_error<'a>(code: Code<'a>, value: Node<'a>) -> bool {
    let list = value
        .parent()
        .filter(|list| list.kind() == "expression_list" && code.language.name == "go");
    let last = list
        .and_then(|list| parts(list).last().copied())
        .filter(|last| *last != value);
    last.is_some_and(|last| pattern!(r"[Ee]rr").is_match(&code.head(last)))
}

/// A size or a time that was chosen, and that another would serve as well as.
fn is_tuning<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let tunes = pattern!(
        r"^((let|mut|var|const|static|final|private|int) )*[\w.]*",
        r"(?i:(buf(fer)?|chunk|block|batch|cache|pool|initial|alloc)_?(size|len|cap)\w*|capacity|timeout\w*|seed) *(:[^=]*)?=[^=]",
        r"|^make\(\[\].*,.*,|^make\((map|chan)|^[\w.]*\.?([Gg]row|resize_table|rehash)\("
    );
    outwards(code, node).any(|outer| tunes.is_match(&code.head(outer)))
}

/// The bit that a named flag is given.
fn is_flag<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let names_a_bit = pattern!(r"^(\w+ )*[A-Z][A-Z_0-9]+ *(:[^=]*)?= *1 *<< *\d+[;,]?$");
    outwards(code, node).any(|outer| names_a_bit.is_match(&code.head(outer)))
}

/// No input of interest equals the largest float, or a tolerance.
fn has_an_extreme(code: Code, comparison: Node) -> bool {
    let extreme = pattern!(
        r"(?i)^-?([\w.:]*[.:])?(maxfloat\d+|infinity|inf|max_value|eps(ilon)?|\d[\d.]*e-\d+)$"
    );
    children(comparison)
        .into_iter()
        .any(|operand| extreme.is_match(&code.head(operand)))
}

/// An ordering's answer for equal items, or which of two equal ones is kept as the best so far.
fn decides_a_tie<'a>(code: Code<'a>, comparison: Node<'a>) -> bool {
    let [left, _, right] = &children(comparison)[..] else {
        return false;
    };
    let (left, right) = (code.head(*left), code.head(*right));
    let function = ancestors(comparison).find(|outer| is(*outer, code.language.functions));
    let is_less = function
        .and_then(|function| code.function_name(function))
        .is_some_and(|name| name == "Less");
    let is_sorting = function
        .into_iter()
        .flat_map(ancestors)
        .take(2)
        .any(|outer| {
            is(outer, code.language.calls) && pattern!(r"(?i)sort").is_match(&code.callee(outer))
        });
    let branch = ancestors(comparison)
        .take(2)
        .find(|outer| code.condition(*outer).is_some());
    let keeps = branch.is_some_and(|branch| {
        let text = code.text(branch).replace(' ', "");
        [(&left, &right), (&right, &left)]
            .iter()
            .any(|(best, new)| {
                let assignment = format!("{best}={new}").replace(' ', "");
                text.split(['\n', ';', '{', '}', ':'])
                    .any(|piece| piece.trim() == assignment)
            })
    });
    is_less || is_sorting || keeps
}

/// A branch that gives early what the code after it would work out: for nothing to do, or from a cache.
fn is_shortcut<'a>(code: Code<'a>, condition: Node<'a>) -> bool {
    let Some(branch) = ancestors(condition)
        .take(2)
        .find(|outer| code.condition(*outer).is_some())
    else {
        return false;
    };
    let (asked, text) = (code.head(condition), code.text(branch));
    let is_about_nothing = pattern!(
        r#"^[\w.()]*(len|length|size|count)[\w.()]* *===? *0$|^[\w.]+ *===? *(""|'')$|^[\w.]+\.(is_empty|isEmpty)\(\)$|^![\w.]+\.length$"#
    );
    let gives_back = pattern!(r#"^[^\n]*?[\s{:)]\s*return( +([\w.]+|""|''|\[\]|\{\}))?;?\s*\}?$"#);
    let says_no = pattern!(r"(?i)return +(false|null|none|undefined|-1|\w*err\w*)\b");
    let is_cached = pattern!(r"(?i)cache|memo").is_match(&asked) && text.contains("return");
    is_cached
        || (is_about_nothing.is_match(&asked)
            && gives_back.is_match(&text)
            && !says_no.is_match(&text))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::mutate::{Language, Source};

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
    fn each_is_left_out_and_its_near_miss_is_not() {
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
            let has = |word| operators(path, &code.replace('@', word)).contains(&operator);
            assert_eq!([incidental, real].map(has), [false, true], "{code}");
        }
    }
}
