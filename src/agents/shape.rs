//! A small schema language for JSON.
//!
//! The agents validate their settings files and their hooks' answers, and discard one that does not
//! fit. Each agent's model writes those demands as constant [`Shape`]s.

use std::fmt;

use serde_json::Value;

use super::json::{entries, items};

/// The fields of an object, as pairs of keys and the shape that each of those keys has. The keys
/// are separated by spaces, and `!` follows a required one, as in `("command! if", Text)`.
type FieldTable = &'static [(&'static str, Shape)];

/// What a JSON value must look like.
#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    /// `true` or `false`.
    Flag,
    /// A string.
    Text,
    Number,
    /// A number above 0.
    Positive,
    /// A number from the first to the second, inclusive.
    Within(f64, f64),
    /// A whole number from 1 up, as JavaScript sees it, so `2.0` is one.
    Count,
    /// A whole number from 0 up that is written with digits only, so `2.0` is not one.
    Unsigned,
    /// One of these strings.
    OneOf(&'static [&'static str]),
    /// A list whose items have this shape.
    List(&'static Shape),
    /// An object with any keys, whose values have this shape.
    Map(&'static Shape),
    /// An object with these fields. It may have others.
    Fields(FieldTable),
    /// An object with these fields and no others.
    OnlyFields(FieldTable),
    /// An object whose `type` field names the shape that it has.
    ByType(&'static [(&'static str, Shape)]),
    /// One of two shapes. A value that fits neither is reported against the first.
    Either(&'static Shape, &'static Shape),
    OrNull(&'static Shape),
}

/// A place at which a value does not fit its shape.
#[derive(Debug, PartialEq)]
pub struct Flaw {
    /// The keys that lead there, outermost first.
    pub keys: Vec<String>,
    /// What is wrong with the value there, such as "must be a list".
    pub problem: String,
    /// The value, if only its letter case is wrong.
    pub miscased: Option<String>,
}

impl Flaw {
    /// Returns a flaw in the field `key` of the value that is being checked.
    pub fn at(key: &str, problem: &str) -> Self {
        Self::here(problem.to_owned()).under(key)
    }

    /// Returns a flaw in the value that is being checked itself.
    fn here(problem: String) -> Self {
        Self {
            keys: Vec::new(),
            problem,
            miscased: None,
        }
    }

    /// Returns the same flaw as seen from the object that holds the flawed value under `key`.
    pub fn under(mut self, key: &str) -> Self {
        self.keys.insert(0, key.to_owned());
        self
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.keys.as_slice() {
            [] => write!(f, "it {}", self.problem),
            keys => write!(f, "`{}` {}", keys.join("."), self.problem),
        }
    }
}

impl Shape {
    /// Returns the first place at which `value` does not fit this shape.
    pub fn find_flaw(self, value: &Value) -> Option<Flaw> {
        let number = value.as_f64();
        match self {
            Self::Any => None,
            Self::OrNull(_) if value.is_null() => None,
            Self::OrNull(shape) => shape.find_flaw(value),
            Self::Either(_, second) if second.find_flaw(value).is_none() => None,
            Self::Either(first, _) => first.find_flaw(value),

            Self::Flag => require(value.is_boolean(), "true or false, without quotes"),
            Self::Text => require(value.is_string(), "text"),
            Self::Number => require(value.is_number(), "a number, without quotes"),
            Self::Positive => require(
                number.is_some_and(|number| number > 0.0),
                "a number above 0, without quotes",
            ),
            Self::Within(min, max) => require(
                number.is_some_and(|number| (min..=max).contains(&number)),
                &format!("a number from {min} to {max}, without quotes"),
            ),
            Self::Count => require(
                number.is_some_and(|number| number >= 1.0 && number.fract() == 0.0),
                "a whole number from 1 up, without quotes",
            ),
            Self::Unsigned => require(value.is_u64(), "a whole number, without quotes"),
            Self::OneOf(words) => require(
                words.iter().any(|word| value == word),
                &describe_choices(words),
            ),

            Self::List(_) if !value.is_array() => Some(must_be("a list")),
            Self::List(shape) => items(value).find_map(|item| shape.find_flaw(item)),

            Self::Map(_) | Self::Fields(_) | Self::OnlyFields(_) | Self::ByType(_)
                if !value.is_object() =>
            {
                Some(must_be("an object"))
            }
            Self::Map(shape) => {
                entries(value).find_map(|(key, item)| Some(shape.find_flaw(item)?.under(key)))
            }
            Self::Fields(table) => flaw_in_fields(table, value),
            Self::OnlyFields(table) => {
                unknown_field(table, value).or_else(|| flaw_in_fields(table, value))
            }
            Self::ByType(types) => flaw_by_type(types, value),
        }
    }
}

fn must_be(expected: &str) -> Flaw {
    Flaw::here(format!("must be {expected}"))
}

/// Returns the flaw "must be `expected`", unless the value fits.
fn require(fits: bool, expected: &str) -> Option<Flaw> {
    if fits { None } else { Some(must_be(expected)) }
}

/// Lists the allowed strings, for a message that starts with "must be".
fn describe_choices(words: &[&str]) -> String {
    let list = format!("`{}`", words.join("`, `"));
    if words.len() > 1 {
        format!("one of {list}")
    } else {
        list
    }
}

/// One key of a [`FieldTable`].
struct Field {
    key: &'static str,
    is_required: bool,
    shape: Shape,
}

/// Returns the fields of a table one by one, in order.
fn fields(table: FieldTable) -> impl Iterator<Item = Field> {
    table.iter().flat_map(|(keys, shape)| {
        keys.split_whitespace().map(|key| Field {
            key: key.trim_end_matches('!'),
            is_required: key.ends_with('!'),
            shape: *shape,
        })
    })
}

/// Returns the first field of the table that has the wrong shape, or is required and missing.
fn flaw_in_fields(table: FieldTable, object: &Value) -> Option<Flaw> {
    for field in fields(table) {
        if let Some(value) = object.get(field.key) {
            if let Some(flaw) = field.shape.find_flaw(value) {
                return Some(flaw.under(field.key));
            }
        } else if field.is_required {
            return Some(Flaw::here(format!("lacks `{}`", field.key)));
        }
    }
    None
}

/// Returns the first key of the object that the table does not list.
fn unknown_field(table: FieldTable, object: &Value) -> Option<Flaw> {
    let (key, _) =
        entries(object).find(|(key, _)| !fields(table).any(|field| field.key == *key))?;
    Some(Flaw::at(key, "must not be there"))
}

/// Checks an object against the shape that its `type` field names.
fn flaw_by_type(types: &[(&str, Shape)], object: &Value) -> Option<Flaw> {
    let Some(written) = object.get("type") else {
        return Some(Flaw::here("lacks `type`".to_owned()));
    };
    if let Some((_, shape)) = types.iter().find(|(name, _)| written == name) {
        return shape.find_flaw(object);
    }

    let names: Vec<&str> = types.iter().map(|(name, _)| *name).collect();
    let mut flaw = must_be(&describe_choices(&names)).under("type");
    if let Some(written) = written.as_str()
        && names.contains(&written.to_lowercase().as_str())
    {
        flaw.miscased = Some(written.to_owned());
    }
    Some(flaw)
}
