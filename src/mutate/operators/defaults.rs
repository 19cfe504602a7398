//! Picks a default value of the type that a function returns, going by how that type is written.

use tree_sitter::Node;

use crate::mutate::language::Code;
use crate::mutate::syntax::named_children;
use crate::text::pattern;

/// The text of a mutated string. It is never empty, because an empty name would turn a path into
/// that of its folder.
pub const MUTATED_TEXT: &str = "mutated";

/// The names that grammars give to the field that holds a function's return type.
const RETURN_TYPE_FIELDS: [&str; 4] = ["return_type", "result", "returns", "type"];

/// Returns the code of a value that a function can return.
///
/// It is empty for a function that returns nothing, and `None` if no value is known.
pub fn default_result(code: Code, function: Node) -> Option<String> {
    let language = code.language;
    if let Some(null) = language.phrases.null {
        return Some(null.to_owned());
    }

    let type_node = RETURN_TYPE_FIELDS
        .iter()
        .find_map(|field| function.child_by_field_name(field));
    let Some(type_node) = type_node else {
        // Only in these does a missing type mean that nothing is returned.
        return match language.name {
            "rust" | "go" => Some(String::new()),
            _ => None,
        };
    };

    let type_name = code.text_prefix(type_node);
    match language.name {
        "rust" => rust_default(&type_name),
        "go" if type_node.kind() == "parameter_list" => Some(go_defaults(code, type_node)),
        "go" => Some(go_default(&type_name)),
        "java" => primitive_default(&type_name).or_else(|| Some("null".to_owned())),
        "csharp" => primitive_default(&type_name).or_else(|| Some("default".to_owned())),
        "c" | "cpp" if returns_by_value(function) => primitive_default(&type_name),
        _ => None,
    }
}

/// Whether a C or C++ function returns its type itself. A `*` or `&` belongs to the declarator.
fn returns_by_value(function: Node) -> bool {
    function
        .child_by_field_name("declarator")
        .is_some_and(|declarator| declarator.kind() == "function_declarator")
}

/// Returns a value of a boolean, string or numeric type, and empty text for `void`.
fn primitive_default(type_name: &str) -> Option<String> {
    // Such as `u8`, `int64_t` or `double`.
    let numeric_type = pattern!(
        r"^([iuf](8|16|32|64|128|size)|u?int(8|16|32|64)?(_t)?|float(32|64)?|double|long|short|byte|rune|unsigned|s?size_t|decimal)$"
    );
    match type_name {
        "void" | "()" => Some(String::new()),
        "bool" | "boolean" => Some("false".to_owned()),
        "string" | "String" | "std::string" => Some(format!("{MUTATED_TEXT:?}")),
        "f32" | "f64" => Some("0.0".to_owned()),
        _ if numeric_type.is_match(type_name) => Some("0".to_owned()),
        _ => None,
    }
}

/// Returns a value of a Rust type, such as `Ok(None)` for `Result<Option<u8>>`.
fn rust_default(type_name: &str) -> Option<String> {
    // Such as `fmt::Result` or `Result<Vec<u8>, E>`. The group is the type inside `Ok`, if given.
    let result_type =
        pattern!(r"(?s)^(?:\w+::)*Result(?:<(?:'\w+, *)?(\(\)|[^,<>()]+(?:<.*?>)?)(?:,.*)?>)?$");
    if let Some(result) = result_type.captures(type_name) {
        let ok_type = result.get(1).map_or("()", |inner| inner.as_str().trim());
        let value = rust_default(ok_type)?;
        if value.is_empty() {
            return Some("Ok(())".to_owned());
        }
        return Some(format!("Ok({value})"));
    }

    // Such as `&str` or `&'static str`.
    let string_slice = pattern!(r"^&('\w+ )?str$");
    let base_name = type_name.split('<').next()?;
    match base_name {
        "Option" => Some("None".to_owned()),
        "String" => Some(format!("{MUTATED_TEXT:?}.into()")),
        "Vec" | "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet" => {
            Some(format!("{base_name}::new()"))
        }
        _ if string_slice.is_match(base_name) => Some(format!("{MUTATED_TEXT:?}")),
        _ => primitive_default(type_name),
    }
}

/// Returns a value of a Go type. `*new(T)` is the zero value of any type.
fn go_default(type_name: &str) -> String {
    // Such as `error`, `*T`, `[]T` or `map[K]V`.
    let takes_nil = pattern!(r"^(error$|any$|\*|\[\]|map\[|func\b|chan\b|interface\b)");
    if takes_nil.is_match(type_name) {
        return "nil".to_owned();
    }
    primitive_default(type_name).unwrap_or_else(|| format!("*new({type_name})"))
}

/// Returns a value for each of a Go function's results, such as `0, nil` for `(int, error)`.
fn go_defaults(code: Code, results: Node) -> String {
    let mut values = Vec::new();
    for result in named_children(results) {
        let value = result
            .child_by_field_name("type")
            .map(|type_node| go_default(&code.text(type_node)))
            .unwrap_or_default();
        // `a, b int` declares two results, and a bare `int` one.
        let names = named_children(result).len().saturating_sub(1);
        values.extend(std::iter::repeat_n(value, names.max(1)));
    }
    values.join(", ")
}
