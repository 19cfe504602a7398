//! Mustache templates without partials or lambdas, escaping as mustache.js does.
//!
//! A name that the data lacks is an error here, because a prompt that silently loses its diff
//! would be drilled as if it were whole.

use serde_json::Value;

use crate::text::spelling;

const MAX_NESTING: usize = 64;
/// Nested loops multiply, so a rendering has this many bytes of room, and [`ROOM_PER_BYTE`] for each of the data's.
const ROOM: usize = 8 << 20;
const ROOM_PER_BYTE: usize = 16;
/// What a tag costs even when it shows nothing.
const TAG_COST: usize = 16;

/// A line, and what is wrong there.
pub type Problem = (usize, String);

#[derive(Debug)]
pub struct Template(Vec<Node>);

#[derive(Debug)]
enum Node {
    Text(String),
    Value {
        name: Name,
        escaped: bool,
    },
    Section {
        name: Name,
        inverted: bool,
        body: Vec<Node>,
    },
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
            let ending = if inside.starts_with('{') {
                format!("}}{closer}")
            } else {
                closer.to_owned()
            };
            let length = inside
                .find(&ending)
                .ok_or_else(|| (line, format!("this `{opener}` has no `{ending}`")))?;
            let tag = inside[..length].trim();
            let (sigil, path) = tag.split_at(usize::from(
                tag.starts_with(['{', '&', '#', '^', '/', '!', '=', '>']),
            ));
            let mut span = start..start + opener.len() + length + ending.len();
            if !["", "{", "&"].contains(&sigil) {
                span = whole_line(text, &span).unwrap_or(span);
            }
            nodes.extend((at < span.start).then(|| Node::Text(text[at..span.start].to_owned())));
            let name = Name {
                path: path.trim().to_owned(),
                line,
            };
            match sigil {
                "!" => {}
                ">" => {
                    return Err((
                        line,
                        "partials are not supported; paste the text in".to_owned(),
                    ));
                }
                "=" => match path
                    .trim_end_matches('=')
                    .split_whitespace()
                    .collect::<Vec<_>>()[..]
                {
                    [left, right] => (opener, closer) = (left, right),
                    _ => {
                        return Err((
                            line,
                            "expected two delimiters, as in {{=<% %>=}}".to_owned(),
                        ));
                    }
                },
                "#" | "^" if outer.len() == MAX_NESTING => {
                    return Err((
                        line,
                        format!("sections nest past the limit of {MAX_NESTING} levels"),
                    ));
                }
                "#" | "^" => outer.push((name, sigil == "^", std::mem::take(&mut nodes))),
                "/" => match outer.pop() {
                    Some((opened, inverted, before)) if opened.path == name.path => {
                        let body = std::mem::replace(&mut nodes, before);
                        nodes.push(Node::Section {
                            name: opened,
                            inverted,
                            body,
                        });
                    }
                    _ => {
                        return Err((
                            line,
                            format!("the section `{}` is not the open one", name.path),
                        ));
                    }
                },
                _ => nodes.push(Node::Value {
                    name,
                    escaped: sigil.is_empty(),
                }),
            }
            line += text[start..span.end].matches('\n').count();
            at = span.end;
        }
        nodes.push(Node::Text(text[at..].to_owned()));
        match outer.pop() {
            Some((name, ..)) => Err((
                name.line,
                format!("the section `{}` is never closed", name.path),
            )),
            None => Ok(Self(nodes)),
        }
    }

    pub fn render(&self, data: &Value) -> Result<String, Problem> {
        let room = ROOM + ROOM_PER_BYTE * data.to_string().len();
        let mut rendering = Rendering {
            scopes: vec![data],
            text: String::new(),
            room,
        };
        rendering.add(&self.0)?;
        Ok(rendering.text)
    }
}

/// The tag's line with its ending, if the tag stands alone on it.
fn whole_line(text: &str, tag: &std::ops::Range<usize>) -> Option<std::ops::Range<usize>> {
    let before = text[..tag.start].trim_end_matches([' ', '\t']);
    let after = text[tag.end..].trim_start_matches([' ', '\t']);
    let next = after
        .strip_prefix("\r\n")
        .or(after.strip_prefix('\n'))
        .or(after.is_empty().then_some(after))?;
    (before.is_empty() || before.ends_with('\n')).then(|| before.len()..text.len() - next.len())
}

struct Rendering<'a> {
    scopes: Vec<&'a Value>,
    text: String,
    room: usize,
}

impl<'a> Rendering<'a> {
    fn add(&mut self, nodes: &[Node]) -> Result<(), Problem> {
        for node in nodes {
            match node {
                Node::Text(literal) => self.text += literal,
                Node::Value { name, escaped } => {
                    self.charge(name)?;
                    let shown = match look_up(name, &self.scopes)? {
                        Value::Null => String::new(),
                        Value::String(string) => string.clone(),
                        other => other.to_string(),
                    };
                    self.text += &if *escaped { escape(&shown) } else { shown };
                }
                Node::Section {
                    name,
                    inverted,
                    body,
                } => self.section(name, *inverted, body)?,
            }
        }
        Ok(())
    }

    fn section(&mut self, name: &Name, inverted: bool, body: &[Node]) -> Result<(), Problem> {
        self.charge(name)?;
        let items: &'a [Value] = match look_up(name, &self.scopes)? {
            Value::Array(items) => items,
            value if value.is_null() || *value == false || *value == "" || *value == 0 => &[],
            value => std::slice::from_ref(value),
        };
        if inverted {
            return if items.is_empty() {
                self.add(body)
            } else {
                Ok(())
            };
        }
        for item in items {
            self.charge(name)?;
            self.scopes.push(item);
            self.add(body)?;
            self.scopes.pop();
        }
        Ok(())
    }

    fn charge(&mut self, tag: &Name) -> Result<(), Problem> {
        self.room = self.room.saturating_sub(TAG_COST);
        if self.text.len() >= self.room {
            return Err((
                tag.line,
                "the template expands past the limit of 8 MiB plus 16 times its data".to_owned(),
            ));
        }
        Ok(())
    }
}

fn look_up<'a>(name: &Name, scopes: &[&'a Value]) -> Result<&'a Value, Problem> {
    let first = name.path.split('.').next().unwrap_or_default();
    let found = match name.path.as_str() {
        "." => scopes.last().copied(),
        path => scopes
            .iter()
            .rev()
            .find(|scope| scope.get(first).is_some())
            .and_then(|scope| {
                path.split('.').try_fold(*scope, |value, key| {
                    value
                        .get(key)
                        .or_else(|| value.get(key.parse::<usize>().ok()?))
                })
            }),
    };
    found.ok_or_else(|| {
        let objects = scopes.iter().filter_map(|scope| scope.as_object());
        let known: Vec<&str> = objects
            .flat_map(|object| object.keys().map(String::as_str))
            .collect();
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
    entities
        .iter()
        .fold(text.to_owned(), |text, (plain, entity)| {
            text.replace(plain, &format!("&{entity};"))
        })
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
            let (line, message) = rendered(template).unwrap_err();
            assert!(
                line == 2 && message.contains(cause),
                "{template}: {line} {message}"
            );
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
