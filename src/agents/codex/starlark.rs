//! A parser for the small part of Starlark that plain `.rules` files of Codex use.
//!
//! It reads function calls and assignments whose values are strings, lists or variables. Anything
//! else, such as a loop, ends the parse.

use std::collections::HashMap;
use std::iter::Peekable;
use std::vec;

use serde_json::{Map, Value};

use crate::text::pattern;

/// How deeply lists may nest, which bounds the parser's recursion.
const MAX_DEPTH: usize = 8;
/// The limit on a variable's size. Without it, `a = [a, a]` could double a value on each line.
const MAX_VARIABLE_BYTES: usize = 1 << 16;

/// A function call, with its variables replaced by their values.
pub struct Call {
    pub function: String,
    pub line: usize,
    /// Keyword arguments by name, and the others by their position as `0`, `1` and so on.
    pub arguments: Map<String, Value>,
}

/// Returns the file's calls. Fails with the number of the line at which we cannot read on.
pub fn parse_calls(text: &str) -> Result<Vec<Call>, usize> {
    let mut parser = Parser {
        tokens: tokenize(text).into_iter().peekable(),
        variables: HashMap::new(),
        line: 1,
    };

    let mut calls = Vec::new();
    while let Some(first) = parser.next_token() {
        if let Some(name) = assigned_name(first) {
            parser.assignment(name).ok_or(parser.line)?;
        } else {
            calls.push(parser.call(first).ok_or(parser.line)?);
        }
    }
    Ok(calls)
}

struct Token<'a> {
    text: &'a str,
    line: usize,
}

/// Splits the text into tokens, without white space and comments. A name and the `=` after it are
/// one token, so that the parser need look only one token ahead.
fn tokenize(source: &str) -> Vec<Token<'_>> {
    // White space, a comment, `"text"`, `'text'`, `name` or `name =`, or any other character.
    let token = pattern!(r#"\s+|#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+(?:[ \t]*=)?|."#);

    let mut tokens = Vec::new();
    let mut line = 1;
    for found in token.find_iter(source) {
        let text = found.as_str();
        if !text.starts_with('#') && !text.trim().is_empty() {
            tokens.push(Token { text, line });
        }
        line += text.matches('\n').count();
    }
    tokens
}

/// Returns the name in a token such as `decision =`.
fn assigned_name(token: &str) -> Option<&str> {
    let name = token.strip_suffix('=')?.trim_end();
    if name.is_empty() { None } else { Some(name) }
}

/// Returns the value of a token that is a string literal.
fn parse_string(token: &str) -> Option<String> {
    let quote = token
        .chars()
        .next()
        .filter(|first| ['"', '\''].contains(first))?;
    let content = token[1..].strip_suffix(quote)?;
    // Only `\"`, `\'` and `\\` are resolved.
    let escape = pattern!(r#"\\(["'\\])"#);
    Some(escape.replace_all(content, "$1").into_owned())
}

/// A recursive-descent parser. A method that parses returns `None` at syntax that it does not know.
struct Parser<'a> {
    tokens: Peekable<vec::IntoIter<Token<'a>>>,
    variables: HashMap<&'a str, Value>,
    /// The line of the last token that was taken.
    line: usize,
}

impl<'a> Parser<'a> {
    /// Takes the next token if it passes the test.
    fn next_token_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<&'a str> {
        let token = self.tokens.next_if(|token| is_wanted(token.text))?;
        self.line = token.line;
        Some(token.text)
    }

    fn next_token(&mut self) -> Option<&'a str> {
        self.next_token_if(|_| true)
    }

    /// Takes the next token if it is this one.
    fn eat(&mut self, wanted: &str) -> Option<&'a str> {
        self.next_token_if(|token| token == wanted)
    }

    /// Parses the value after `name =`, and stores it.
    fn assignment(&mut self, name: &'a str) -> Option<()> {
        let value = self.value(0)?;
        if value.to_string().len() >= MAX_VARIABLE_BYTES {
            return None;
        }
        self.variables.insert(name, value);
        Some(())
    }

    /// Parses the parenthesised arguments after a function's name.
    fn call(&mut self, function: &str) -> Option<Call> {
        let line = self.line;
        self.eat("(")?;

        let mut arguments = Map::new();
        while self.eat(")").is_none() {
            let keyword = self.next_token_if(|token| assigned_name(token).is_some());
            let key = match keyword.and_then(assigned_name) {
                Some(name) => name.to_owned(),
                None => arguments.len().to_string(),
            };
            arguments.insert(key, self.value(0)?);

            if self.eat(",").is_none() {
                self.eat(")")?;
                break;
            }
        }
        Some(Call {
            function: function.to_owned(),
            line,
            arguments,
        })
    }

    /// Parses a list, a string or a variable. `depth` counts the lists around it.
    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth >= MAX_DEPTH {
            return None;
        }
        let token = self.next_token()?;
        if token == "[" {
            return self.list(depth);
        }
        match parse_string(token) {
            Some(text) => Some(text.into()),
            None => self.variables.get(token).cloned(),
        }
    }

    /// Parses the rest of a list after its `[`.
    fn list(&mut self, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        while self.eat("]").is_none() {
            items.push(self.value(depth + 1)?);

            if self.eat(",").is_none() {
                self.eat("]")?;
                break;
            }
        }
        Some(items.into())
    }
}
