//! A YAML document's shape and lines, read within fixed limits.
//!
//! serde_yaml gives no line for a value that parses, lets the last of two equal keys win and
//! expands aliases without a bound. This first pass makes up for all three.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use super::text::paste_hint;

const MAX_DEPTH: usize = 64;
const TOO_DEEP: &str = "nesting passes the limit of 64 levels";
const MAX_NODES: usize = 200_000;
const MAX_EXPANDED_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub struct Node {
    pub line: usize,
    pub value: Value,
    /// A tag other than the standard `!!` ones, as it was typed.
    pub tag: Option<String>,
    size: Size,
}

#[derive(Debug)]
pub enum Value {
    /// `plain` scalars have no quotes, so they may be numbers, booleans or null.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Arc<Node>>),
    Map(Vec<(Arc<Node>, Arc<Node>)>),
}

/// What a node amounts to with its aliases expanded.
#[derive(Debug, Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

/// A line, and what is wrong on it.
pub type Problem = (usize, String);

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar { text, plain: true } if ["", "~", "null", "Null", "NULL"].contains(&text.as_str()))
    }

    pub fn items(&self) -> &[Arc<Node>] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// A map's entries: the key, the key's line and the value.
    pub fn entries(&self) -> impl Iterator<Item = (&str, usize, &Node)> {
        let entries = match &self.value {
            Value::Map(entries) => &entries[..],
            _ => &[],
        };
        entries
            .iter()
            .map(|(key, value)| (key.text().unwrap_or_default(), key.line, &**value))
    }

    /// The line of a map's key, and its value.
    pub fn get(&self, key: &str) -> Option<(usize, &Node)> {
        self.entries()
            .find(|entry| entry.0 == key)
            .map(|(_, line, value)| (line, value))
    }

    /// The first node that has a tag, at or below this one.
    pub fn first_tagged(&self) -> Option<&Node> {
        let mut children = self
            .items()
            .iter()
            .map(|item| &**item)
            .chain(self.entries().map(|entry| entry.2));
        self.tag
            .as_ref()
            .map(|_| self)
            .or_else(|| children.find_map(Node::first_tagged))
    }
}

/// A list or map whose end has not been read yet.
struct Open {
    line: usize,
    anchor: usize,
    tag: Option<String>,
    is_map: bool,
    children: Vec<Arc<Node>>,
}

pub fn parse(text: &str) -> Result<Arc<Node>, Problem> {
    let lines: Vec<&str> = text.lines().collect();
    // The parser would take a NUL for the end of the text.
    if let Some(at) = lines.iter().position(|line| line.contains('\0')) {
        return Err((at + 1, format!("not valid YAML{}", paste_hint(lines[at]))));
    }
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, Arc<Node>> = HashMap::new();
    let mut total = Size::default();
    let mut root = None;
    let mut parser = Parser::new_from_str(text);
    while let Some(next) = parser.next_event() {
        let (event, span) = next.map_err(|error| syntax_problem(text, &error))?;
        let line = span.start.line();
        let is_map = matches!(event, Event::MappingStart(..));
        let (anchor, node) = match event {
            Event::DocumentStart(_) if root.is_some() => {
                return Err((
                    line,
                    "a second document starts here; only one is allowed".to_owned(),
                ));
            }
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                open.push(Open {
                    line,
                    anchor,
                    tag: custom(tag.as_deref()),
                    is_map,
                    children: Vec::new(),
                });
                total.grow(
                    Size {
                        nodes: 1,
                        ..Size::default()
                    },
                    open.len(),
                    line,
                )?;
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => match open.pop() {
                Some(closed) => (closed.anchor, Arc::new(closed.close()?)),
                None => continue,
            },
            Event::Scalar(text, style, anchor, tag) => {
                let size = Size {
                    nodes: 1,
                    bytes: text.len(),
                    depth: 0,
                };
                total.grow(size, open.len(), line)?;
                let is_string = tag
                    .as_deref()
                    .is_some_and(|tag| !tag.is_yaml_core_schema() || tag.suffix == "str");
                let line =
                    custom(tag.as_deref()).map_or(line, |tag| line_of_tag(&lines, &tag, line));
                let value = Value::Scalar {
                    text: text.into_owned(),
                    plain: style == ScalarStyle::Plain && !is_string,
                };
                (
                    anchor,
                    Arc::new(Node {
                        line,
                        value,
                        tag: custom(tag.as_deref()),
                        size,
                    }),
                )
            }
            Event::Alias(anchor) => {
                let node = anchors
                    .get(&anchor)
                    .ok_or((line, "an alias refers to itself".to_owned()))?;
                total.grow(node.size, open.len(), line)?;
                (0, Arc::clone(node))
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, Arc::clone(&node));
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => root = Some(node),
        }
    }
    root.filter(|root| !root.is_null())
        .ok_or((1, "the file is empty".to_owned()))
}

