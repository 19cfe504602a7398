//! The three ways in which a prompt may be written: Mustache, Jinja and `${name}`.

use minijinja::value::{Kwargs, Serde};
use minijinja::{AutoEscape, Environment, State, UndefinedBehavior};
use serde_json::Value;

use super::mustache::{Problem, Template};
use crate::text::words::words;
use crate::text::{pattern, spelling};

/// The most steps that a Jinja template may take.
const FUEL: u64 = 5_000_000;

words!(Syntax, "template syntax": Mustache = "mustache", Jinja = "jinja", Dollar = "dollar");

impl Syntax {
    pub fn of(file: &str, text: &str) -> Self {
        let is_jinja = pattern!(r"\{%[-+]?\s*(if|for|set|raw|macro)\b|\{\{-?\s*[\w.]+\s*(\||\[)")
            .is_match(text)
            && !pattern!(r"\{\{[{#^&]").is_match(text);
        match () {
            () if is_jinja || pattern!(r"\.(j2|jinja2?)(\.\w+)?$").is_match(file) => Self::Jinja,
            () if text.contains("${") && !text.contains("{{") => Self::Dollar,
            () => Self::Mustache,
        }
    }

    pub fn check(self, text: &str) -> Result<(), Problem> {
        match self {
            Self::Mustache => Template::parse(text).map(drop),
            Self::Jinja => jinja()
                .template_from_str(text)
                .map(drop)
                .map_err(|error| of_jinja(&error, text)),
            Self::Dollar => Ok(()),
        }
    }

    pub fn render(self, text: &str, data: &Value) -> Result<String, Problem> {
        match self {
            Self::Mustache => Template::parse(text)?.render(data),
            Self::Jinja => jinja()
                .render_str(text, Serde(data))
                .map_err(|error| of_jinja(&error, text)),
            Self::Dollar => with_dollars(text, data),
        }
    }

    /// A placeholder for one of these names that is written for another syntax, where nothing else shows that name.
    pub fn unfilled(self, text: &str, names: &[&str]) -> Option<Problem> {
        let own = if self == Self::Dollar {
            pattern!(r"\$\{[^}]*\}")
        } else {
            pattern!(r"(?s)\{\{.*?\}\}+|\{%.*?%\}")
        };
        let tags = Vec::from_iter(own.find_iter(text));
        let is_shown = |name: &str| {
            let mut words = tags
                .iter()
                .flat_map(|tag| pattern!(r"\w+").find_iter(tag.as_str()));
            words.any(|word| word.as_str().eq_ignore_ascii_case(name))
        };
        pattern!(r"\$?\{\s*(\w+)\s*\}|\$(\w+)|%\((\w+)\)s").captures_iter(text).find_map(|found| {
            let (written, [name]) = found.extract();
            let right = match self {
                Self::Mustache => format!("{{{{{{{name}}}}}}}"),
                Self::Jinja => format!("{{{{ {name} }}}}"),
                Self::Dollar => format!("${{{name}}}"),
            };
            let line = line_at(text, found.get(0)?.start());
            (names.contains(&name) && !is_shown(name)).then(|| {
                (line, format!("`{written}` would be sent unfilled; in this {self} template, write `{right}`"))
            })
        })
    }
}

fn line_at(text: &str, at: usize) -> usize {
    text[..at].matches('\n').count() + 1
}

fn jinja() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    minijinja_contrib::add_to_environment(&mut environment);
    environment.add_filter("truncate", truncate);
    environment.set_fuel(Some(FUEL));
    environment
}

/// Jinja also takes the length without its name.
fn truncate(
    state: &mut State,
    text: &minijinja::Value,
    length: Option<usize>,
    named: Kwargs,
) -> Result<minijinja::Value, minijinja::Error> {
    let named = length.map_or(named, |length| {
        Kwargs::from_iter([("length", minijinja::Value::from(length))])
    });
    minijinja_contrib::filters::truncate(state, text, named)
}

fn of_jinja(error: &minijinja::Error, text: &str) -> Problem {
    let detail = error
        .detail()
        .or_else(|| text.get(error.range()?))
        .map(|detail| format!(": {detail}"));
    (
        error.line().unwrap_or(1),
        format!("{}{}", error.kind(), detail.unwrap_or_default()),
    )
}

/// An unknown name in capitals is taken for a shell's variable, and `$${` stands for `${`.
fn with_dollars(text: &str, data: &Value) -> Result<String, Problem> {
    let (mut filled, mut done) = (String::new(), 0);
    for found in pattern!(r"\$(\$?)\{([^{}\n]*)\}").captures_iter(text) {
        let (whole, [escape, name]) = found.extract();
        let (start, name) = (
            found.get(0).map_or(done, |whole| whole.start()),
            name.trim(),
        );
        let at = |path: &str| data.pointer(&format!("/{}", path.replace('.', "/")));
        filled += &text[std::mem::replace(&mut done, start + whole.len())..start];
        filled += &match at(name).or_else(|| at(&name.to_lowercase())) {
            _ if !escape.is_empty() => whole[1..].to_owned(),
            Some(Value::String(value)) => value.clone(),
            Some(value) => value.to_string(),
            None if !name.contains(char::is_lowercase) => whole.to_owned(),
            None => {
                let known = Vec::from_iter(
                    data.as_object()
                        .into_iter()
                        .flatten()
                        .map(|(name, _)| name.as_str()),
                );
                return Err((
                    line_at(text, start),
                    spelling::unknown("variable", name, &known),
                ));
            }
        };
    }
    Ok(filled + &text[done..])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn filled(file: &str, text: &str) -> Result<String, Problem> {
        let syntax = Syntax::of(file, text);
        let data = json!({"diff": "a<${diff}", "files": [{"name": "f"}], "stats": {"total": 1}});
        syntax
            .unfilled(text, &["diff"])
            .map_or_else(|| syntax.render(text, &data), Err)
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
            assert!(
                filled("p.md", text).is_err_and(|(line, cause)| line == 2 && cause.contains("dif")),
                "{text}"
            );
        }
        assert!(filled("p.md", "Never echo {diff}. {{{diff}}}").is_ok());
    }
}
