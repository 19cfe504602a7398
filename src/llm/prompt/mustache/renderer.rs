//! Fills in a parsed Mustache template from JSON data.

use serde_json::Value;

use super::{Name, Node, Section, TemplateError};
use crate::text::spelling;

/// Nested loops multiply their output, so rendering has a budget in bytes. It starts with this
/// much, and gains [`BUDGET_PER_DATA_BYTE`] for each byte of the data.
const BASE_BUDGET: usize = 8 << 20;
const BUDGET_PER_DATA_BYTE: usize = 16;
/// What a tag takes from the budget, so that loops which print nothing also come to an end.
const TAG_COST: usize = 16;

/// Returns the text of the nodes. It is an error if they use a name that `data` lacks.
pub(super) fn render(nodes: &[Node], data: &Value) -> Result<String, TemplateError> {
    let mut renderer = Renderer {
        scopes: vec![data],
        output: String::new(),
        budget: BASE_BUDGET + BUDGET_PER_DATA_BYTE * data.to_string().len(),
    };
    renderer.render_nodes(nodes)?;
    Ok(renderer.output)
}

struct Renderer<'a> {
    /// The data, and then the current item of each section that is being rendered.
    scopes: Vec<&'a Value>,
    output: String,
    /// How long `output` may grow. Each tag lowers this.
    budget: usize,
}

impl<'a> Renderer<'a> {
    /// Appends the text of the nodes to `output`.
    fn render_nodes(&mut self, nodes: &[Node]) -> Result<(), TemplateError> {
        for node in nodes {
            match node {
                Node::Text(text) => self.output += text,
                Node::Escaped(name) => {
                    let text = self.value_as_text(name)?;
                    self.output += &escape_html(&text);
                }
                Node::Unescaped(name) => {
                    let text = self.value_as_text(name)?;
                    self.output += &text;
                }
                Node::Section(section) => self.render_section(section)?,
            }
        }
        Ok(())
    }

    /// Returns the text that a tag prints, before any escaping, and takes the tag's cost from the
    /// budget.
    fn value_as_text(&mut self, name: &Name) -> Result<String, TemplateError> {
        self.charge_for_tag(name)?;
        Ok(match self.look_up(name)? {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        })
    }

    /// Appends the section's body once for each item of its value. An inverted section's body is
    /// appended once if there is no item.
    fn render_section(&mut self, section: &Section) -> Result<(), TemplateError> {
        self.charge_for_tag(&section.name)?;
        let items: &'a [Value] = match self.look_up(&section.name)? {
            Value::Array(items) => items,
            value if is_falsy(value) => &[],
            value => std::slice::from_ref(value),
        };

        if section.is_inverted {
            if items.is_empty() {
                self.render_nodes(&section.body)?;
            }
            return Ok(());
        }
        for item in items {
            self.charge_for_tag(&section.name)?;
            self.scopes.push(item);
            self.render_nodes(&section.body)?;
            self.scopes.pop();
        }
        Ok(())
    }

    /// Takes the cost of one tag from the budget, and fails if the output has outgrown what is
    /// left.
    fn charge_for_tag(&mut self, name: &Name) -> Result<(), TemplateError> {
        self.budget = self.budget.saturating_sub(TAG_COST);
        if self.output.len() >= self.budget {
            let cause = "the template expands past the limit of 8 MiB plus 16 times its data";
            return Err(TemplateError::new(name.line, cause));
        }
        Ok(())
    }

    /// Returns the value of a name, or an error that suggests a similar name.
    fn look_up(&self, name: &Name) -> Result<&'a Value, TemplateError> {
        if let Some(value) = self.find(&name.path) {
            return Ok(value);
        }
        let known: Vec<&str> = self
            .scopes
            .iter()
            .filter_map(|scope| scope.as_object())
            .flat_map(|object| object.keys().map(String::as_str))
            .collect();
        let cause = spelling::unknown("variable", &name.path, &known);
        Err(TemplateError::new(name.line, cause))
    }

    /// Follows a path such as `files.0.filename` from the innermost scope that has its first key.
    /// The path `.` is the innermost scope itself.
    fn find(&self, path: &str) -> Option<&'a Value> {
        if path == "." {
            return self.scopes.last().copied();
        }
        let first_key = path.split('.').next()?;
        let mut value = *self
            .scopes
            .iter()
            .rfind(|scope| scope.get(first_key).is_some())?;
        for key in path.split('.') {
            value = match value {
                Value::Array(items) => items.get(key.parse::<usize>().ok()?)?,
                _ => value.get(key)?,
            };
        }
        Some(value)
    }
}

/// Whether JavaScript would take the value for false.
fn is_falsy(value: &Value) -> bool {
    value.is_null() || *value == false || *value == "" || *value == 0
}

fn escape_html(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\'' => escaped += "&#39;",
            '/' => escaped += "&#x2F;",
            '`' => escaped += "&#x60;",
            '=' => escaped += "&#x3D;",
            other => escaped.push(other),
        }
    }
    escaped
}
