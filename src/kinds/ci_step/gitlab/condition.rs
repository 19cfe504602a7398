//! Evaluates the `if` of a GitLab rule, such as `$CI_COMMIT_BRANCH == "main" || $FORCE`, as far as its variables are known.
//!
//! Each result is an `Option<bool>`. `None` means that it depends on an unknown variable, or that the text does not parse.

use std::iter::Peekable;

use regex::Regex;

use crate::text::pattern;

/// How deeply parentheses may nest, so that no input can overflow the stack.
const MAX_NESTING: usize = 32;

/// The value of a variable, or of another operand.
#[derive(PartialEq)]
pub enum Variable {
    Set(String),
    /// It is not defined, and so equals `null`.
    Unset,
    /// The files do not tell. It may be set in the project's settings, or when a pipeline is started.
    Unknown,
}

impl Variable {
    pub fn set(value: &str) -> Self {
        Self::Set(value.to_owned())
    }
}

/// Whether the condition holds. `look_up` gives the value of a variable by its name.
pub fn evaluate(condition: &str, look_up: &dyn Fn(&str) -> Variable) -> Option<bool> {
    let token = pattern!(
        r#""[^"]*"|'[^']*'"#,     // A text in quotes.
        r"|/(?:\\.|[^/\\])*/\w*", // A regex, such as `/^release/i`.
        r"|\$\{?\w+\}?",          // A variable.
        r"|&&|\|\||[=!][=~]",     // An operator.
        r"|\w+|\S",               // `null`, a parenthesis, or something that does not belong.
    );
    let tokens = token.find_iter(condition).map(|token| token.as_str());
    let mut evaluator = Evaluator {
        tokens: tokens.peekable(),
        look_up,
    };

    let result = evaluator.disjunction(0);
    let has_leftover_tokens = evaluator.tokens.peek().is_some();
    if has_leftover_tokens { None } else { result }
}

/// Whether the text matches a regex that is written as `/pattern/flags`. Returns `None` if that is not a valid regex.
pub fn matches_regex(literal: &str, text: &str) -> Option<bool> {
    let (pattern, flags) = literal.strip_prefix('/')?.rsplit_once('/')?;
    let regex = if flags.is_empty() {
        Regex::new(pattern)
    } else {
        Regex::new(&format!("(?{flags}){pattern}"))
    };
    Some(regex.ok()?.is_match(text))
}

/// A recursive-descent parser that evaluates as it reads. As on GitLab, `&&` binds more tightly than `||`.
struct Evaluator<'a, Tokens: Iterator<Item = &'a str>> {
    tokens: Peekable<Tokens>,
    look_up: &'a dyn Fn(&str) -> Variable,
}

impl<'a, Tokens: Iterator<Item = &'a str>> Evaluator<'a, Tokens> {
    /// Reads `a || b || …`. One true operand decides it, whatever is unknown about the others.
    fn disjunction(&mut self, nesting: usize) -> Option<bool> {
        let mut result = self.conjunction(nesting);
        while self.eat("||") {
            result = match (result, self.conjunction(nesting)) {
                (Some(true), _) | (_, Some(true)) => Some(true),
                (Some(false), Some(false)) => Some(false),
                _ => None,
            };
        }
        result
    }

    /// Reads `a && b && …`. One false operand decides it, whatever is unknown about the others.
    fn conjunction(&mut self, nesting: usize) -> Option<bool> {
        let mut result = self.term(nesting);
        while self.eat("&&") {
            result = match (result, self.term(nesting)) {
                (Some(false), _) | (_, Some(false)) => Some(false),
                (Some(true), Some(true)) => Some(true),
                _ => None,
            };
        }
        result
    }

    /// Reads a condition in parentheses, a comparison, or an operand alone.
    fn term(&mut self, nesting: usize) -> Option<bool> {
        if nesting < MAX_NESTING && self.eat("(") {
            let inner = self.disjunction(nesting + 1);
            let is_closed = self.eat(")");
            return if is_closed { inner } else { None };
        }

        let left = self.operand();
        if let Some(operator) = self
            .tokens
            .next_if(|token| ["==", "!=", "=~", "!~"].contains(token))
        {
            return compare(&left, operator, &self.operand());
        }
        // GitLab takes a variable alone to be true if it is set and not empty.
        match left {
            Variable::Set(text) => Some(!text.is_empty()),
            Variable::Unset => Some(false),
            Variable::Unknown => None,
        }
    }

    /// Reads a variable, a text in quotes, a regex or `null`. Anything else is unknown.
    fn operand(&mut self) -> Variable {
        let Some(token) = self.tokens.next() else {
            return Variable::Unknown;
        };
        if token.starts_with('$') {
            (self.look_up)(token.trim_matches(['$', '{', '}']))
        } else if token.starts_with(['"', '\'']) && token.len() > 1 {
            Variable::set(&token[1..token.len() - 1])
        } else if token.starts_with('/') {
            Variable::set(token)
        } else if token == "null" {
            Variable::Unset
        } else {
            Variable::Unknown
        }
    }

    /// Consumes the next token if it is this one, and returns whether it was.
    fn eat(&mut self, token: &str) -> bool {
        self.tokens.next_if(|next| *next == token).is_some()
    }
}

/// Applies `==`, `!=`, `=~` or `!~`.
fn compare(left: &Variable, operator: &str, right: &Variable) -> Option<bool> {
    if *left == Variable::Unknown || *right == Variable::Unknown {
        return None;
    }
    let is_match = match (operator, left, right) {
        ("==" | "!=", ..) => left == right,
        (_, Variable::Set(text), Variable::Set(regex)) => matches_regex(regex, text)?,
        (_, Variable::Unset, Variable::Set(regex)) => matches_regex(regex, "")?,
        _ => return None,
    };
    let is_negated = operator.starts_with('!');
    Some(is_match != is_negated)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn look_up(name: &str) -> Variable {
        match name {
            "A" => Variable::set("main"),
            "UNSET" => Variable::Unset,
            _ => Variable::Unknown,
        }
    }

    #[test]
    fn conditions_are_read_as_gitlab_documents() {
        for (condition, expected) in [
            (r#"$A == "main" && $UNSET == null"#, Some(true)),
            ("$UNSET || $A !~ /^MA/i", Some(false)),
            ("$A || $UNSET && $UNSET", Some(true)),
            ("($A || $UNSET) && $UNSET", Some(false)),
            ("$OTHER == 'x' && $UNSET", Some(false)),
            ("$OTHER == 'x' || $UNSET", None),
            ("$A ==", None),
            ("\"", None),
        ] {
            assert_eq!(evaluate(condition, &look_up), expected, "{condition}");
        }
    }
}
