//! Mustache templates without partials or lambdas, escaping as mustache.js does.
//!
//! Unlike in the specification, a name that the data lacks is an error. Otherwise a prompt that
//! silently lost its diff would be drilled as if it were whole.

mod parser;
mod renderer;

use serde_json::Value;

/// A mistake in a template.
#[derive(Debug)]
pub struct TemplateError {
    /// Counted from 1.
    pub line: usize,
    pub cause: String,
}

impl TemplateError {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        Self {
            line,
            cause: cause.into(),
        }
    }

    /// Returns an error on the line of `template` that holds the byte at `offset`.
    pub fn at_offset(template: &str, offset: usize, cause: String) -> Self {
        Self::new(count_newlines(&template[..offset]) + 1, cause)
    }
}

/// A parsed template.
#[derive(Debug)]
pub struct Template(Vec<Node>);

#[derive(Debug)]
enum Node {
    Text(String),
    /// `{{name}}`, whose value is escaped for HTML.
    Escaped(Name),
    /// `{{{name}}}` or `{{&name}}`.
    Unescaped(Name),
    Section(Section),
}

/// `{{#name}}…{{/name}}`, which shows its body once for each item of the value.
#[derive(Debug)]
struct Section {
    name: Name,
    /// Whether it opens with `{{^name}}`, and so shows its body only if the value is empty or
    /// false.
    is_inverted: bool,
    body: Vec<Node>,
}

/// The name in a tag, such as `stats.total`, and the line on which the tag starts.
#[derive(Debug)]
struct Name {
    path: String,
    line: usize,
}

impl Template {
    pub fn parse(text: &str) -> Result<Self, TemplateError> {
        parser::parse(text).map(Self)
    }

    /// Fills in the template from the JSON object `data`.
    pub fn render(&self, data: &Value) -> Result<String, TemplateError> {
        renderer::render(&self.0, data)
    }
}

fn count_newlines(text: &str) -> usize {
    text.matches('\n').count()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Renders a template with a value of each JSON type.
    fn rendered(template: &str) -> Result<String, TemplateError> {
        let data = json!({
            "a": "<{{b}}/>",
            "n": 0,
            "yes": true,
            "o": {"k": 2},
            "list": [{"x": 1}, {"x": 2}],
            "words": ["p", "q"],
        });
        Template::parse(template)?.render(&data)
    }

    #[test]
    fn tags_render_as_the_specification_says() {
        for (template, expected) in [
            (
                "{{a}} {{{ a }}} {{&a}}",
                "&lt;{{b}}&#x2F;&gt; <{{b}}/> <{{b}}/>",
            ),
            ("#{{n}} {{yes}} {{o.k}} {{words.1}}", "#0 true 2 q"),
            ("|\n  {{#list}}\r\n{{x}}{{n}}\n{{/list}}\n|", "|\n10\n20\n|"),
            (
                "{{#words}}{{.}},{{/words}}{{^n}}none{{/n}}{{^yes}}no{{/yes}}",
                "p,q,none",
            ),
            ("{{! a\nnote }}\n {{#o}}{{k}}{{/o}}\n", " 2\n"),
            ("{{=<% %>=}}\n{{n}}<% n %>", "{{n}}0"),
        ] {
            assert_eq!(rendered(template).unwrap(), expected);
        }
    }

    #[test]
    fn mistakes_have_a_line() {
        for (template, cause) in [
            ("{{!x}}\n{{lists}}", "did you mean `list`"),
            ("\n{{#o}}\n", "never closed"),
            ("{{#o}}\n{{/a}}", "not the open one"),
            ("\n{{{a}}", "has no `}}}`"),
            ("\n{{> part}}", "partials"),
        ] {
            let error = rendered(template).unwrap_err();
            assert_eq!(error.line, 2, "{template}");
            assert!(error.cause.contains(cause), "{template}: {}", error.cause);
        }
    }

    #[test]
    fn what_javascript_calls_falsy_skips_a_section() {
        let template = Template::parse("{{#a}}yes{{/a}}{{^a}}no{{/a}}").unwrap();
        for falsy in [json!(null), json!(false), json!(""), json!(0), json!([])] {
            assert_eq!(template.render(&json!({ "a": falsy })).unwrap(), "no");
        }
    }
}
