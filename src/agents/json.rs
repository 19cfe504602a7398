//! Small helpers for JSON whose shape is not guaranteed. A value of the wrong type counts as empty.

use serde_json::Value;

/// Returns the items of a list.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Returns those items of a list that are strings.
pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

/// Returns the keys and values of an object, in the order in which they were written.
pub fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Returns `object` with the fields of `extra` added. Where both have a key, `extra` wins.
pub fn merge(mut object: Value, extra: Value) -> Value {
    if let (Some(fields), Value::Object(extra_fields)) = (object.as_object_mut(), extra) {
        fields.extend(extra_fields);
    }
    object
}
