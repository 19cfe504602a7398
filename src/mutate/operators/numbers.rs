//! The mutation operators for numbers and arithmetic.
//!
//! There is no type checker, so whether an expression is a number is guessed from its text.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::statements::is_loop_variable;
use crate::mutate::edit::{Edit, Operator, Shape};
use crate::mutate::language::Code;
use crate::mutate::syntax::{
    ancestors, children, is_kind, is_string, kind_contains, named_children, without_parentheses,
};
use crate::text::pattern;

/// Up to this value, a number that is one below a power of two is not taken for a type's limit.
const MAX_ORDINARY_NUMBER: u32 = 100;
/// How many levels of arithmetic are searched for an operand that is known to be a number.
const MAX_OPERAND_DEPTH: usize = 8;
/// How much of a function is searched for declarations. Its start holds the parameters.
const MAX_DECLARATION_BYTES: usize = 2000;

/// Kinds of literal, besides strings, that `+` and `*` join or repeat.
const SEQUENCE_KINDS: [&str; 5] = [
    "list",
    "array",
    "tuple",
    "list_comprehension",
    "concatenated_string",
];

/// A pattern for the names of numeric types, in all languages.
const NUMERIC_TYPES: &str = "[iuf](?:8|16|32|64|128|size)|u?int(?:8|16|32|64)?(?:_t)?|U?Int(?:8|16|32|64)?|float(?:32|64)?|Float|[Dd]ouble|[Ll]ong|short|unsigned|size_t|decimal|number";

/// Matches `a: int`, `int a` and Go's `a, b int`. One of its three groups holds the names.
static NUMERIC_DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(
        r"(\w+): *(?:{NUMERIC_TYPES})(?:[ ,);=]|$)|\b(?:{NUMERIC_TYPES}) +(\$?\w+) *[,);=]|((?:\w+, *)*\w+) +(?:{NUMERIC_TYPES})[,)]"
    ))
    .expect("a valid pattern")
});

/// The three children of a node such as `a + b` or `a += b`.
struct Operation<'a> {
    left: Node<'a>,
    sign: Node<'a>,
    right: Node<'a>,
}

impl<'a> Operation<'a> {
    /// Splits a node that has exactly three children.
    fn split(node: Node<'a>) -> Option<Self> {
        let [left, sign, right] = children(node)[..] else {
            return None;
        };
        Some(Self { left, sign, right })
    }

    /// Splits a binary expression, and returns `None` for any other node.
    fn split_binary(code: Code, node: Node<'a>) -> Option<Self> {
        if !is_kind(node, code.language.binary) {
            return None;
        }
        Self::split(node)
    }
}

/// Adds one to a whole number that is returned, stored or computed with.
///
/// Arguments are left alone: they are mostly sizes and delays, which no test should pin.
pub fn changed_number<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let value = decimal_value(code, node)?;
    let holder = ancestors(node)
        .find(|outer| !is_kind(*outer, &["expression_list", "equals_value_clause"]))?;
    let is_stored =
        is_kind(holder, code.language.assignments) && named_children(holder).first() != Some(&node);
    let is_operand = is_kind(holder, code.language.binary);
    if !is_stored && !is_operand && !code.is_result(node) {
        return None;
    }

    // The largest value of a small type, such as 255, goes down instead, so that it still fits.
    let is_type_limit = value > MAX_ORDINARY_NUMBER && (u64::from(value) + 1).is_power_of_two();
    let changed = if is_type_limit { value - 1 } else { value + 1 };
    Some(Edit::replace(
        Operator::ChangedNumber,
        node,
        &changed.to_string(),
        Shape::Number,
    ))
}

/// Returns the value of a literal that is a whole decimal number without a suffix.
fn decimal_value(code: Code, node: Node) -> Option<u32> {
    if !is_number_literal(node) {
        return None;
    }
    let text = code.text_prefix(node);
    // A leading zero marks another base.
    if text != "0" && text.starts_with('0') {
        return None;
    }
    text.replace('_', "").parse().ok()
}

/// Replaces the sign of an arithmetic or bitwise operation: `a + b` becomes `a - b`.
pub fn swapped_arithmetic<'a>(
    code: Code<'a>,
    node: Node<'a>,
    function: Option<Node<'a>>,
) -> Option<Edit<'a>> {
    let operation = Operation::split_binary(code, node)?;
    let sign = code.text_prefix(operation.sign);
    let replacement = replacement_sign(code, &sign)?;

    let changes_nothing = matches!(
        (&*sign, &*code.text_prefix(operation.right)),
        ("+" | "-", "0") | ("*" | "/", "1")
    );
    if changes_nothing {
        return None;
    }

    let shape = if is_number(code, node, function, 0) {
        Shape::Number
    } else if has_sequence_operand(code, whole_sum(code, node)) {
        return None;
    } else {
        Shape::Value
    };
    let range = operation.sign.byte_range();
    Some(Edit::new(
        Operator::ArithmeticSwap,
        range,
        replacement,
        node,
        shape,
    ))
}