fn custom(tag: Option<&Tag>) -> Option<String> {
    let tag = tag.filter(|tag| !tag.is_yaml_core_schema())?;
    Some(format!("!{}", tag.suffix.trim_start_matches('!')))
}

/// A tag with nothing after it is reported at the next token, which may be some lines below.
fn line_of_tag(lines: &[&str], tag: &str, reported: usize) -> usize {
    let holds_tag = |line: &usize| lines.get(line - 1).is_some_and(|text| text.contains(tag));
    (1..=reported)
        .rev()
        .take(100)
        .find(holds_tag)
        .unwrap_or(reported)
}

fn syntax_problem(text: &str, error: &saphyr_parser::ScanError) -> Problem {
    let line = error.marker().line();
    // The scanner runs ahead of the events, and so may reach its own limit first.
    if error.info().contains("recursion limit") {
        return (line, TOO_DEEP.to_owned());
    }
    let source = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let hint = if source
        .trim_start_matches([' ', '-'])
        .starts_with(['*', '{', '[', '@', '!'])
        || source.contains("[*")
    {
        "; a glob that starts with *, {, [, @ or ! needs quotes"
    } else if source.trim_start_matches(' ').starts_with('\t') {
        "; indent with spaces, not tabs"
    } else {
        // The parser may stop a line after the one that is at fault.
        let above = text.lines().nth(line.saturating_sub(2)).unwrap_or_default();
        [source, above]
            .map(paste_hint)
            .into_iter()
            .find(|hint| !hint.is_empty())
            .unwrap_or_default()
    };
    (line, format!("not valid YAML: {}{hint}", error.info()))
}

impl Size {
    fn grow(&mut self, by: Self, level: usize, line: usize) -> Result<(), Problem> {
        self.nodes += by.nodes;
        self.bytes += by.bytes;
        let passed = if level + by.depth > MAX_DEPTH {
            TOO_DEEP
        } else if self.nodes > MAX_NODES {
            "with aliases expanded, the file passes the limit of 200,000 nodes"
        } else if self.bytes > MAX_EXPANDED_BYTES {
            "with aliases expanded, the file passes the limit of 16 MiB"
        } else {
            return Ok(());
        };
        Err((line, passed.to_owned()))
    }
}

impl Open {
    fn close(self) -> Result<Node, Problem> {
        let size = self.children.iter().fold(
            Size {
                nodes: 1,
                bytes: 0,
                depth: 1,
            },
            |size, child| Size {
                nodes: size.nodes + child.size.nodes,
                bytes: size.bytes + child.size.bytes,
                depth: size.depth.max(child.size.depth + 1),
            },
        );
        let value = if self.is_map {
            let mut seen = HashSet::new();
            for key in self.children.iter().step_by(2) {
                if let Some(text) = key.text().filter(|text| !seen.insert(*text)) {
                    return Err((key.line, format!("duplicate key `{text}`")));
                }
            }
            Value::Map(
                self.children
                    .as_chunks()
                    .0
                    .iter()
                    .cloned()
                    .map(|[key, value]| (key, value))
                    .collect(),
            )
        } else {
            Value::List(self.children)
        };
        Ok(Node {
            line: self.line,
            value,
            tag: self.tag,
            size,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(text: &str) -> Problem {
        parse(text).unwrap_err()
    }

    #[test]
    fn keys_and_items_know_their_lines() {
        let root = parse("# note\r\nlist:\r\n  - a\r\n  - !secrets/**\r\n\r\n# end\r\nlast: 1\r\n")
            .unwrap();
        let (line, list) = root.get("list").unwrap();
        assert_eq!((line, list.items()[0].line), (2, 3));
        let tagged = root.first_tagged().unwrap();
        assert_eq!(
            (tagged.line, tagged.tag.as_deref(), tagged.text()),
            (4, Some("!secrets/**"), Some(""))
        );
    }

    #[test]
    fn what_serde_yaml_would_let_through_is_refused() {
        assert_eq!(
            problem("a:\n  b: 1\n  b: 2\n"),
            (3, "duplicate key `b`".to_owned())
        );
        assert_eq!(problem("a: 1\n---\na: 2\n").0, 2);
        assert_eq!(problem("# nothing\n").1, "the file is empty");
        assert!(problem("a:\n  - **/x\n").1.contains("needs quotes"));
    }

    #[test]
    fn limits_are_named() {
        let nested = |levels| format!("{}{}", "[".repeat(levels), "]".repeat(levels));
        assert!(parse(&nested(64)).is_ok());
        assert!(problem(&nested(65)).1.contains("64 levels"));
        let mut bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n".to_owned();
        for n in 1..10 {
            bomb += &format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
        }
        assert!(problem(&bomb).1.contains("200,000 nodes"));
        let wide = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(200));
        assert!(problem(&wide).1.contains("16 MiB"));
    }
}
