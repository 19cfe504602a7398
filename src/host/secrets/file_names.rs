//! Tells from a file's name whether it holds secrets.

use super::rules;

/// Returns the last part of a path, in lower case.
fn lower_case_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

/// Whether any folder above the file has one of these names.
fn is_in_folder(path: &str, names: &[&str]) -> bool {
    path.rsplit('/')
        .skip(1)
        .any(|folder| names.contains(&folder))
}

/// Whether a file is a sample to copy, such as `.env.example`, whose values are placeholders.
pub fn is_template(path: &str) -> bool {
    const WORDS: [&str; 5] = ["example", "sample", "template", "tpl", "dist"];
    rules::alphanumeric_runs(&lower_case_name(path)).any(|word| WORDS.contains(&word))
}

/// Whether a file holds lines of `NAME=value`, as `.env`, `.env.local`, `prod.env` and `.envrc` do.
pub fn is_env_file(path: &str) -> bool {
    const OTHERS: [&str; 7] = [
        ".envrc",
        ".flaskenv",
        ".dev.vars",
        ".secrets",
        ".npmrc",
        ".pypirc",
        "credentials",
    ];
    const PREFIXES: [&str; 5] = [".env.", ".env-", ".env_", ".envrc.", ".dev.vars."];

    let name = lower_case_name(path);
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || is_in_folder(path, &[".envs"])
        || name.ends_with(".env")
        || name.ends_with(".tfvars")
        || OTHERS.contains(&name.as_str())
}

/// Whether a file is named like a secret variable, as `.vault_pass` and `api_token.txt` are. Its whole text is the value.
pub fn is_named_for_its_secret(path: &str) -> bool {
    let name = lower_case_name(path);
    let stem = name.trim_start_matches('.');
    let stem = stem.strip_suffix(".txt").unwrap_or(stem);
    // Without a leading dot or the extension, it may be a script, such as `rotate-token`.
    stem != name && !stem.contains('.') && rules::name_kind(stem) >= rules::NameKind::Secret
}

/// Whether a file exists to hold secrets: an environment file, a key, a store of credentials or local settings.
pub fn is_secret_file(path: &str) -> bool {
    const ENDINGS: [&str; 9] = [
        ".pem",
        ".key",
        ".p8",
        ".p12",
        ".pfx",
        ".jks",
        ".keystore",
        ".tfstate",
        "settings.local.json",
    ];
    const NAMES: [&str; 9] = [
        ".netrc",
        ".pgpass",
        ".htpasswd",
        ".git-credentials",
        ".mcp.json",
        "mcp.json",
        "auth.json",
        "kubeconfig",
        "local_settings.py",
    ];
    const STEMS: [&str; 5] = [
        "secret",
        "secrets",
        "credentials",
        "service-account",
        "service_account",
    ];
    const FOLDERS: [&str; 4] = [".secrets", "secrets", ".ssh", ".aws"];

    if is_template(path) {
        return false;
    }
    let name = lower_case_name(path);
    let stem = name
        .trim_start_matches('.')
        .split('.')
        .next()
        .unwrap_or_default();
    let is_ssh_key = name.starts_with("id_") && !name.contains('.');
    is_env_file(path)
        || is_named_for_its_secret(path)
        || is_ssh_key
        || is_in_folder(path, &FOLDERS)
        || NAMES.contains(&name.as_str())
        || STEMS.contains(&stem)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether a file is where projects keep settings, which is where a secret in source usually is.
pub fn is_settings_file(path: &str) -> bool {
    const STEMS: [&str; 9] = [
        "config",
        "settings",
        "constants",
        "application",
        "appsettings",
        "firedrill",
        "env",
        "compose",
        "docker-compose",
    ];
    let name = lower_case_name(path);
    name.split_once('.')
        .is_some_and(|(stem, _)| STEMS.contains(&stem))
}
