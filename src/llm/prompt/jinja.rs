//! Prompts that are written as Jinja templates, rendered with minijinja.

use minijinja::value::{Kwargs, Serde};
use minijinja::{AutoEscape, Environment, State, UndefinedBehavior};
use serde_json::Value;

use super::mustache::TemplateError;

/// The most steps that a template may take, so that a runaway loop ends in an error.
const MAX_STEPS: u64 = 5_000_000;

/// Fails if the template does not parse.
pub fn check(template: &str) -> Result<(), TemplateError> {
    match environment().template_from_str(template) {
        Ok(_) => Ok(()),
        Err(error) => Err(convert_error(&error, template)),
    }
}

/// Fills in the template from the JSON object `data`.
pub fn render(template: &str, data: &Value) -> Result<String, TemplateError> {
    environment()
        .render_str(template, Serde(data))
        .map_err(|error| convert_error(&error, template))
}

/// Returns an environment that accepts templates written for Python's Jinja, and escapes nothing.
fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    // Showing an unknown name is an error, but `{% if name %}` may test one.
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    minijinja_contrib::add_to_environment(&mut environment);
    environment.add_filter("truncate", truncate);
    environment.set_fuel(Some(MAX_STEPS));
    environment
}

/// The `truncate` filter. minijinja's own takes only `truncate(length=99)`, and Python's Jinja also
/// takes `truncate(99)`.
fn truncate(
    state: &mut State,
    text: &minijinja::Value,
    length: Option<usize>,
    keyword_arguments: Kwargs,
) -> Result<minijinja::Value, minijinja::Error> {
    let arguments = match length {
        Some(length) => Kwargs::from_iter([("length", minijinja::Value::from(length))]),
        None => keyword_arguments,
    };
    minijinja_contrib::filters::truncate(state, text, arguments)
}

/// Converts minijinja's error. Where that gives no detail, the offending text is quoted instead.
fn convert_error(error: &minijinja::Error, template: &str) -> TemplateError {
    let cause = match error.detail().or_else(|| template.get(error.range()?)) {
        Some(detail) => format!("{}: {detail}", error.kind()),
        None => error.kind().to_string(),
    };
    TemplateError::new(error.line().unwrap_or(1), cause)
}
