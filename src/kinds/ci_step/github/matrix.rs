//! Expands a job's `strategy.matrix` as GitHub does, into the values of the `matrix` context for each run of the job.

use github_actions_models::common::expr::LoE;
use github_actions_models::workflow::job::{Matrix, Strategy};
use serde::Serialize;
use serde_json::{Map, Value};

use super::expression::UNKNOWN;

/// GitHub's limit on the jobs that one matrix may generate.
const MAX_COMBINATIONS: usize = 256;

/// One value for each key of the matrix.
type Combination = Map<String, Value>;

/// Returns the `matrix` context of each run of a job. A job without a matrix runs once, with an empty context. If the
/// combinations cannot be worked out, as with `matrix: ${{ fromJSON(…) }}`, there is one unknown context.
pub fn combinations(strategy: Option<&Strategy>) -> Vec<Value> {
    let Some(matrix) = strategy.and_then(|strategy| strategy.matrix.as_ref()) else {
        return vec![Value::Object(Combination::new())];
    };
    match literal(matrix).and_then(expand) {
        Some(combinations) if !combinations.is_empty() => {
            combinations.into_iter().map(Value::Object).collect()
        }
        _ => vec![UNKNOWN.into()],
    }
}

/// Returns the combinations, or `None` if an expression stands in for a part of the matrix.
fn expand(matrix: &Matrix) -> Option<Vec<Combination>> {
    let dimensions = literal(&matrix.dimensions)?;

    // A matrix that has only `include` starts with no combination at all.
    let mut combinations = Vec::new();
    if !dimensions.is_empty() {
        combinations.push(Combination::new());
    }
    for (key, values) in dimensions {
        combinations = add_dimension(&combinations, key, literal(values)?);
    }

    // GitHub applies `exclude` before `include`, and an entry that names only some keys removes all that match those.
    for entry in literal(&matrix.exclude)? {
        let excluded = to_combination(entry);
        combinations.retain(|combination| {
            !excluded
                .iter()
                .all(|(key, value)| combination.get(key) == Some(value))
        });
    }

    // GitHub merges an `include` entry into each original combination whose dimensions it does not contradict. An entry
    // that fits none becomes a new combination, which later entries do not extend.
    let original_count = combinations.len();
    for entry in literal(&matrix.include)?.iter().take(MAX_COMBINATIONS) {
        let included = to_combination(entry);
        let mut is_merged = false;
        for combination in &mut combinations[..original_count] {
            let fits = included
                .iter()
                .all(|(key, value)| !dimensions.contains_key(key) || combination[key] == *value);
            if fits {
                combination.extend(included.clone());
                is_merged = true;
            }
        }
        if !is_merged {
            combinations.push(included);
        }
    }
    Some(combinations)
}

/// Returns each combination once for each value of a further dimension, up to the limit.
fn add_dimension(
    combinations: &[Combination],
    key: &str,
    values: &[impl Serialize],
) -> Vec<Combination> {
    let mut product = Vec::new();
    for combination in combinations {
        for value in values {
            if product.len() == MAX_COMBINATIONS {
                return product;
            }
            let mut extended = combination.clone();
            extended.insert(key.to_owned(), to_json(value));
            product.push(extended);
        }
    }
    product
}

/// Converts an entry of `include` or `exclude`.
fn to_combination<'a>(
    entry: impl IntoIterator<Item = (&'a String, &'a serde_yaml::Value)>,
) -> Combination {
    entry
        .into_iter()
        .map(|(key, value)| (key.clone(), to_json(value)))
        .collect()
}

/// Converts a value of the matrix. One that has an expression anywhere in it is unknown.
fn to_json(value: &impl Serialize) -> Value {
    let value = serde_json::to_value(value).unwrap_or_default();
    if value.to_string().contains("${{") {
        UNKNOWN.into()
    } else {
        value
    }
}

/// Returns the value of a "literal or expression", if it is a literal.
fn literal<T>(value: &LoE<T>) -> Option<&T> {
    match value {
        LoE::Literal(value) => Some(value),
        LoE::Expr(_) => None,
    }
}
