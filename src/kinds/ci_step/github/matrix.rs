//! The combinations of a job's matrix.

use github_actions_models::common::expr::LoE;
use github_actions_models::workflow::job::Strategy;
use serde_json::{Map, Value};

use super::expression::UNKNOWN;

/// GitHub's own limit.
const MAX_COUNT: usize = 256;

type Combination = Map<String, Value>;

fn literal<T>(value: &LoE<T>) -> Option<&T> {
    if let LoE::Literal(value) = value {
        Some(value)
    } else {
        None
    }
}

fn json(value: &impl serde::Serialize) -> Value {
    let value = serde_json::to_value(value).unwrap_or_default();
    if value.to_string().contains("${{") {
        UNKNOWN.into()
    } else {
        value
    }
}

/// One unknown value where an expression makes the matrix.
pub fn combinations(strategy: Option<&Strategy>) -> Vec<Value> {
    let all = known(strategy).filter(|all| !all.is_empty());
    all.map_or(vec![UNKNOWN.into()], |all| {
        all.into_iter().map(Value::Object).collect()
    })
}

fn known(strategy: Option<&Strategy>) -> Option<Vec<Combination>> {
    let Some(matrix) = strategy.and_then(|it| it.matrix.as_ref()) else {
        return Some(vec![Map::new()]);
    };
    let matrix = literal(matrix)?;
    let dimensions = literal(&matrix.dimensions)?;
    let mut all = Vec::from_iter((!dimensions.is_empty()).then(Map::new));
    for (key, values) in dimensions {
        let values = literal(values)?;
        let with = |known: &Combination, value| {
            known
                .clone()
                .into_iter()
                .chain([(key.clone(), json(value))])
                .collect()
        };
        all = all
            .iter()
            .flat_map(|known| values.iter().map(move |value| with(known, value)))
            .take(MAX_COUNT)
            .collect();
    }
    for excluded in literal(&matrix.exclude)? {
        all.retain(|known| {
            !excluded
                .iter()
                .all(|(key, value)| known.get(key) == Some(&json(value)))
        });
    }
    let original = all.len();
    for included in literal(&matrix.include)?.iter().take(MAX_COUNT) {
        let added: Combination = included
            .iter()
            .map(|(key, value)| (key.clone(), json(value)))
            .collect();
        let fits = |known: &Combination| {
            added
                .iter()
                .all(|(key, value)| !dimensions.contains_key(key) || known[key] == *value)
        };
        let extended = all[..original]
            .iter_mut()
            .filter(|known| fits(known))
            .map(|known| known.extend(added.clone()))
            .count();
        all.extend((extended == 0).then_some(added));
    }
    Some(all)
}
