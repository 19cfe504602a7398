//! The `if` of a GitLab rule, evaluated as far as the variables are known.

use std::iter::Peekable;

use regex::Regex;

use crate::text::pattern;

/// A variable's value, `Some(None)` if it is not set, and `None` if that is not known.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<Option<String>>;

const DEEPEST: usize = 32;

struct Parser<'a, Tokens: Iterator<Item = &'a str>> {
    tokens: Peekable<Tokens>,
    variables: Variables<'a>,
}

pub fn truth(condition: &str, variables: Variables) -> Option<bool> {
    let token =
        pattern!(r#""[^"]*"|'[^']*'|/(?:\\.|[^/\\])*/\w*|\$\{?\w+\}?|&&|\|\||[=!][=~]|\w+|\S"#);
    let mut parser = Parser {
        tokens: token.find_iter(condition).map(|it| it.as_str()).peekable(),
        variables,
    };
    let truth = parser.chain("||", 0);
    truth.filter(|_| parser.tokens.peek().is_none())
}

/// Whether a text matches `/pattern/flags`.
pub fn is_match(pattern: &str, text: &str) -> Option<bool> {
    let (body, flags) = pattern.strip_prefix('/')?.rsplit_once('/')?;
    let flags = if flags.is_empty() {
        String::new()
    } else {
        format!("(?{flags})")
    };
    Some(Regex::new(&format!("{flags}{body}")).ok()?.is_match(text))
}

impl<'a, Tokens: Iterator<Item = &'a str>> Parser<'a, Tokens> {
    /// Operands joined by `||`, or by `&&`, which binds more tightly.
    fn chain(&mut self, operator: &str, depth: usize) -> Option<bool> {
        let (decisive, mut truths) = (operator == "||", Vec::new());
        while truths.is_empty() || self.tokens.next_if_eq(&operator).is_some() {
            truths.push(if decisive {
                self.chain("&&", depth)
            } else {
                self.comparison(depth)
            });
        }
        if truths.contains(&Some(decisive)) {
            Some(decisive)
        } else {
            (!truths.contains(&None)).then_some(!decisive)
        }
    }

    fn comparison(&mut self, depth: usize) -> Option<bool> {
        if depth < DEEPEST && self.tokens.next_if_eq(&"(").is_some() {
            let inner = self.chain("||", depth + 1);
            return self.tokens.next_if_eq(&")").and(inner);
        }
        let left = self.value();
        let Some(operator) = self
            .tokens
            .next_if(|token| ["==", "!=", "=~", "!~"].contains(token))
        else {
            return Some(left?.is_some_and(|text| !text.is_empty()));
        };
        let (right, left) = (self.value()?, left?);
        let is_alike = if operator.ends_with('~') {
            is_match(&right?, &left.unwrap_or_default())?
        } else {
            left == right
        };
        Some(is_alike != operator.starts_with('!'))
    }

    fn value(&mut self) -> Option<Option<String>> {
        let token = self.tokens.next()?;
        match token.chars().next()? {
            '$' => (self.variables)(token.trim_matches(['$', '{', '}'])),
            '"' | '\'' => token
                .get(1..token.len() - 1)
                .map(|text| Some(text.to_owned())),
            '/' => Some(Some(token.to_owned())),
            _ => (token == "null").then_some(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_are_read_as_gitlab_documents() {
        let variables = |name: &str| match name {
            "A" => Some(Some("main".to_owned())),
            "UNSET" => Some(None),
            _ => None,
        };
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
            assert_eq!(truth(condition, &variables), expected, "{condition}");
        }
    }
}
