//! Mustache templates without partials or lambdas, escaping as mustache.js does.
//!
//! A name that the data lacks is an error here, because a prompt that silently loses its diff
//! would be drilled as if it were whole.

use serde_json::Value;

use crate::rules::spelling;

const MAX_NESTING: usize = 64;

/// A line, and what is wrong there.
pub type Problem = (usize, String);

#[derive(Debug)]
pub struct Template(Vec<Node>);

#[derive(Debug)]
enum Node {
    Text(String),
    Value { name: Name, escaped: bool },
    Section { name: Name, inverted: bool, body: Vec<Node> },
}

#[derive(Debug)]
struct Name {
    path: String,
    line: usize,
}

impl Template {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let (mut opener, mut closer) = ("{{", "}}");
        let (mut nodes, mut outer) = (Vec::new(), Vec::<(Name, bool, Vec<Node>)>::new());
        let (mut at, mut line) = (0, 1);
        while let Some(start) = text[at..].find(opener).map(|offset| at + offset) {
            line += text[at..start].matches('\n').count();
            let inside = &text[start + opener.len()..];
            let ending = if inside.starts_with('{') { format!("}}{closer}") } else { closer.to_owned() };
            let length = inside.find(&ending).ok_or_else(|| (line, format!("this `{opener}` has no `{ending}`")))?;
            let tag = inside[..length].trim();
            let (sigil, path) = tag.split_at(usize::from(tag.starts_with(['{', '&', '#', '^', '/', '!', '=', '>'])));
            let mut span = start..start + opener.len() + length + ending.len();
            if !["", "{", "&"].contains(&sigil) {
                span = whole_line(text, &span).unwrap_or(span);
            }
            nodes.push(Node::Text(text[at..span.start].to_owned()));
            let name = Name { path: path.trim().to_owned(), line };
            match sigil {
                "!" => {}
                ">" => return Err((line, "partials are not supported; paste the text in".to_owned())),
                "=" => match path.trim_end_matches('=').split_whitespace().collect::<Vec<_>>()[..] {
                    [left, right] => (opener, closer) = (left, right),
                    _ => return Err((line, "expected two delimiters, as in {{=<% %>=}}".to_owned())),
                },
                "#" | "^" if outer.len() == MAX_NESTING => {
                    return Err((line, format!("sections nest past the limit of {MAX_NESTING} levels")));
                }
                "#" | "^" => outer.push((name, sigil == "^", std::mem::take(&mut nodes))),
                "/" => match outer.pop() {
                    Some((opened, inverted, before)) if opened.path == name.path => {
                        let body = std::mem::replace(&mut nodes, before);
                        nodes.push(Node::Section { name: opened, inverted, body });
                    }
                    _ => return Err((line, format!("the section `{}` is not the open one", name.path))),
                },
                _ => nodes.push(Node::Value { name, escaped: sigil.is_empty() }),
            }
            line += text[start..span.end].matches('\n').count();
            at = span.end;
        }
        nodes.push(Node::Text(text[at..].to_owned()));
        match outer.pop() {
            Some((name, ..)) => Err((name.line, format!("the section `{}` is never closed", name.path))),
            None => Ok(Self(nodes)),
        }
    }

    pub fn render(&self, data: &Value) -> Result<String, Problem> {
        let mut text = String::new();
        render(&self.0, &mut vec![data], &mut text)?;
        Ok(text)
    }
}

/// The tag's line with its ending, if the tag stands alone on it.
fn whole_line(text: &str, tag: &std::ops::Range<usize>) -> Option<std::ops::Range<usize>> {
    let before = text[..tag.start].trim_end_matches([' ', '\t']);
    let after = text[tag.end..].trim_start_matches([' ', '\t']);
    let next = after.strip_prefix("\r\n").or(after.strip_prefix('\n')).or(after.is_empty().then_some(after))?;
    (before.is_empty() || before.ends_with('\n')).then(|| before.len()..text.len() - next.len())
}

fn render<'a>(nodes: &[Node], scopes: &mut Vec<&'a Value>, text: &mut String) -> Result<(), Problem> {
    for node in nodes {
        match node {
            Node::Text(literal) => *text += literal,
            Node::Value { name, escaped } => {
                let shown = match look_up(name, scopes)? {
                    Value::Null => String::new(),
                    Value::String(string) => string.clone(),
                    other => other.to_string(),
                };
                *text += &if *escaped { escape(&shown) } else { shown };
            }
            Node::Section { name, inverted, body } => {
                let items: Vec<&'a Value> = match look_up(name, scopes)? {
                    Value::Array(items) => items.iter().collect(),
                    value if value.is_null() || *value == false || *value == "" || *value == 0 => Vec::new(),
                    value => vec![value],
                };
                if *inverted && items.is_empty() {
                    render(body, scopes, text)?;
                }
                for item in items.into_iter().filter(|_| !inverted) {
                    scopes.push(item);
                    render(body, scopes, text)?;
                    scopes.pop();
                }
            }
        }
    }
    Ok(())
}

fn look_up<'a>(name: &Name, scopes: &[&'a Value]) -> Result<&'a Value, Problem> {
    let first = name.path.split('.').next().unwrap_or_default();
    let found = match name.path.as_str() {
        "." => scopes.last().copied(),
        path => scopes.iter().rev().find(|scope| scope.get(first).is_some()).and_then(|scope| {
            path.split('.')
                .try_fold(*scope, |value, key| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?)))
        }),
    };
    found.ok_or_else(|| {
        let objects = scopes.iter().filter_map(|scope| scope.as_object());
        let known: Vec<&str> = objects.flat_map(|object| object.keys().map(String::as_str)).collect();
        (name.line, spelling::unknown("variable", &name.path, &known))
    })
}

fn escape(text: &str) -> String {
    let entities = [
        ("&", "amp"),
        ("<", "lt"),
        (">", "gt"),
        ("\"", "quot"),
        ("'", "#39"),
        ("/", "#x2F"),
        ("`", "#x60"),
        ("=", "#x3D"),
    ];
    entities.iter().fold(text.to_owned(), |text, (plain, entity)| text.replace(plain, &format!("&{entity};")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rendered(template: &str) -> Result<String, Problem> {
        let data = json!({"a": "<{{b}}/>", "n": 0, "yes": true, "o": {"k": 2}, "list": [{"x": 1}, {"x": 2}], "words": ["p", "q"]});
        Template::parse(template)?.render(&data)
    }

    #[test]
    fn tags_render_as_the_specification_says() {
        for (template, expected) in [
            ("{{a}} {{{ a }}} {{&a}}", "&lt;{{b}}&#x2F;&gt; <{{b}}/> <{{b}}/>"),
            ("#{{n}} {{yes}} {{o.k}} {{words.1}}", "#0 true 2 q"),
            ("|\n  {{#list}}\r\n{{x}}{{n}}\n{{/list}}\n|", "|\n10\n20\n|"),
            ("{{#words}}{{.}},{{/words}}{{^n}}none{{/n}}{{^yes}}no{{/yes}}", "p,q,none"),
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
            let (line, message) = rendered(template).unwrap_err();
            assert!(line == 2 && message.contains(cause), "{template}: {line} {message}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_template_panics(template in r"(\{\{|\}\}|[{}#^/!=&. éao\n]){0,24}") {
            if let Err((line, _)) = rendered(&template) {
                proptest::prop_assert!(line <= template.split('\n').count());
            }
        }
    }
}
