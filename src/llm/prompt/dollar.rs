//! Prompts whose placeholders are written as `${name}`.

use serde_json::Value;

use super::mustache::TemplateError;
use crate::text::{pattern, spelling};

/// Replaces each `${name}` or `${a.b}` with its value from `data`. `$${` stands for a literal `${`.
pub fn render(template: &str, data: &Value) -> Result<String, TemplateError> {
    let mut rendered = String::new();
    let mut position = 0;

    // Matches `${diff}`, and the escaped `$${diff}`.
    for found in pattern!(r"\$(\$?)\{([^{}\n]*)\}").captures_iter(template) {
        let (placeholder, [escape, name]) = found.extract();
        let name = name.trim();
        let span = found.get_match().range();
        rendered += &template[position..span.start];
        position = span.end;

        if !escape.is_empty() {
            rendered += &placeholder[1..];
            continue;
        }
        match look_up(data, name).or_else(|| look_up(data, &name.to_lowercase())) {
            Some(Value::String(text)) => rendered += text,
            Some(value) => rendered += &value.to_string(),
            // An unknown name in capitals, such as `${HOME}`, is taken for a shell variable.
            None if !name.contains(char::is_lowercase) => rendered += placeholder,
            None => {
                let cause = spelling::unknown("variable", name, &top_level_names(data));
                return Err(TemplateError::at_offset(template, span.start, cause));
            }
        }
    }
    Ok(rendered + &template[position..])
}

/// Returns the value at a dotted path such as `stats.total`.
fn look_up<'a>(data: &'a Value, path: &str) -> Option<&'a Value> {
    data.pointer(&format!("/{}", path.replace('.', "/")))
}

fn top_level_names(data: &Value) -> Vec<&str> {
    match data.as_object() {
        Some(object) => object.keys().map(String::as_str).collect(),
        None => Vec::new(),
    }
}
