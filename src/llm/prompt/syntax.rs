//! The three template languages of a prompt (Mustache, Jinja and `${name}`), and how to tell which
//! one a file uses.

use serde_json::Value;

use super::mustache::{Template, TemplateError};
use super::{dollar, jinja};
use crate::text::pattern;
use crate::text::words::words;

words!(
    /// The template language of a prompt: `{{{diff}}}`, `{{ diff }}` or `${diff}`.
    Syntax, "template syntax": Mustache = "mustache", Jinja = "jinja", Dollar = "dollar"
);

impl Syntax {
    /// Guesses the syntax from a template's file name and text. Mustache is the default.
    pub fn detect(file_name: &str, template: &str) -> Self {
        // Matches `risk.j2` and `risk.jinja.md`.
        let jinja_extension = pattern!(r"\.(j2|jinja2?)(\.\w+)?$");
        // Matches `{% if`, `{{ diff |` and `{{ diff[`.
        let jinja_only = pattern!(r"\{%[-+]?\s*(if|for|set|raw|macro)\b|\{\{-?\s*[\w.]+\s*(\||\[)");
        // Matches `{{{` and `{{#`.
        let mustache_only = pattern!(r"\{\{[{#^&]");

        let looks_like_jinja = jinja_only.is_match(template) && !mustache_only.is_match(template);
        if looks_like_jinja || jinja_extension.is_match(file_name) {
            Self::Jinja
        } else if template.contains("${") && !template.contains("{{") {
            Self::Dollar
        } else {
            Self::Mustache
        }
    }

    /// Fails if the template does not parse.
    pub fn check(self, template: &str) -> Result<(), TemplateError> {
        match self {
            Self::Mustache => {
                Template::parse(template)?;
                Ok(())
            }
            Self::Jinja => jinja::check(template),
            Self::Dollar => Ok(()),
        }
    }

    /// Fills in the template from the JSON object `data`.
    pub fn render(self, template: &str, data: &Value) -> Result<String, TemplateError> {
        match self {
            Self::Mustache => Template::parse(template)?.render(data),
            Self::Jinja => jinja::render(template, data),
            Self::Dollar => dollar::render(template, data),
        }
    }

    /// Fails if one of `names` has a placeholder in another syntax, and no tag in this one.
    ///
    /// Such a placeholder would reach the model as it is, in place of the value.
    pub fn check_placeholders(self, template: &str, names: &[&str]) -> Result<(), TemplateError> {
        // Matches `${diff}`, `{diff}`, `$diff` and `%(diff)s`.
        let any_placeholder = pattern!(r"\$?\{\s*(\w+)\s*\}|\$(\w+)|%\((\w+)\)s");
        let used_names = self.words_in_tags(template);

        for found in any_placeholder.captures_iter(template) {
            let (written, [name]) = found.extract();
            let is_used = used_names
                .iter()
                .any(|used| used.eq_ignore_ascii_case(name));
            if names.contains(&name) && !is_used {
                let correct = self.placeholder(name);
                let cause = format!(
                    "`{written}` would be sent unfilled; in this {self} template, write `{correct}`"
                );
                let offset = found.get_match().start();
                return Err(TemplateError::at_offset(template, offset, cause));
            }
        }
        Ok(())
    }

    /// Returns every word that stands inside a tag of this syntax.
    fn words_in_tags(self, template: &str) -> Vec<&str> {
        let tag = match self {
            // Matches `${diff}`.
            Self::Dollar => pattern!(r"\$\{[^}]*\}"),
            // Matches `{{ diff }}`, `{{{diff}}}` and `{% if diff %}`.
            Self::Mustache | Self::Jinja => pattern!(r"(?s)\{\{.*?\}\}+|\{%.*?%\}"),
        };
        tag.find_iter(template)
            .flat_map(|tag| pattern!(r"\w+").find_iter(tag.as_str()))
            .map(|word| word.as_str())
            .collect()
    }

    /// Returns the tag that shows the value of `name`, unescaped, in this syntax.
    fn placeholder(self, name: &str) -> String {
        let (open, close) = match self {
            Self::Mustache => ("{{{", "}}}"),
            Self::Jinja => ("{{ ", " }}"),
            Self::Dollar => ("${", "}"),
        };
        format!("{open}{name}{close}")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Checks and renders a template in the syntax that is detected for it.
    fn filled(file: &str, text: &str) -> Result<String, TemplateError> {
        let syntax = Syntax::detect(file, text);
        let data = json!({"diff": "a<${diff}", "files": [{"name": "f"}], "stats": {"total": 1}});
        syntax.check_placeholders(text, &["diff"])?;
        syntax.render(text, &data)
    }

    #[test]
    fn each_syntax_gives_the_same_prompt() {
        for (file, text) in [
            ("p.md", "{{{diff}}} {{stats.total}} ${HOME}"),
            ("p.j2", "{{ diff }} {{ stats.total }} ${HOME}"),
            (
                "p.md",
                "{{ diff }} {% for file in files %}{{ loop.index }}{% endfor %} ${HOME}",
            ),
            ("p.md", "{{ diff }} {{ files | length }} ${HOME}"),
            (
                "p.j2",
                "{{ diff.strip() | truncate(length=99) }} {{ diff.split('\\n') | length }} ${HOME}",
            ),
            ("p.j2", "{{ diff | truncate(99) }} 1 ${HOME}"),
            ("p.md", "${diff} ${ stats.total } ${HOME}"),
            ("p.md", "${DIFF} 1 $${HOME}"),
        ] {
            assert_eq!(filled(file, text).unwrap(), "a<${diff} 1 ${HOME}", "{text}");
        }
    }

    #[test]
    fn a_placeholder_that_would_be_left_is_an_error_with_its_line() {
        for text in [
            "\n${dif}",
            "\n{diff}",
            "\n$diff",
            "\n%(diff)s",
            "{{stats.total}}\n${diff}",
            "{% if 1 %}\n{{ dif }}{% endif %}",
        ] {
            let error = filled("p.md", text).unwrap_err();
            assert_eq!(error.line, 2, "{text}");
            assert!(error.cause.contains("dif"), "{text}");
        }
        assert!(filled("p.md", "Never echo {diff}. {{{diff}}}").is_ok());
    }
}
