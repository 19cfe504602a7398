//! Builds the outline of a YAML document from saphyr's stream of events, and explains syntax
//! errors.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, Tag};

use super::size::{RunningTotal, Size, TOO_DEEP};
use super::{Node, Problem, Value};
use crate::config::parse_errors::paste_hint;

/// saphyr numbers anchors from 1, and gives this to a node that has none.
const NO_ANCHOR: usize = 0;
/// How many lines are searched for a tag, upwards from where the parser reports it.
const MAX_LINES_TO_TAG: usize = 100;

/// Parses a text that holds exactly one YAML document, and returns its root node.
pub fn parse(text: &str) -> Result<Arc<Node>, Problem> {
    let lines: Vec<&str> = text.lines().collect();
    // The parser would take a NUL for the end of the text.
    if let Some(index) = lines.iter().position(|line| line.contains('\0')) {
        let cause = format!("not valid YAML{}", paste_hint(lines[index]));
        return Err(Problem::new(index + 1, cause));
    }

    let mut builder = TreeBuilder {
        lines: &lines,
        ..TreeBuilder::default()
    };
    let mut parser = Parser::new_from_str(text);
    while let Some(next) = parser.next_event() {
        let (event, span) = next.map_err(|error| explain_syntax_error(&error, &lines))?;
        builder.handle(event, span.start.line())?;
    }

    match builder.root {
        Some(root) if !root.is_null() => Ok(root),
        _ => Err(Problem::new(1, "the file is empty")),
    }
}

/// The part of the tree that has been read so far.
#[derive(Default)]
struct TreeBuilder<'a> {
    /// The lines of the whole text.
    lines: &'a [&'a str],
    /// The lists and maps around the current event, the outermost first.
    open: Vec<OpenCollection>,
    /// The finished nodes that an alias may refer to, by the number of their anchor.
    anchors: HashMap<usize, Arc<Node>>,
    total: RunningTotal,
    /// Set when the document's outermost node is finished.
    root: Option<Arc<Node>>,
}

/// A list or map whose end has not been read yet.
struct OpenCollection {
    kind: CollectionKind,
    line: usize,
    anchor: usize,
    tag: Option<String>,
    /// A list's items, or a map's keys and values in turn.
    children: Vec<Arc<Node>>,
}

enum CollectionKind {
    List,
    Map,
}

impl TreeBuilder<'_> {
    /// Adds the parser's next event, which starts on `line`, to the tree.
    fn handle(&mut self, event: Event<'_>, line: usize) -> Result<(), Problem> {
        match event {
            Event::DocumentStart(_) if self.root.is_some() => {
                let cause = "a second document starts here; only one is allowed";
                return Err(Problem::new(line, cause));
            }
            Event::SequenceStart(anchor, tag) => {
                self.open_collection(CollectionKind::List, anchor, tag.as_deref(), line)?;
            }
            Event::MappingStart(anchor, tag) => {
                self.open_collection(CollectionKind::Map, anchor, tag.as_deref(), line)?;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                if let Some(collection) = self.open.pop() {
                    let anchor = collection.anchor;
                    self.attach(Arc::new(collection.into_node()?), anchor);
                }
            }
            Event::Scalar(text, style, anchor, tag) => {
                self.count(Size::of_scalar(&text), line)?;
                let node = self.scalar_node(text.into_owned(), style, tag.as_deref(), line);
                self.attach(Arc::new(node), anchor);
            }
            Event::Alias(anchor) => {
                // The parser refuses an unknown anchor, so a missing one is still being read.
                let Some(node) = self.anchors.get(&anchor).cloned() else {
                    return Err(Problem::new(line, "an alias refers to itself"));
                };
                self.count(node.size, line)?;
                self.attach(node, NO_ANCHOR);
            }
            _ => {}
        }
        Ok(())
    }

    /// Starts a list or map. The nodes that follow are its children, until its end is read.
    fn open_collection(
        &mut self,
        kind: CollectionKind,
        anchor: usize,
        tag: Option<&Tag>,
        line: usize,
    ) -> Result<(), Problem> {
        // It is counted as empty, because each child is counted when it is read.
        self.count(Size::of_collection([]), line)?;
        self.open.push(OpenCollection {
            kind,
            line,
            anchor,
            tag: custom_tag(tag),
            children: Vec::new(),
        });
        Ok(())
    }

    /// Builds the node for a scalar. One with a custom tag gets the line on which the tag is
    /// written.
    fn scalar_node(
        &self,
        text: String,
        style: ScalarStyle,
        tag: Option<&Tag>,
        line: usize,
    ) -> Node {
        let is_tagged_as_string =
            tag.is_some_and(|tag| !tag.is_yaml_core_schema() || tag.suffix == "str");
        let tag = custom_tag(tag);
        let line = match &tag {
            Some(tag) => line_of_tag(self.lines, tag, line),
            None => line,
        };
        Node {
            line,
            size: Size::of_scalar(&text),
            value: Value::Scalar {
                text,
                plain: style == ScalarStyle::Plain && !is_tagged_as_string,
            },
            tag,
        }
    }

    /// Counts a node at the current level towards the document's limits.
    fn count(&mut self, size: Size, line: usize) -> Result<(), Problem> {
        self.total
            .add(size, self.open.len())
            .map_err(|limit| Problem::new(line, limit))
    }

    /// Adds a finished node to the innermost open collection, or makes it the root. A node with an
    /// anchor is also remembered for later aliases.
    fn attach(&mut self, node: Arc<Node>, anchor: usize) {
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, Arc::clone(&node));
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => self.root = Some(node),
        }
    }
}

