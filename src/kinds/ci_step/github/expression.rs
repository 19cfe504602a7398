//! GitHub's expressions, evaluated as far as files tell the values.

use github_actions_expressions::call::{Call, Function};
use github_actions_expressions::op::{BinExpr, BinOp};
use github_actions_expressions::{Evaluation, Expr, SpannedExpr};
use github_actions_models::common::If;
use serde_json::Value;

/// A key that one of these lacks is null. In any other context it is only not known.
const COMPLETE: [&str; 3] = ["needs", "matrix", "inputs"];
/// Stands for a value that is there and is not known.
pub const UNKNOWN: &str = "\0";

/// The contexts, and the status of what came before.
pub struct Scope<'a> {
    pub contexts: &'a Value,
    pub has_succeeded: bool,
    pub has_failed: Option<bool>,
}

enum Partial {
    Known(Evaluation),
    /// All that is known is whether it is truthy, if that.
    Only(Option<bool>),
}

impl Partial {
    fn truth(&self) -> Option<bool> {
        match self {
            Self::Known(value) => Some(value.as_boolean()),
            Self::Only(truth) => *truth,
        }
    }

    fn known(self) -> Option<Evaluation> {
        if let Self::Known(value) = self {
            Some(value)
        } else {
            None
        }
    }

    fn boolean(truth: Option<bool>) -> Self {
        truth.map_or(Self::Only(None), |truth| {
            Self::Known(Evaluation::Boolean(truth))
        })
    }
}

/// The text between `${{` and `}}`, if that is all there is.
pub fn fenced(text: &str) -> Option<&str> {
    text.strip_prefix("${{")?
        .strip_suffix("}}")
        .filter(|inner| !inner.contains("${{"))
        .map(str::trim)
}

fn field<'v>(value: &'v Value, name: &str) -> Option<&'v Value> {
    value
        .as_object()?
        .iter()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

fn asks_for_status(expression: &Expr) -> bool {
    match expression {
        Expr::Call(Call { func, args }) => {
            matches!(
                func,
                Function::Success | Function::Always | Function::Failure | Function::Cancelled
            ) || args.iter().any(|argument| asks_for_status(argument))
        }
        Expr::BinExpr(BinExpr { lhs, rhs, .. }) => asks_for_status(lhs) || asks_for_status(rhs),
        Expr::UnExpr { expr, .. } => asks_for_status(expr),
        _ => false,
    }
}

impl<'a> Scope<'a> {
    pub fn of(contexts: &'a Value) -> Self {
        Self {
            contexts,
            has_succeeded: true,
            has_failed: Some(false),
        }
    }

    /// Whether a job or step with this `if` runs. Without a status function, it also needs success so far.
    pub fn runs(&self, condition: Option<&If>) -> Option<bool> {
        let text = match condition {
            None => return Some(self.has_succeeded),
            Some(If::Bool(truth)) => return Some(*truth && self.has_succeeded),
            Some(If::Expr(text)) => fenced(text).unwrap_or(text),
        };
        // With anything around the braces, even a line end, it is a text, and so true.
        if text.contains("${{") {
            return Some(true).filter(|_| self.has_succeeded);
        }
        let expression = Expr::parse(text).ok()?;
        if self.has_succeeded || asks_for_status(&expression) {
            self.evaluate(&expression).truth()
        } else {
            Some(false)
        }
    }

    pub fn truth(&self, text: &str) -> Option<bool> {
        self.evaluate(&Expr::parse(text).ok()?).truth()
    }

    pub fn value(&self, text: &str) -> Option<Value> {
        self.evaluate(&Expr::parse(text).ok()?)
            .known()?
            .try_into()
            .ok()
    }

    /// As it is put into a script.
    pub fn text(&self, text: &str) -> Option<String> {
        Some(
            self.evaluate(&Expr::parse(text).ok()?)
                .known()?
                .sema()
                .to_string(),
        )
    }

    fn evaluate(&self, expression: &SpannedExpr) -> Partial {
        let known = |value: Option<Evaluation>| value.map_or(Partial::Only(None), Partial::Known);
        match &expression.inner {
            Expr::UnExpr { expr, .. } => {
                Partial::boolean(self.evaluate(expr).truth().map(|truth| !truth))
            }
            Expr::BinExpr(BinExpr { lhs, op, rhs }) => {
                self.binary(self.evaluate(lhs), op, self.evaluate(rhs))
            }
            Expr::Call(Call {
                func: Function::Success,
                ..
            }) => Partial::boolean(Some(self.has_succeeded)),
            Expr::Call(Call {
                func: Function::Failure,
                ..
            }) => Partial::boolean(self.has_failed),
            Expr::Call(Call {
                func: Function::Always,
                ..
            }) => Partial::boolean(Some(true)),
            Expr::Call(Call {
                func: Function::Cancelled,
                ..
            }) => Partial::boolean(Some(false)),
            Expr::Call(call) => known(self.call(expression.origin.raw, call)),
            Expr::Context(context) => known(self.look_up(&context.parts)),
            Expr::Identifier(_) => known(self.look_up(std::slice::from_ref(expression))),
            other => known(other.consteval()),
        }
    }