/// Replaces the sign of a statement such as `a += b`, which becomes `a -= b`.
pub fn compound_assignment<'a>(
    code: Code<'a>,
    node: Node<'a>,
    function: Option<Node<'a>>,
) -> Option<Edit<'a>> {
    if !node.kind().contains("assignment") || !is_whole_statement(code, node) {
        return None;
    }
    let Operation { left, sign, right } = Operation::split(node)?;
    let new_sign = replacement_sign(code, code.text_prefix(sign).strip_suffix('=')?)?;
    if is_loop_variable(code, left) {
        return None;
    }

    // `+=` may append to text or to a list, which has no `-=`, so then it becomes `=`.
    let may_append =
        new_sign == "-" && code.language.name != "rust" && !is_number(code, right, function, 0);
    let replacement = if may_append {
        "=".to_owned()
    } else {
        format!("{new_sign}=")
    };
    Some(Edit::new(
        Operator::CompoundAssignment,
        sign.byte_range(),
        &replacement,
        node,
        Shape::Statement,
    ))
}

/// Whether a node is a statement, or an expression that makes up all of one.
fn is_whole_statement(code: Code, node: Node) -> bool {
    code.is_statement(node)
        || node.parent().is_some_and(|parent| {
            parent.kind() == "expression_statement" && code.is_statement(parent)
        })
}

/// Returns what an arithmetic or bitwise sign becomes in a mutant.
fn replacement_sign(code: Code, sign: &str) -> Option<&'static str> {
    match sign {
        "+" => Some("-"),
        "-" => Some("+"),
        "*" => Some("/"),
        "/" | "%" | "//" | "**" => Some("*"),
        "&" => Some("|"),
        "|" | "^" => Some("&"),
        // In these languages, a shift mostly writes to a stream or a list.
        "<<" | ">>" if matches!(code.language.name, "cpp" | "ruby") => None,
        "<<" => Some(">>"),
        ">>" => Some("<<"),
        _ => None,
    }
}

/// Returns the whole chain of `+` that holds `node`, or the node itself if it is in none.
fn whole_sum<'a>(code: Code, node: Node<'a>) -> Node<'a> {
    ancestors(node)
        .take_while(|outer| {
            Operation::split_binary(code, *outer).is_some_and(|sum| sum.sign.kind() == "+")
        })
        .last()
        .unwrap_or(node)
}

/// Whether an expression has a string or a list as an operand, at any depth. Then its sign joins
/// or repeats, and no other sign would fit.
fn has_sequence_operand(code: Code, expression: Node) -> bool {
    let mut pending = vec![expression];
    while let Some(node) = pending.pop() {
        let node = without_parentheses(node);
        if is_string(node) || is_kind(node, &SEQUENCE_KINDS) {
            return true;
        }
        if let Some(operation) = Operation::split_binary(code, node) {
            pending.extend([operation.left, operation.right]);
        }
    }
    false
}

/// Whether an expression is known to be a number. `depth` counts the operations above it, from 0.
fn is_number(code: Code, node: Node, function: Option<Node>, depth: usize) -> bool {
    let node = without_parentheses(node);
    let operation = match Operation::split_binary(code, node) {
        Some(operation) if depth < MAX_OPERAND_DEPTH => operation,
        _ => return is_simple_number(code, node, function),
    };

    let sign = &*code.text_prefix(operation.sign);
    if !matches!(sign, "+" | "-" | "*" | "/") {
        return false;
    }
    if code.language.numeric_arithmetic.contains(&sign) {
        return true;
    }
    let mut operands = [operation.left, operation.right].into_iter();
    if code.language.mixed_arithmetic.contains(&sign) {
        operands.all(|operand| is_number(code, operand, function, depth + 1))
    } else {
        operands.any(|operand| is_number(code, operand, function, depth + 1))
    }
}

/// Whether a node is a numeric literal, a length, or a variable that `function` declares as a
/// number.
fn is_simple_number(code: Code, node: Node, function: Option<Node>) -> bool {
    // Such as `len(a)` or `a.length`.
    let length = pattern!(
        r"^(len|strlen|count|sizeof)\([^()]*\)$|^[\w.]+\.(length|Length|Count|len\(\)|size\(\)|length\(\))$"
    );
    let text = code.text_prefix(node);
    is_number_literal(node)
        || length.is_match(&text)
        || function.is_some_and(|function| declares_number(code, function, &text))
}

fn is_number_literal(node: Node) -> bool {
    node.is_named()
        && kind_contains(
            node,
            &["integer", "int_literal", "number", "float", "real_literal"],
        )
        && !node.kind().contains("type")
}

/// Whether the start of a function declares `name` with a numeric type.
fn declares_number(code: Code, function: Node, name: &str) -> bool {
    let start = function.start_byte();
    let end = function.end_byte().min(start + MAX_DECLARATION_BYTES);
    let text = String::from_utf8_lossy(&code.bytes[start..end]);
    NUMERIC_DECLARATION.captures_iter(&text).any(|declaration| {
        declaration
            .iter()
            .skip(1)
            .flatten()
            .flat_map(|names| names.as_str().split(','))
            .any(|declared| declared.trim() == name)
    })
}
