//! Evaluates GitHub's `${{ … }}` expressions as far as the files tell the values.
//!
//! Some values are not known outside a real run, such as `vars.*`. So each result is an `Option`, and `None` means "not
//! known". The crate `github_actions_expressions` parses expressions and evaluates constants; contexts, status functions
//! and unknown values are handled here.

use github_actions_expressions::call::{Call, Function};
use github_actions_expressions::op::{BinExpr, BinOp};
use github_actions_expressions::{Evaluation, Expr, SpannedExpr};
use github_actions_models::common::If;
use serde_json::Value;

/// A placeholder, inside a context, for a value that exists and is not known.
pub const UNKNOWN: &str = "\0";
/// How [`UNKNOWN`] looks in JSON text.
const UNKNOWN_IN_JSON: &str = r"\u0000";

/// The contexts whose keys are all known. A key that one of them lacks is null, as on GitHub. The other contexts are
/// filled in only partly, so a missing key there is unknown.
const COMPLETE_CONTEXTS: [&str; 3] = ["needs", "matrix", "inputs"];

/// What an expression can see.
pub struct Scope<'a> {
    /// An object with a key for each context, such as `github` or `needs`.
    pub contexts: &'a Value,
    pub status: Status,
}

/// How the jobs or steps before this one ended, which is what `success()` and `failure()` report.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Succeeded,
    /// A needed job was skipped, and none failed. GitHub then makes both `success()` and `failure()` false.
    Skipped,
    Failed,
}

/// What is known about the value of an expression.
enum Partial {
    Known(Evaluation),
    /// The value is not known, but whether it is truthy is. For example, `vars.A && false` is certainly falsy.
    Truthiness(bool),
    Unknown,
}

impl Partial {
    fn from_value(value: Option<Evaluation>) -> Self {
        value.map_or(Self::Unknown, Self::Known)
    }

    fn from_bool(value: bool) -> Self {
        Self::Known(Evaluation::Boolean(value))
    }

    fn is_truthy(&self) -> Option<bool> {
        match self {
            Self::Known(value) => Some(value.as_boolean()),
            Self::Truthiness(is_truthy) => Some(*is_truthy),
            Self::Unknown => None,
        }
    }

    fn into_value(self) -> Option<Evaluation> {
        match self {
            Self::Known(value) => Some(value),
            Self::Truthiness(_) | Self::Unknown => None,
        }
    }
}

/// Returns the expression between `${{` and `}}`, if the text is one such expression and nothing else.
pub fn strip_braces(text: &str) -> Option<&str> {
    let inner = text.strip_prefix("${{")?.strip_suffix("}}")?;
    if inner.contains("${{") {
        None
    } else {
        Some(inner.trim())
    }
}

impl<'a> Scope<'a> {
    /// Returns the scope of a job or step before which nothing has failed or been skipped.
    pub fn after_success(contexts: &'a Value) -> Self {
        Self {
            contexts,
            status: Status::Succeeded,
        }
    }

    /// Whether a job or step with this `if` runs. GitHub adds `success() &&` to a condition that calls no status function,
    /// and takes a missing condition for `success()`.
    pub fn runs(&self, condition: Option<&If>) -> Option<bool> {
        let has_succeeded = self.status == Status::Succeeded;
        let text = match condition {
            None => return Some(has_succeeded),
            Some(If::Bool(value)) => return Some(*value && has_succeeded),
            Some(If::Expr(text)) => strip_braces(text).unwrap_or(text),
        };

        // With anything around the braces, even a line break, GitHub makes a text of the whole, and a text is truthy.
        if text.contains("${{") {
            return if has_succeeded { Some(true) } else { None };
        }

        let expression = Expr::parse(text).ok()?;
        if has_succeeded || calls_status_function(&expression) {
            self.evaluate(&expression).is_truthy()
        } else {
            Some(false)
        }
    }

    /// Whether the expression, written without braces, is truthy.
    pub fn is_truthy(&self, expression: &str) -> Option<bool> {
        self.evaluate(&Expr::parse(expression).ok()?).is_truthy()
    }

    /// Returns the value of the expression, written without braces.
    pub fn value(&self, expression: &str) -> Option<Value> {
        self.evaluate_to_json(&Expr::parse(expression).ok()?)
    }

