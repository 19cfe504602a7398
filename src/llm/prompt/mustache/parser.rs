//! Parses the text of a Mustache template into a tree of nodes.

use std::ops::Range;

use super::{Name, Node, Section, TemplateError, count_newlines};

/// How deep sections may nest. Rendering recurses once for each level.
const MAX_NESTING: usize = 64;

/// Returns the top-level nodes of the template, or its first mistake.
pub(super) fn parse(text: &str) -> Result<Vec<Node>, TemplateError> {
    let parser = Parser {
        text,
        position: 0,
        line: 1,
        opener: "{{",
        closer: "}}",
        top_level: Vec::new(),
        open_sections: Vec::new(),
    };
    parser.parse()
}

struct Parser<'a> {
    text: &'a str,
    /// The offset of the first byte that has not been parsed.
    position: usize,
    line: usize,
    /// The current delimiters, which a tag such as `{{=<% %>=}}` changes.
    opener: &'a str,
    closer: &'a str,
    top_level: Vec<Node>,
    /// The sections that have not been closed yet, with the innermost last.
    open_sections: Vec<Section>,
}

/// One tag, as it is written.
struct Tag<'a> {
    /// The sign that says what sort of tag it is, such as `#`. A plain `{{name}}` has none.
    sigil: Option<char>,
    /// What follows the sigil.
    content: &'a str,
    /// The bytes that the tag takes out of the text.
    span: Range<usize>,
}

impl<'a> Parser<'a> {
    fn parse(mut self) -> Result<Vec<Node>, TemplateError> {
        let text = self.text;
        while let Some(offset) = text[self.position..].find(self.opener) {
            let start = self.position + offset;
            self.line += count_newlines(&text[self.position..start]);
            let tag = self.read_tag(start)?;

            if self.position < tag.span.start {
                self.push(Node::Text(text[self.position..tag.span.start].to_owned()));
            }
            self.apply(&tag)?;

            self.line += count_newlines(&text[start..tag.span.end]);
            self.position = tag.span.end;
        }
        self.push(Node::Text(text[self.position..].to_owned()));

        if let Some(Section { name, .. }) = self.open_sections.last() {
            let cause = format!("the section `{}` is never closed", name.path);
            return Err(TemplateError::new(name.line, cause));
        }
        Ok(self.top_level)
    }

    /// Reads the tag whose opening delimiter is at the offset `start`.
    fn read_tag(&self, start: usize) -> Result<Tag<'a>, TemplateError> {
        let after_opener = &self.text[start + self.opener.len()..];
        // The third brace of `{{{name}}}` needs a closing brace of its own.
        let closer = if after_opener.starts_with('{') {
            format!("}}{}", self.closer)
        } else {
            self.closer.to_owned()
        };
        let Some(length) = after_opener.find(&closer) else {
            return Err(self.error(format!("this `{}` has no `{closer}`", self.opener)));
        };

        let inside = after_opener[..length].trim();
        let (sigil, content) = match inside.strip_prefix(['{', '&', '#', '^', '/', '!', '=', '>']) {
            Some(content) => (inside.chars().next(), content),
            None => (None, inside),
        };

        // A tag that prints nothing, and stands alone on its line, takes the whole line with it.
        let mut span = start..start + self.opener.len() + length + closer.len();
        let prints_value = matches!(sigil, None | Some('{' | '&'));
        if !prints_value && let Some(line) = standalone_line(self.text, &span) {
            span = line;
        }
        Ok(Tag {
            sigil,
            content,
            span,
        })
    }

    /// Adds the tag to the tree, or does what it says.
    fn apply(&mut self, tag: &Tag<'a>) -> Result<(), TemplateError> {
        let name = Name {
            path: tag.content.trim().to_owned(),
            line: self.line,
        };
        match tag.sigil {
            None => self.push(Node::Escaped(name)),
            Some('{' | '&') => self.push(Node::Unescaped(name)),
            Some('#' | '^') => self.open_section(Section {
                name,
                is_inverted: tag.sigil == Some('^'),
                body: Vec::new(),
            })?,
            Some('/') => self.close_section(&name)?,
            Some('=') => self.set_delimiters(tag.content)?,
            Some('>') => return Err(self.error("partials are not supported; paste the text in")),
            // Only `!` is left, which starts a comment.
            Some(_) => {}
        }
        Ok(())
    }

    fn open_section(&mut self, section: Section) -> Result<(), TemplateError> {
        if self.open_sections.len() == MAX_NESTING {
            let cause = format!("sections nest past the limit of {MAX_NESTING} levels");
            return Err(self.error(cause));
        }
        self.open_sections.push(section);
        Ok(())
    }

    /// Closes the innermost open section and adds it to the tree. It fails if that section is not
    /// called `name`.
    fn close_section(&mut self, name: &Name) -> Result<(), TemplateError> {
        match self.open_sections.pop() {
            Some(section) if section.name.path == name.path => {
                self.push(Node::Section(section));
                Ok(())
            }
            _ => Err(self.error(format!(
                "this tag closes the section `{}`, which is not the open one",
                name.path
            ))),
        }
    }

    /// Takes new delimiters from the content of a tag, such as `<% %>=`.
    fn set_delimiters(&mut self, content: &'a str) -> Result<(), TemplateError> {
        let delimiters: Vec<&str> = content.trim_end_matches('=').split_whitespace().collect();
        let [opener, closer] = delimiters[..] else {
            return Err(self.error("expected two delimiters, as in {{=<% %>=}}"));
        };
        self.opener = opener;
        self.closer = closer;
        Ok(())
    }

    /// Adds a node to the innermost open section, or else to the top level.
    fn push(&mut self, node: Node) {
        match self.open_sections.last_mut() {
            Some(section) => section.body.push(node),
            None => self.top_level.push(node),
        }
    }

    /// Returns an error on the current line.
    fn error(&self, cause: impl Into<String>) -> TemplateError {
        TemplateError::new(self.line, cause)
    }
}

/// Returns the span of the tag's line, with its line ending, if the line holds nothing else.
fn standalone_line(text: &str, tag: &Range<usize>) -> Option<Range<usize>> {
    let before = text[..tag.start].trim_end_matches([' ', '\t']);
    if !before.is_empty() && !before.ends_with('\n') {
        return None;
    }

    let after = text[tag.end..].trim_start_matches([' ', '\t']);
    let following_lines = if after.is_empty() {
        after
    } else {
        after.strip_prefix("\r\n").or(after.strip_prefix('\n'))?
    };
    Some(before.len()..text.len() - following_lines.len())
}
