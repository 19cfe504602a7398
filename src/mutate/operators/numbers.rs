//! The operators on numbers, and telling that an expression is one without a type checker.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::statements::steers_a_loop;
use crate::mutate::edit::{Edit, Operator, Shape};
use crate::mutate::language::Code;
use crate::mutate::syntax::{ancestors, children, is, is_result, is_string, parts, unwrapped};

const ARITHMETIC: [(&str, &str); 4] = [("+", "-"), ("-", "+"), ("*", "/"), ("/", "*")];
const OTHER_SIGNS: [(&str, &str); 8] = [
    ("%", "*"),
    ("//", "*"),
    ("**", "*"),
    ("&", "|"),
    ("|", "&"),
    ("^", "&"),
    ("<<", ">>"),
    (">>", "<<"),
];
const TYPES: &str = "[iuf](?:8|16|32|64|128|size)|u?int(?:8|16|32|64)?(?:_t)?|U?Int(?:8|16|32|64)?|float(?:32|64)?|Float|[Dd]ouble|[Ll]ong|short|unsigned|size_t|decimal|number";

/// `a: int`, `int a`, and Go's `a, b int`.
static DECLARED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(
        r"(\w+): *(?:{TYPES})(?:[ ,);=]|$)|\b(?:{TYPES}) +(\$?\w+) *[,);=]|((?:\w+, *)*\w+) +(?:{TYPES})[,)]"
    ))
    .expect("a valid pattern")
});
static LENGTH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(len|strlen|count|sizeof)\([^()]*\)$|^[\w.]+\.(length|Length|Count|len\(\)|size\(\)|length\(\))$")
        .expect("a valid pattern")
});

fn is_literal(node: Node) -> bool {
    let kind = node.kind();
    node.is_named()
        && ["integer", "int_literal", "number", "float", "real_literal"]
            .iter()
            .any(|word| kind.contains(word))
        && !kind.contains("type")
}

/// A binary expression's operands and the token between them.
fn operands<'a>(code: Code<'a>, node: Node<'a>) -> Option<[Node<'a>; 3]> {
    is(node, code.language.binary)
        .then(|| children(node).try_into().ok())
        .flatten()
}

/// Adds one to a whole number that is returned, stored or computed with. Arguments are left
/// alone: they are mostly sizes and delays, which no test should pin.
pub fn changed_number<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let text = Some(code.head(node))
        .filter(|text| is_literal(node) && (text == "0" || !text.starts_with('0')))?;
    let value: u32 = text.replace('_', "").parse().ok()?;
    let holder =
        ancestors(node).find(|parent| !is(*parent, &["expression_list", "equals_value_clause"]))?;
    let is_stored = is(holder, code.language.assignments) && parts(holder).first() != Some(&node);
    if !(is_stored || is(holder, code.language.binary) || is_result(code, node)) {
        return None;
    }
    // The largest value of a small type goes down instead, so that it still fits.
    let changed = if value > 100 && (u64::from(value) + 1).is_power_of_two() {
        value - 1
    } else {
        value + 1
    };
    Some(Edit {
        shape: Shape::Number,
        ..Edit::of(Operator::ChangedNumber, node, &changed.to_string(), node)
    })
}

fn other_sign(code: Code, sign: &str) -> Option<&'static str> {
    // There a shift mostly writes to a stream or a list.
    let appends = ["cpp", "ruby"].contains(&code.language.name) && ["<<", ">>"].contains(&sign);
    ARITHMETIC
        .iter()
        .chain(&OTHER_SIGNS)
        .find(|pair| pair.0 == sign && !appends)
        .map(|pair| pair.1)
}

/// Whether a sum or a product is seen to be of text or lists, which take no other sign.
fn joins<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let mut pending = vec![node];
    while let Some(part) = pending.pop().map(unwrapped) {
        if is_string(part)
            || is(
                part,
                &[
                    "list",
                    "array",
                    "tuple",
                    "list_comprehension",
                    "concatenated_string",
                ],
            )
        {
            return true;
        }
        pending.extend(
            operands(code, part)
                .into_iter()
                .flat_map(|[left, _, right]| [left, right]),
        );
    }
    false
}

pub fn swapped_arithmetic<'a>(
    code: Code<'a>,
    node: Node<'a>,
    function: Option<Node<'a>>,
) -> Option<Edit<'a>> {
    let [_, token, right] = operands(code, node)?;
    let sign = code.head(token);
    let replacement = other_sign(code, &sign)?;
    let changes_nothing = code.head(right) == if "+-".contains(&*sign) { "0" } else { "1" }
        && "+-*/".contains(&*sign);
    let shape = if is_number(code, node, function, 0) {
        Shape::Number
    } else {
        Shape::Value
    };
    let whole = || {
        ancestors(node)
            .take_while(|outer| {
                operands(code, *outer).is_some_and(|[_, next, _]| next.kind() == "+")
            })
            .last()
    };
    let is_join = shape == Shape::Value && joins(code, whole().unwrap_or(node));
    (!changes_nothing && !is_join).then(|| Edit {
        shape,
        ..Edit::of(Operator::ArithmeticSwap, token, replacement, node)
    })
}

/// `+=` becomes `=` where what is added may be no number.
pub fn compound_assignment<'a>(
    code: Code<'a>,
    node: Node<'a>,
    function: Option<Node<'a>>,
) -> Option<Edit<'a>> {
    let is_whole = || {
        code.is_statement(node)
            || node.parent().is_some_and(|parent| {
                parent.kind() == "expression_statement" && code.is_statement(parent)
            })
    };
    let [left, token, right] = (node.kind().contains("assignment") && is_whole())
        .then(|| children(node).try_into().ok())
        .flatten()?;
    let sign = code.head(token);
    let other = match other_sign(code, sign.strip_suffix('=')?)? {
        "-" if code.language.name != "rust" && !is_number(code, right, function, 0) => "",
        other => other,
    };
    (!steers_a_loop(code, left)).then(|| Edit {
        shape: Shape::Statement,
        ..Edit::of(
            Operator::CompoundAssignment,
            token,
            &format!("{other}="),
            node,
        )
    })
}

fn is_number<'a>(code: Code<'a>, node: Node<'a>, function: Option<Node<'a>>, depth: usize) -> bool {
    let node = unwrapped(node);
    let Some([left, token, right]) = operands(code, node).filter(|_| depth < 8) else {
        let text = code.head(node);
        return is_literal(node)
            || LENGTH.is_match(&text)
            || function.is_some_and(|function| is_declared_number(code, function, &text));
    };
    let sign = &*code.head(token);
    let known = || {
        [left, right]
            .into_iter()
            .filter(|side| is_number(code, *side, function, depth + 1))
            .count()
    };
    let needed = if code.language.mixed_arithmetic.contains(&sign) {
        2
    } else {
        1
    };
    ARITHMETIC.iter().any(|pair| pair.0 == sign)
        && (code.language.numeric_arithmetic.contains(&sign) || known() >= needed)
}

fn is_declared_number(code: Code, function: Node, name: &str) -> bool {
    // The start of a long function is enough: it holds the parameters.
    let start = function.start_byte();
    let text = String::from_utf8_lossy(&code.bytes[start..function.end_byte().min(start + 2000)]);
    let declares = |found: regex::Captures| {
        found
            .iter()
            .skip(1)
            .flatten()
            .any(|names| names.as_str().split(',').any(|one| one.trim() == name))
    };
    DECLARED.captures_iter(&text).any(declares)
}