    /// Returns the value of the expression as the text that GitHub would put into a script.
    pub fn text(&self, expression: &str) -> Option<String> {
        self.evaluate_to_text(&Expr::parse(expression).ok()?)
    }

    fn evaluate_to_json(&self, expression: &SpannedExpr) -> Option<Value> {
        self.evaluate(expression).into_value()?.try_into().ok()
    }

    fn evaluate_to_text(&self, expression: &SpannedExpr) -> Option<String> {
        Some(self.evaluate(expression).into_value()?.sema().to_string())
    }

    fn evaluate(&self, expression: &SpannedExpr) -> Partial {
        match &expression.inner {
            // The only unary operator is `!`.
            Expr::UnExpr { expr, .. } => match self.evaluate(expr).is_truthy() {
                Some(is_truthy) => Partial::from_bool(!is_truthy),
                None => Partial::Unknown,
            },
            Expr::BinExpr(BinExpr { lhs, op, rhs }) => {
                apply_operator(self.evaluate(lhs), op, self.evaluate(rhs))
            }
            Expr::Call(call) => match call.func {
                Function::Success => Partial::from_bool(self.status == Status::Succeeded),
                Function::Failure => Partial::from_bool(self.status == Status::Failed),
                Function::Always => Partial::from_bool(true),
                // Nobody cancels a simulated run.
                Function::Cancelled => Partial::from_bool(false),
                _ => Partial::from_value(self.call_function(call, expression.origin.raw)),
            },
            Expr::Context(context) => Partial::from_value(self.look_up(&context.parts)),
            Expr::Identifier(_) => {
                Partial::from_value(self.look_up(std::slice::from_ref(expression)))
            }
            constant => Partial::from_value(constant.consteval()),
        }
    }

    /// Calls a function such as `contains`. `source` is the call as it is written.
    ///
    /// The crate evaluates a call only if its arguments are constants. So they are evaluated here, and the call is written
    /// out again with each value as `fromJSON('…')`.
    fn call_function(&self, call: &Call, source: &str) -> Option<Evaluation> {
        let mut arguments = Vec::new();
        for argument in &call.args {
            let json = self.evaluate_to_json(argument)?.to_string();
            // Inside a string literal, GitHub escapes a quote by doubling it.
            arguments.push(format!("fromJSON('{}')", json.replace('\'', "''")));
        }
        let name = source.trim_start_matches(['(', ' ']).split('(').next()?;
        Expr::parse(&format!("{name}({})", arguments.join(", ")))
            .ok()?
            .consteval()
    }

    /// Returns the value of a path into a context, such as `matrix.os`, `needs['a'].result` or `needs.*.result`.
    fn look_up(&self, parts: &[SpannedExpr]) -> Option<Evaluation> {
        let Expr::Identifier(context_name) = &parts[0].inner else {
            return None;
        };
        let is_complete =
            COMPLETE_CONTEXTS.contains(&context_name.as_str().to_lowercase().as_str());

        // There is one value until a `*` is met. From then on, the rest of the path applies to each of several.
        let mut values = vec![property(self.contexts, context_name.as_str())?];
        let mut has_wildcard = false;
        for part in &parts[1..] {
            let name = match &part.inner {
                Expr::Identifier(name) => name.as_str().to_owned(),
                Expr::Index(index) if index.inner != Expr::Star => self.evaluate_to_text(index)?,
                _ => {
                    values = members(&values)?;
                    has_wildcard = true;
                    continue;
                }
            };
            for value in &mut values {
                *value = match property(value, &name) {
                    Some(inner) => inner,
                    None if is_complete && **value != UNKNOWN => &Value::Null,
                    None => return None,
                };
            }
        }

        let value: Value = if has_wildcard {
            values.into_iter().cloned().collect()
        } else {
            values[0].clone()
        };
        let may_lack_keys = value.is_object() && !is_complete;
        if may_lack_keys || value.to_string().contains(UNKNOWN_IN_JSON) {
            return None;
        }
        Evaluation::try_from(value).ok()
    }
}

/// Returns a property of an object. GitHub ignores the case of property names.
fn property<'v>(object: &'v Value, name: &str) -> Option<&'v Value> {
    let (_, value) = object
        .as_object()?
        .iter()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value)
}

