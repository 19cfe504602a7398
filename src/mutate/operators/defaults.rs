//! A value of the type that a function returns, going by how that type is written.

use tree_sitter::Node;

use crate::mutate::language::Code;
use crate::mutate::syntax::parts;
use crate::text::pattern;

/// Never empty, because an empty name would turn a path into that of its folder.
pub const TEXT: &str = "mutated";

/// Empty for a function that returns nothing, and `None` where no value is known.
pub fn of(code: Code, function: Node) -> Option<String> {
    let language = code.language.name;
    if !code.language.phrases.nothing.is_empty() {
        return Some(code.language.phrases.nothing.to_owned());
    }
    let written = ["return_type", "result", "returns", "type"]
        .iter()
        .find_map(|field| function.child_by_field_name(field));
    let Some(written) = written else {
        return ["rust", "go"].contains(&language).then(String::new);
    };
    let declarator = function
        .child_by_field_name("declarator")
        .map(|it| it.kind());
    match language {
        "rust" => of_rust(&code.head(written)),
        "go" if written.kind() == "parameter_list" => Some(of_go_list(code, written)),
        "go" => Some(of_go(&code.head(written))),
        "c" | "cpp" if declarator != Some("function_declarator") => None,
        "java" => of_plain(&code.head(written)).or(Some("null".to_owned())),
        "csharp" => of_plain(&code.head(written)).or(Some("default".to_owned())),
        "c" | "cpp" => of_plain(&code.head(written)),
        _ => None,
    }
}

fn of_plain(written: &str) -> Option<String> {
    let is_number = pattern!(
        r"^([iuf](8|16|32|64|128|size)|u?int(8|16|32|64)?(_t)?|float(32|64)?|double|long|short|byte|rune|unsigned|s?size_t|decimal)$"
    );
    Some(match written {
        "void" | "()" => String::new(),
        "bool" | "boolean" => "false".to_owned(),
        "string" | "String" | "std::string" => format!("{TEXT:?}"),
        "f32" | "f64" => "0.0".to_owned(),
        _ => is_number.is_match(written).then(|| "0".to_owned())?,
    })
}

fn of_rust(written: &str) -> Option<String> {
    if let Some(found) =
        pattern!(r"(?s)^(?:\w+::)*Result(?:<(?:'\w+, *)?(\(\)|[^,<>()]+(?:<.*?>)?)(?:,.*)?>)?$")
            .captures(written)
    {
        let inner = of_rust(found.get(1).map_or("()", |inner| inner.as_str().trim()))?;
        return Some(format!(
            "Ok({})",
            if inner.is_empty() { "()" } else { &inner }
        ));
    }
    match written.split('<').next()? {
        "Option" => Some("None".to_owned()),
        "String" => Some(format!("{TEXT:?}.into()")),
        name @ ("Vec" | "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet") => {
            Some(format!("{name}::new()"))
        }
        text if pattern!(r"^&('\w+ )?str$").is_match(text) => Some(format!("{TEXT:?}")),
        _ => of_plain(written),
    }
}

fn of_go(written: &str) -> String {
    let is_nil =
        pattern!(r"^(error$|any$|\*|\[\]|map\[|func\b|chan\b|interface\b)").is_match(written);
    if is_nil {
        "nil".to_owned()
    } else {
        of_plain(written).unwrap_or_else(|| format!("*new({written})"))
    }
}

fn of_go_list(code: Code, list: Node) -> String {
    let values = parts(list).into_iter().flat_map(|result| {
        let value = result
            .child_by_field_name("type")
            .map(|written| of_go(&code.text(written)))
            .unwrap_or_default();
        std::iter::repeat_n(value, parts(result).len().saturating_sub(1).max(1))
    });
    Vec::from_iter(values).join(", ")
}
