//! Masks structured data string by string, so that escaping hides no secret and the structure stays valid.

use anyhow::{Context, Result};
use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ids;

/// Fields that identify a result. They are masked as ids are, and so is each key of a map.
const ID_FIELDS: [&str; 3] = ["id", "cause", "drill"];

/// Fields that firedrill computes. Evidence is checked against them, so they stay even if a variable has that value.
const COMPUTED_FIELDS: [&str; 5] = ["commit", "rootCommit", "gitCommit", "sha256", "timestamp"];

/// Rewrites the strings of one document, and each distinct string only once.
struct Rewriter {
    rewrite: fn(&str) -> String,
    /// The result for each string that has been seen.
    rewritten: HashMap<String, String>,
    has_changed: bool,
}

impl Rewriter {
    /// Rewrites every string and key in `value`. Returns whether anything changed.
    fn run(value: &mut Value, rewrite: fn(&str) -> String) -> bool {
        let mut rewriter = Self {
            rewrite,
            rewritten: HashMap::default(),
            has_changed: false,
        };
        rewriter.rewrite_value("", value);
        rewriter.has_changed
    }

    fn rewrite_text(&mut self, text: &str) -> String {
        if let Some(known) = self.rewritten.get(text) {
            return known.clone();
        }
        let rewritten = (self.rewrite)(text);
        self.has_changed |= rewritten != text;
        self.rewritten.insert(text.to_owned(), rewritten.clone());
        rewritten
    }

    /// Rewrites the strings and keys in `value` in place, except computed fields. `field` is the
    /// name of the field that holds `value`, or that holds the array that it is in.
    fn rewrite_value(&mut self, field: &str, value: &mut Value) {
        match value {
            Value::String(_) if COMPUTED_FIELDS.contains(&field) => {}
            Value::String(id) if ID_FIELDS.contains(&field) => {
                *id = ids::tag(id, self.rewrite_text(id))
            }
            Value::String(text) => *text = self.rewrite_text(text),
            Value::Array(items) => {
                for item in items {
                    self.rewrite_value(field, item);
                }
            }
            Value::Object(fields) => {
                for (name, mut item) in std::mem::take(fields) {
                    self.rewrite_value(&name, &mut item);
                    fields.insert(ids::tag(&name, self.rewrite_text(&name)), item);
                }
            }
            _ => {}
        }
    }
}

/// Masks each string and key. Returns whether there was a secret.
pub fn mask_json(value: &mut Value) -> bool {
    Rewriter::run(value, super::mask)
}

/// Like [`mask_json`], but disguises each secret: it becomes filler text of the same shape, and not
/// a marker such as `[key]`.
pub fn disguise_json(value: &mut Value) -> bool {
    Rewriter::run(value, super::disguise)
}

/// Returns a copy of `data` with every serialised field masked, or `None` if it holds no secret.
/// Fields that serde skips are left at their defaults.
pub fn masked_copy<T: Serialize + DeserializeOwned>(data: &T) -> Result<Option<T>> {
    let mut value = serde_json::to_value(data)?;
    if !mask_json(&mut value) {
        return Ok(None);
    }
    serde_json::from_value(value).context(
        "a secret cannot be masked, because its value is also a keyword in firedrill's output",
    )
}

/// Masks text that may be JSON, such as a judge's reply, and keeps it valid if it is.
pub fn mask_document(text: &str) -> String {
    rewrite_document(text, super::mask)
}

/// Disguises text that may be JSON, such as the change that a judge's command reads, and keeps it valid if it is.
pub fn disguise_document(text: &str) -> String {
    rewrite_document(text, super::disguise)
}

/// Rewrites a JSON object or array string by string, and any other text as a whole.
fn rewrite_document(text: &str, rewrite: fn(&str) -> String) -> String {
    let Ok(mut value @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) else {
        return rewrite(text);
    };
    let rewritten = if Rewriter::run(&mut value, rewrite) {
        value.to_string()
    } else {
        text.to_owned()
    };

    // A field's name can show that its value is a secret, which the value alone does not. So the
    // whole text is rewritten once more, unless that would break the JSON.
    let with_names = rewrite(&rewritten);
    if serde_json::from_str::<Value>(&with_names).is_ok() {
        with_names
    } else {
        rewritten
    }
}
