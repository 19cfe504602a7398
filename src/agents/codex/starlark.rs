//! Reading the plain part of Starlark: calls and assignments of strings and lists.

use std::collections::HashMap;
use std::iter::Peekable;

use serde_json::{Map, Value};

use crate::text::pattern;

const MAX_DEPTH: usize = 8;
/// Variables can be made to double a value on each line.
const MAX_BYTES: usize = 1 << 16;

pub struct Call {
    pub function: String,
    pub line: usize,
    /// By name, or else by position as `0`, `1` and so on.
    pub arguments: Map<String, Value>,
}

struct Reader<'a> {
    tokens: Peekable<std::vec::IntoIter<(usize, &'a str)>>,
    variables: HashMap<&'a str, Value>,
    /// The line of the last token that was taken.
    line: usize,
}

/// The file's calls, or the line from which it is more than we can read.
pub fn calls(text: &str) -> Result<Vec<Call>, usize> {
    let mut reader = Reader {
        tokens: tokens(text).into_iter().peekable(),
        variables: HashMap::new(),
        line: 1,
    };
    let mut calls = Vec::new();
    while reader.tokens.peek().is_some() {
        calls.extend(reader.statement().ok_or(reader.line)?);
    }
    Ok(calls)
}

/// Each with its line. A keyword is one token with its `=`.
fn tokens(text: &str) -> Vec<(usize, &str)> {
    let token = pattern!(r#"\s+|#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+(?:[ \t]*=)?|."#);
    let (mut line, mut found) = (1, Vec::new());
    for text in token.find_iter(text).map(|found| found.as_str()) {
        found.extend((!text.starts_with('#') && !text.trim().is_empty()).then_some((line, text)));
        line += text.matches('\n').count();
    }
    found
}

fn keyword(token: &str) -> Option<&str> {
    token
        .strip_suffix('=')
        .map(str::trim_end)
        .filter(|name| !name.is_empty())
}

fn string(token: &str) -> Option<String> {
    let quote = token
        .chars()
        .next()
        .filter(|first| ['"', '\''].contains(first))?;
    let inner = token[1..].strip_suffix(quote)?;
    Some(
        pattern!(r#"\\(["'\\])"#)
            .replace_all(inner, "$1")
            .into_owned(),
    )
}

impl<'a> Reader<'a> {
    fn take_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<&'a str> {
        let (line, token) = self.tokens.next_if(|(_, token)| is_wanted(token))?;
        self.line = line;
        Some(token)
    }

    fn skip(&mut self, wanted: &str) -> bool {
        self.take_if(|token| token == wanted).is_some()
    }

    /// The inner `None` is an assignment.
    fn statement(&mut self) -> Option<Option<Call>> {
        let first = self.take_if(|_| true)?;
        if let Some(name) = keyword(first) {
            let value = self
                .value(0)
                .filter(|value| value.to_string().len() < MAX_BYTES)?;
            self.variables.insert(name, value);
            return Some(None);
        }
        let (line, mut arguments) = (self.line, Map::new());
        self.skip("(").then_some(())?;
        self.items(")", |reader| {
            let name = reader
                .take_if(|token| keyword(token).is_some())
                .and_then(keyword);
            arguments.insert(
                name.map_or(arguments.len().to_string(), str::to_owned),
                reader.value(0)?,
            );
            Some(())
        })?;
        Some(Some(Call {
            function: first.to_owned(),
            line,
            arguments,
        }))
    }

    fn items(&mut self, closer: &str, mut read: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while !self.skip(closer) {
            read(self)?;
            if !self.skip(",") {
                return self.skip(closer).then_some(());
            }
        }
        Some(())
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        match self.take_if(|_| depth < MAX_DEPTH)? {
            "[" => {
                let mut items = Vec::new();
                self.items("]", |reader| {
                    reader.value(depth + 1).map(|item| items.push(item))
                })?;
                Some(items.into())
            }
            token => string(token)
                .map(Value::from)
                .or_else(|| self.variables.get(token).cloned()),
        }
    }
}
