//! Finds secrets by their shape, without knowing their values.
//!
//! Providers' tokens are recognised by the `redact-secret` crate, which only this file uses.

use std::ops::Range;
use std::sync::LazyLock;

use redact_secret::{BuiltInRegistry, DefaultPolicy};

use super::{assignments, range_in, rules, urls};

/// No provider's token is shorter.
const MIN_TOKEN_LENGTH: usize = 16;

/// The crate's detectors that our own rules replace. The first takes `token = next_token()` for a secret.
const REPLACED_DETECTORS: [&str; 3] = ["generic-token", "connection-string", "private-key"];

/// How the commonest tokens start. The crate wants each at its exact length, so it misses one that was cut short.
const PREFIXES: [&str; 10] = [
    "sk-",
    "sk_live_",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
];

static DETECTORS: LazyLock<BuiltInRegistry> =
    LazyLock::new(|| BuiltInRegistry::with_built_in().expect("the built-in detectors are valid"));

/// Returns where `text` has secrets. No range spans two lines, and ranges may overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets = private_key_lines(text);
    for line in text.lines().filter(|line| line.len() >= rules::MIN_LENGTH) {
        secrets.extend(provider_tokens(line));
        secrets.extend(assignments::find(line));
        if line.contains("://") {
            secrets.extend(urls::find(line));
        }
    }
    secrets
        .into_iter()
        .map(|secret| range_in(text, secret))
        .collect()
}

/// Returns the tokens of well-known providers in one line, and the password of a `curl` login.
fn provider_tokens(line: &str) -> Vec<&str> {
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let long_words: Vec<&str> = words.filter(|word| could_be_token(word)).collect();
    // The crate is slow, so it sees only the lines that could hold something for it.
    if long_words.is_empty() && !line.contains("curl ") {
        return Vec::new();
    }
    let mut tokens: Vec<&str> = long_words
        .into_iter()
        .filter(|word| has_known_prefix(word))
        .collect();
    // The crate refuses a line that is past its limits on size or on findings. Such a line is masked whole.
    let Ok(findings) = DETECTORS.scan(line, &DefaultPolicy) else {
        return vec![line];
    };
    for finding in findings {
        let found = &line[finding.range().start()..finding.range().end()];
        let is_wanted =
            !REPLACED_DETECTORS.contains(&finding.detector()) || is_curl_login(line, found);
        if is_wanted && !rules::is_placeholder(found) {
            tokens.push(found);
        }
    }
    tokens
}

/// Whether a word is worth the crate's time. A long name such as `read_the_settings_file` is not.
fn could_be_token(word: &str) -> bool {
    word.len() >= MIN_TOKEN_LENGTH
        && (rules::has_letter_and_digit(word)
            || rules::alphanumeric_runs(word).any(|run| run.len() >= MIN_TOKEN_LENGTH))
}

/// Whether `found` is the password of `curl -u user:password`, which the crate reports as a generic token.
fn is_curl_login(line: &str, found: &str) -> bool {
    let mut words_before = line[..range_in(line, found).start].rsplit(' ');
    words_before.next().is_some_and(|user| user.ends_with(':'))
        && matches!(words_before.next(), Some("-u" | "--user"))
}

/// Whether a word is one of [`PREFIXES`] with a generated part after it.
fn has_known_prefix(word: &str) -> bool {
    let rest = PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix));
    rest.is_some_and(|rest| rules::has_generated_part(rest) && !rules::is_placeholder(rest))
}

/// Whether a value is a provider's token, whose first characters say which provider.
pub fn is_provider_token(value: &str) -> bool {
    provider_tokens(value)
        .iter()
        .any(|token| token.len() == value.len())
}

/// Returns the Base64 of each private key in PEM form. The lines around it are left out, so that a
/// masked diff or string literal keeps its form.
fn private_key_lines(text: &str) -> Vec<&str> {
    let mut secrets = Vec::new();
    for block in text.split("-----BEGIN ").skip(1) {
        if let Some((label, rest)) = block.split_once("-----")
            && label.contains("PRIVATE KEY")
        {
            let body = rest.split("-----END").next().unwrap_or(rest);
            secrets.extend(base64_in_key_body(body));
        }
    }
    secrets
}

/// Returns the runs of Base64 in the text that follows the `BEGIN` line of a private key.
fn base64_in_key_body(body: &str) -> Vec<&str> {
    const MIN_RUN_LENGTH: usize = 20;
    // The last line of a key may be short. It is then known by its padding.
    const MIN_LAST_RUN_LENGTH: usize = 4;
    // Headers such as `Proc-Type` may stand between the `BEGIN` line and the key.
    const MAX_HEADER_LINES: usize = 4;

    let mut secrets = Vec::new();
    let mut has_started = false;
    // In a string literal, the line breaks are spelled `\n`.
    for (number, line) in body.lines().flat_map(|line| line.split("\\n")).enumerate() {
        // A leading `+` may be the mark of an added line in a diff.
        let line = line.trim_start_matches('+');
        let runs: Vec<&str> = line
            .split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c))
            .filter(|run| {
                run.len() >= MIN_RUN_LENGTH
                    || (has_started && run.len() >= MIN_LAST_RUN_LENGTH && run.ends_with('='))
            })
            .collect();
        // There may be no `END` line: code may only mention the first line, and a key may be cut off.
        if runs.is_empty() && number > MAX_HEADER_LINES && line.contains(char::is_alphanumeric) {
            break;
        }
        has_started |= !runs.is_empty();
        secrets.extend(runs.into_iter().filter(|run| !rules::is_placeholder(run)));
    }
    secrets
}