impl OpenCollection {
    /// Finishes the list or map. A map that has a key twice is an error.
    fn into_node(self) -> Result<Node, Problem> {
        let size = Size::of_collection(self.children.iter().map(|child| child.size));
        let value = match self.kind {
            CollectionKind::List => Value::List(self.children),
            CollectionKind::Map => {
                let entries: Vec<_> = self.children.into_iter().tuples().collect();
                refuse_duplicate_keys(&entries)?;
                Value::Map(entries)
            }
        };
        Ok(Node {
            line: self.line,
            value,
            tag: self.tag,
            size,
        })
    }
}

fn refuse_duplicate_keys(entries: &[(Arc<Node>, Arc<Node>)]) -> Result<(), Problem> {
    let mut seen = HashSet::new();
    for (key, _) in entries {
        let Some(text) = key.text() else { continue };
        let is_new = seen.insert(text);
        if !is_new {
            return Err(Problem::new(key.line, format!("duplicate key `{text}`")));
        }
    }
    Ok(())
}

/// Returns the tag as it was typed, such as `!secret`, unless it is one of the standard `!!` tags.
fn custom_tag(tag: Option<&Tag>) -> Option<String> {
    let tag = tag.filter(|tag| !tag.is_yaml_core_schema())?;
    Some(format!("!{}", tag.suffix.trim_start_matches('!')))
}

/// Returns the line on which `tag` is written.
///
/// The parser reports a tag with nothing after it at the next token, which may be some lines below.
fn line_of_tag(lines: &[&str], tag: &str, reported_line: usize) -> usize {
    (1..=reported_line)
        .rev()
        .take(MAX_LINES_TO_TAG)
        .find(|number| lines.get(number - 1).is_some_and(|text| text.contains(tag)))
        .unwrap_or(reported_line)
}

/// Turns the parser's error into a message, with a hint if the mistake is a common one.
fn explain_syntax_error(error: &ScanError, lines: &[&str]) -> Problem {
    let line = error.marker().line();
    // saphyr's scanner runs ahead of the events, and so may reach its own depth limit before ours.
    if error.info().contains("recursion limit") {
        return Problem::new(line, TOO_DEEP);
    }
    let this_line = lines.get(line.saturating_sub(1)).unwrap_or(&"");
    let line_above = lines.get(line.saturating_sub(2)).unwrap_or(&"");
    let hint = syntax_hint(this_line, line_above);
    Problem::new(line, format!("not valid YAML: {}{hint}", error.info()))
}

/// Returns advice to append to a syntax error on `line`, or an empty string.
fn syntax_hint(line: &str, line_above: &str) -> &'static str {
    let item = line.trim_start_matches([' ', '-']);
    if item.starts_with(['*', '{', '[', '@', '!']) || line.contains("[*") {
        return "; a glob that starts with *, {, [, @ or ! needs quotes";
    }
    if line.trim_start_matches(' ').starts_with('\t') {
        return "; indent with spaces, not tabs";
    }
    match paste_hint(line) {
        // The parser may stop one line after the one that is wrong.
        "" => paste_hint(line_above),
        hint => hint,
    }
}