    fn binary(&self, left: Partial, operator: &BinOp, right: Partial) -> Partial {
        if let BinOp::And | BinOp::Or = operator {
            let decisive = matches!(operator, BinOp::Or);
            return match left.truth() {
                Some(truth) if truth == decisive => left,
                Some(_) => right,
                None => Partial::Only(right.truth().filter(|truth| *truth == decisive)),
            };
        }
        Partial::boolean(
            left.known()
                .zip(right.known())
                .map(|(left, right)| match operator {
                    BinOp::Eq => left.sema() == right.sema(),
                    BinOp::Neq => left.sema() != right.sema(),
                    BinOp::Lt => left.sema() < right.sema(),
                    BinOp::Le => left.sema() <= right.sema(),
                    BinOp::Gt => left.sema() > right.sema(),
                    _ => left.sema() >= right.sema(),
                }),
        )
    }

    /// The crate evaluates a call only of constants, so the arguments are written out as such.
    fn call(&self, written: &str, call: &Call) -> Option<Evaluation> {
        let constant = |argument| {
            let value: Value = self.evaluate(argument).known()?.try_into().ok()?;
            Some(format!(
                "fromJSON('{}')",
                value.to_string().replace('\'', "''")
            ))
        };
        let arguments = call.args.iter().map(constant).collect::<Option<Vec<_>>>()?;
        let name = written.trim_start_matches(['(', ' ']).split('(').next()?;
        Expr::parse(&format!("{name}({})", arguments.join(", ")))
            .ok()?
            .consteval()
    }

    fn look_up(&self, parts: &[SpannedExpr]) -> Option<Evaluation> {
        let Expr::Identifier(head) = &parts[0].inner else {
            return None;
        };
        let (mut values, mut is_list) = (vec![field(self.contexts, head.as_str())?], false);
        let is_complete = COMPLETE.contains(&&*head.as_str().to_lowercase());
        for part in &parts[1..] {
            let name = match &part.inner {
                Expr::Identifier(name) => name.as_str().to_owned(),
                Expr::Index(index) if index.inner != Expr::Star => {
                    self.evaluate(index).known()?.sema().to_string()
                }
                _ => {
                    let inner = |value: &'a Value| {
                        value
                            .as_object()
                            .into_iter()
                            .flat_map(|it| it.values())
                            .chain(value.as_array().into_iter().flatten())
                    };
                    values
                        .iter()
                        .all(|value| **value != UNKNOWN)
                        .then_some(())?;
                    (values, is_list) = (values.into_iter().flat_map(inner).collect(), true);
                    continue;
                }
            };
            let next = |value: &'a Value| {
                field(value, &name).or((is_complete && *value != UNKNOWN).then_some(&Value::Null))
            };
            values = values.into_iter().map(next).collect::<Option<_>>()?;
        }
        let value = if is_list {
            values.into_iter().cloned().collect()
        } else {
            values[0].clone()
        };
        let is_whole =
            !value.to_string().contains(r"\u0000") && (is_complete || !value.is_object());
        Evaluation::try_from(value).ok().filter(|_| is_whole)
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
        for (expression, truth) in answers {
            assert_eq!(
                Scope::of(&vectors["contexts"]).truth(expression),
                truth.as_bool(),
                "{expression}"
            );
        }
    }

    #[test]
    fn what_is_not_known_matters_only_where_it_decides() {
        let contexts =
            json!({ "github": { "event_name": "push" }, "needs": { "a": { "outputs": UNKNOWN } } });
        let truths = [
            "false && vars.A",
            "vars.A && false",
            "vars.A || 1",
            "vars.A && true",
            "!github.ref",
            "needs.a.outputs.b",
            "needs.b.result",
        ];
        let expected = [
            Some(false),
            Some(false),
            Some(true),
            None,
            None,
            None,
            Some(false),
        ];
        assert_eq!(
            truths.map(|text| Scope::of(&contexts).truth(text)),
            expected
        );
    }

    #[test]
    fn a_condition_needs_success_unless_it_asks_for_the_status() {
        let after_failure = Scope {
            contexts: &Value::Null,
            has_succeeded: false,
            has_failed: Some(true),
        };
        let runs = |text: &str| after_failure.runs(Some(&If::Expr(text.to_owned())));
        assert_eq!(
            ["true", "${{ always() }}", "!cancelled() && 1", "success()"].map(runs),
            [false, true, true, false].map(Some)
        );
    }
}