/// Applies GitHub's `*` filter: returns all that these objects and arrays contain, or `None` if one of them is unknown.
fn members<'v>(containers: &[&'v Value]) -> Option<Vec<&'v Value>> {
    let mut members = Vec::new();
    for &container in containers {
        match container {
            Value::Object(object) => members.extend(object.values()),
            Value::Array(items) => members.extend(items),
            Value::String(text) if text == UNKNOWN => return None,
            _ => {}
        }
    }
    Some(members)
}

/// Applies a binary operator. As on GitHub, `&&` and `||` give one of their operands, which need not be a boolean.
fn apply_operator(left: Partial, operator: &BinOp, right: Partial) -> Partial {
    match operator {
        BinOp::And => match (left.is_truthy(), right.is_truthy()) {
            (Some(false), _) => left,
            (Some(true), _) => right,
            (None, Some(false)) => Partial::Truthiness(false),
            (None, _) => Partial::Unknown,
        },
        BinOp::Or => match (left.is_truthy(), right.is_truthy()) {
            (Some(true), _) => left,
            (Some(false), _) => right,
            (None, Some(true)) => Partial::Truthiness(true),
            (None, _) => Partial::Unknown,
        },
        _ => match (left, right) {
            (Partial::Known(left), Partial::Known(right)) => {
                Partial::from_bool(compare(&left, operator, &right))
            }
            _ => Partial::Unknown,
        },
    }
}

/// Applies a comparison operator. `sema()` gives GitHub's rules, which ignore case and turn unlike types into numbers.
fn compare(left: &Evaluation, operator: &BinOp, right: &Evaluation) -> bool {
    match operator {
        BinOp::Eq => left.sema() == right.sema(),
        BinOp::Neq => left.sema() != right.sema(),
        BinOp::Lt => left.sema() < right.sema(),
        BinOp::Le => left.sema() <= right.sema(),
        BinOp::Gt => left.sema() > right.sema(),
        _ => left.sema() >= right.sema(),
    }
}

/// Whether the expression calls `success()`, `always()`, `failure()` or `cancelled()` anywhere.
fn calls_status_function(expression: &Expr) -> bool {
    match expression {
        Expr::Call(Call { func, args }) => {
            matches!(
                func,
                Function::Success | Function::Always | Function::Failure | Function::Cancelled
            ) || args.iter().any(|argument| calls_status_function(argument))
        }
        Expr::BinExpr(BinExpr { lhs, rhs, .. }) => {
            calls_status_function(lhs) || calls_status_function(rhs)
        }
        Expr::UnExpr { expr, .. } => calls_status_function(expr),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn githubs_own_evaluator_gave_the_same_answers() {
        let vectors: Value =
            serde_json::from_str(include_str!("../../../../tests/vectors/expressions.json"))
                .unwrap();
        let answers = vectors["answers"].as_object().unwrap();
        assert!(answers.len() > 100);
        let scope = Scope::after_success(&vectors["contexts"]);
        for (expression, expected) in answers {
            assert_eq!(
                scope.is_truthy(expression),
                expected.as_bool(),
                "{expression}"
            );
        }
    }

    #[test]
    fn what_is_not_known_matters_only_where_it_decides() {
        let contexts =
            json!({ "github": { "event_name": "push" }, "needs": { "a": { "outputs": UNKNOWN } } });
        let scope = Scope::after_success(&contexts);
        for (expression, expected) in [
            ("false && vars.A", Some(false)),
            ("vars.A && false", Some(false)),
            ("vars.A || 1", Some(true)),
            ("vars.A && true", None),
            ("!github.ref", None),
            ("needs.a.outputs.b", None),
            ("needs.b.result", Some(false)),
        ] {
            assert_eq!(scope.is_truthy(expression), expected, "{expression}");
        }
    }

    #[test]
    fn a_condition_needs_success_unless_it_asks_for_the_status() {
        let after_failure = Scope {
            contexts: &Value::Null,
            status: Status::Failed,
        };
        for (text, expected) in [
            ("true", false),
            ("${{ always() }}", true),
            ("!cancelled() && 1", true),
            ("success()", false),
        ] {
            let condition = If::Expr(text.to_owned());
            assert_eq!(
                after_failure.runs(Some(&condition)),
                Some(expected),
                "{text}"
            );
        }
    }
}
