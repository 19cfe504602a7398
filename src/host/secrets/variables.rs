//! Picks the secret values out of variables, settings, commands and source, so that they can be learned.

use serde_json::Value;

use super::rules::{self, NameKind};
use super::{shapes, urls};

/// Returns the secrets in a variable: its whole value, or the secret parts of a URL, of JSON or of a
/// command in it.
pub fn secrets_in(name: &str, value: &str) -> Vec<String> {
    let value = value.trim();
    if value.len() < rules::MIN_NAMED_LENGTH {
        return Vec::new();
    }
    if value.starts_with('{')
        && let Ok(settings) = serde_json::from_str(value)
    {
        return secrets_in_settings(&settings);
    }

    let kind = rules::name_kind(name);
    let mut secrets = secrets_in_command(value);
    if value.contains("://") {
        // A URL is not masked whole. Under a name such as `WEBHOOK_URL`, its last segment is the key.
        if kind >= NameKind::Ambiguous
            && let Some(last) = urls::last_segment(value)
            && is_learnable(last)
        {
            secrets.push(last.to_owned());
        }
    } else if value.contains("-----BEGIN") {
        // A key may be stored with its line breaks spelled `\n`.
        secrets.extend(secret_lines(kind, &value.replace("\\n", "\n")));
    } else {
        secrets.extend(secret_lines(kind, value));
    }
    secrets
}

/// Returns each line of a variable's value that is a secret, and the generated items in it. A value
/// of several lines may be printed a line at a time.
fn secret_lines(kind: NameKind, value: &str) -> Vec<String> {
    const AUTHORIZATION_SCHEMES: [&str; 3] = ["Bearer ", "Basic ", "token "];

    let mut secrets = Vec::new();
    for line in value.lines().map(str::trim) {
        // The lines around a key in PEM form are the same for every key.
        if line.starts_with("-----") {
            continue;
        }
        let line = AUTHORIZATION_SCHEMES
            .iter()
            .find_map(|scheme| line.strip_prefix(scheme))
            .unwrap_or(line);
        if !rules::is_secret_variable(kind, line) {
            continue;
        }
        secrets.push(line.to_owned());

        // One of a list of keys, or the password of `user:password`, may be printed alone.
        for item in line.split([',', ';', ':', '=', ' ']) {
            if item.len() < line.len() && rules::has_generated_part(item) {
                secrets.push(item.to_owned());
            }
        }
    }
    secrets
}

/// Returns the secrets at any depth of an agent's settings, or of another tree of JSON.
pub fn secrets_in_settings(settings: &Value) -> Vec<String> {
    let mut secrets = Vec::new();
    collect_secrets("", settings, Place::Setting, &mut secrets);
    secrets
}

/// Where a value stands in a tree of settings.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// In a map of environment variables or headers. There, a value can be a secret by its look alone.
    Variable,
    /// Anywhere else.
    Setting,
}

/// Adds the secrets in `value`, whose key is `name`, to `secrets`.
fn collect_secrets(name: &str, value: &Value, place: Place, secrets: &mut Vec<String>) {
    match value {
        Value::String(text) => {
            if place == Place::Variable || rules::name_kind(name) >= NameKind::Ambiguous {
                secrets.extend(secrets_in(name, text));
            } else {
                secrets.extend(secrets_in_command(text));
            }
        }
        Value::Array(items) => {
            // A flag such as `--api-key` and its value are separate items.
            if name == "args" {
                let arguments: Vec<&str> = items.iter().filter_map(Value::as_str).collect();
                secrets.extend(secrets_in_command(&arguments.join(" ")));
            }
            for item in items {
                collect_secrets(name, item, place, secrets);
            }
        }
        Value::Object(fields) => {
            // The ending matches both `http_headers` and `httpHeaders`.
            let holds_variables =
                ["env", "environment", "set"].contains(&name) || name.ends_with("eaders");
            let place = if holds_variables {
                Place::Variable
            } else {
                Place::Setting
            };
            for (name, field) in fields {
                collect_secrets(name, field, place, secrets);
            }
        }
        _ => {}
    }
}

/// Like [`secrets_in_source`], but any generated part of a URL's path counts too, since a command calls its URLs.
pub fn secrets_in_command(command: &str) -> Vec<String> {
    let mut secrets = secrets_in_source(command);
    secrets.extend(
        urls::generated_segments(command)
            .into_iter()
            .map(str::to_owned),
    );
    secrets
}

/// Returns the secrets that have a secret's shape in `source`, and are unusual enough to be masked
/// wherever they appear.
pub fn secrets_in_source(source: &str) -> Vec<String> {
    let found = shapes::find(source).into_iter().map(|range| &source[range]);
    let mut secrets = Vec::new();
    for secret in found.filter(|secret| is_learnable(secret)) {
        secrets.push(secret.to_owned());
        if secret.contains('%') {
            secrets.push(urls::percent_decoded(secret));
        }
    }
    secrets
}

/// Whether a secret is unusual enough to be masked wherever it appears. A bare number is not.
fn is_learnable(secret: &str) -> bool {
    secret.contains(char::is_alphabetic) && rules::is_secret_variable(NameKind::Ambiguous, secret)
}
