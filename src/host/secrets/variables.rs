//! Picks the secret values out of variables, settings, commands and source, so that they can be learned.

use serde_json::Value;

use super::rules::{self, NameKind};
use super::{shapes, urls};

/// The secrets in a variable: its whole value, or the secret parts of a URL, of JSON or of a command in it.
pub fn secrets_in(name: &str, value: &str) -> Vec<String> {
    let value = value.trim();
    if value.len() < 6 {
        return Vec::new();
    }
    let kind = rules::name_kind(name);
    if value.starts_with('{')
        && let Ok(settings) = serde_json::from_str(value)
    {
        return secrets_in_settings(&settings);
    }
    let mut secrets = secrets_in_command(value);
    if value.contains("://") {
        if kind >= NameKind::Ambiguous {
            secrets.extend(
                urls::last_segment(value)
                    .filter(|last| is_learnable(last))
                    .map(str::to_owned),
            );
        }
        return secrets;
    }
    // A key of several lines may be printed a line at a time, and may be stored with `\n` spelled out.
    let value = if value.contains("-----BEGIN") {
        value.replace("\\n", "\n")
    } else {
        value.to_owned()
    };
    for line in value
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with("-----"))
    {
        let line = ["Bearer ", "Basic ", "token "]
            .iter()
            .find_map(|scheme| line.strip_prefix(scheme))
            .unwrap_or(line);
        if !rules::is_secret_variable(kind, line) {
            continue;
        }
        secrets.push(line.to_owned());
        // One of a list of keys, or the password of `user:password`, may be printed alone.
        let items = line
            .split([',', ';', ':', '=', ' '])
            .filter(|item| item.len() < line.len());
        secrets.extend(
            items
                .filter(|item| rules::has_generated_part(item))
                .map(str::to_owned),
        );
    }
    secrets
}

/// The secrets at any depth of an agent's settings, or of another tree of JSON.
pub fn secrets_in_settings(settings: &Value) -> Vec<String> {
    let mut secrets = Vec::new();
    collect("", settings, false, &mut secrets);
    secrets
}

/// `is_variable` holds below `env` and `headers`. Elsewhere a value is not taken for a secret by its look alone.
fn collect(name: &str, value: &Value, is_variable: bool, secrets: &mut Vec<String>) {
    match value {
        Value::String(text) if is_variable || rules::name_kind(name) >= NameKind::Ambiguous => {
            secrets.extend(secrets_in(name, text));
        }
        Value::String(text) => secrets.extend(secrets_in_command(text)),
        Value::Array(items) => {
            if name == "args" {
                let arguments: Vec<&str> = items.iter().filter_map(Value::as_str).collect();
                secrets.extend(secrets_in_command(&arguments.join(" ")));
            }
            for item in items {
                collect(name, item, is_variable, secrets);
            }
        }
        Value::Object(fields) => {
            let holds_variables =
                ["env", "environment", "set"].contains(&name) || name.ends_with("eaders");
            for (name, field) in fields {
                collect(name, field, holds_variables, secrets);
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

/// The secrets that have a secret's shape in `source`, and are unusual enough to be masked wherever they appear.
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

fn is_learnable(secret: &str) -> bool {
    secret.contains(char::is_alphabetic) && rules::is_secret_variable(NameKind::Ambiguous, secret)
}
