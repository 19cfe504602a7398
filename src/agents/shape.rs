//! The shape that an agent demands of a settings file or of a hook's answer.

use serde_json::Value;

#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    Flag,
    Text,
    Number,
    Positive,
    /// A number between these two, or one of them.
    Within(f64, f64),
    /// A whole number from 1 up, as JavaScript sees it, so `2.0` is one.
    Count,
    /// Digits and nothing else.
    Unsigned,
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    /// An object with any keys.
    Map(&'static Shape),
    /// An object. Each entry names its keys with spaces between, and `!` ends a key that must be there.
    Fields(&'static [(&'static str, Shape)]),
    /// The same, and it has no other key.
    OnlyFields(&'static [(&'static str, Shape)]),
    /// An object whose `type` says which shape it has.
    ByType(&'static [(&'static str, Shape)]),
    Either(&'static Shape, &'static Shape),
    OrNull(&'static Shape),
}

/// The first place at which a value leaves its shape.
#[derive(Debug, PartialEq)]
pub struct Flaw {
    /// The keys that lead there.
    pub keys: Vec<String>,
    /// What is wrong with the value there, such as "must be a list".
    pub problem: String,
    /// The value, if only its letter case is wrong.
    pub miscased: Option<String>,
}

impl Flaw {
    pub fn at(key: &str, problem: &str) -> Self {
        Self::here(problem.to_owned()).under(key)
    }

    fn here(problem: String) -> Self {
        Self {
            keys: Vec::new(),
            problem,
            miscased: None,
        }
    }

    pub fn under(mut self, key: &str) -> Self {
        self.keys.insert(0, key.to_owned());
        self
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.keys.as_slice() {
            [] => write!(f, "it {}", self.problem),
            keys => write!(f, "`{}` {}", keys.join("."), self.problem),
        }
    }
}

impl Shape {
    pub fn flaw(self, value: &Value) -> Option<Flaw> {
        let demand =
            |holds: bool, what: &str| (!holds).then(|| Flaw::here(format!("must be {what}")));
        match (self, value) {
            (Self::Any, _) | (Self::OrNull(_), Value::Null) => None,
            (Self::OrNull(shape), _) => shape.flaw(value),
            (Self::Either(first, second), _) => second.flaw(value).and(first.flaw(value)),
            (Self::Flag, _) => demand(value.is_boolean(), "true or false, without quotes"),
            (Self::Text, _) => demand(value.is_string(), "text"),
            (Self::Number, _) => demand(value.is_number(), "a number, without quotes"),
            (Self::Positive, _) => demand(
                value.as_f64() > Some(0.0),
                "a number above 0, without quotes",
            ),
            (Self::Within(least, most), _) => demand(
                value
                    .as_f64()
                    .is_some_and(|number| (least..=most).contains(&number)),
                &format!("a number from {least} to {most}, without quotes"),
            ),
            (Self::Count, _) => {
                let is_count = value
                    .as_f64()
                    .is_some_and(|number| number >= 1.0 && number.fract() == 0.0);
                demand(is_count, "a whole number from 1 up, without quotes")
            }
            (Self::Unsigned, _) => demand(value.is_u64(), "a whole number, without quotes"),
            (Self::OneOf(words), _) => {
                demand(words.iter().any(|word| value == word), &one_of(words))
            }
            (Self::List(shape), Value::Array(items)) => {
                items.iter().find_map(|item| shape.flaw(item))
            }
            (Self::List(_), _) => demand(false, "a list"),
            (Self::Map(shape), Value::Object(map)) => map
                .iter()
                .find_map(|(key, item)| Some(shape.flaw(item)?.under(key))),
            (Self::Fields(fields), Value::Object(_)) => in_fields(fields, value),
            (Self::OnlyFields(fields), Value::Object(map)) => {
                let is_known = |key: &str| keys_of(fields).any(|(known, ..)| known == key);
                let stray = map.keys().find(|key| !is_known(key));
                stray
                    .map(|key| Flaw::at(key, "must not be there"))
                    .or_else(|| in_fields(fields, value))
            }
            (Self::ByType(types), Value::Object(_)) => by_type(types, value),
            _ => demand(false, "an object"),
        }
    }
}

fn one_of(words: &[&str]) -> String {
    format!(
        "{}`{}`",
        if words.len() > 1 { "one of " } else { "" },
        words.join("`, `")
    )
}

/// Each key, whether it must be there, and its shape.
fn keys_of(
    fields: &'static [(&'static str, Shape)],
) -> impl Iterator<Item = (&'static str, bool, Shape)> {
    let each = fields
        .iter()
        .flat_map(|(keys, shape)| keys.split_whitespace().map(|key| (key, *shape)));
    each.map(|(key, shape)| (key.trim_end_matches('!'), key.ends_with('!'), shape))
}

fn in_fields(fields: &'static [(&'static str, Shape)], object: &Value) -> Option<Flaw> {
    keys_of(fields).find_map(|(key, is_required, shape)| match object.get(key) {
        Some(value) => Some(shape.flaw(value)?.under(key)),
        None => is_required.then(|| Flaw::here(format!("lacks `{key}`"))),
    })
}

fn by_type(types: &[(&str, Shape)], object: &Value) -> Option<Flaw> {
    match types.iter().find(|(name, _)| object["type"] == *name) {
        Some((_, shape)) => shape.flaw(object),
        None if object.get("type").is_none() => Some(Flaw::here("lacks `type`".to_owned())),
        None => {
            let names: Vec<&str> = types.iter().map(|(name, _)| *name).collect();
            let miscased = object["type"]
                .as_str()
                .filter(|given| names.contains(&given.to_lowercase().as_str()));
            Some(Flaw {
                miscased: miscased.map(str::to_owned),
                ..Flaw::at("type", &format!("must be {}", one_of(&names)))
            })
        }
    }
}
