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

/// Where `text` has secrets. No range spans two lines, and ranges may overlap.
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

fn provider_tokens(line: &str) -> Vec<&str> {
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let long_words: Vec<&str> = words.filter(|word| could_be_token(word)).collect();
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
            || rules::runs(word).any(|run| run.len() >= MIN_TOKEN_LENGTH))
}

/// Whether `found` is the password of `curl -u user:password`, which the crate reports as a generic token.
fn is_curl_login(line: &str, found: &str) -> bool {
    let mut words_before = line[..range_in(line, found).start].rsplit(' ');
    words_before.next().is_some_and(|user| user.ends_with(':'))
        && matches!(words_before.next(), Some("-u" | "--user"))
}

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

/// The Base64 of each private key. The lines around it stay, so that a diff or a string literal keeps its form.
fn private_key_lines(text: &str) -> Vec<&str> {
    let mut secrets = Vec::new();
    for block in text.split("-----BEGIN ").skip(1) {
        let Some((label, rest)) = block.split_once("-----") else {
            continue;
        };
        if !label.contains("PRIVATE KEY") {
            continue;
        }
        let body = rest.split("-----END").next().unwrap_or(rest);
        let mut has_started = false;
        for (number, line) in body.lines().flat_map(|line| line.split("\\n")).enumerate() {
            // A leading `+` may be the mark of an added line in a diff.
            let line = line.trim_start_matches('+');
            let runs = line.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
            let is_key = |run: &&str| {
                run.len() >= 20 || (has_started && run.len() >= 4 && run.ends_with('='))
            };
            let found: Vec<&str> = runs.filter(is_key).collect();
            // Code that only mentions the first line has no key after it, and a key may be cut off before its last.
            if found.is_empty() && number > 4 && line.contains(char::is_alphanumeric) {
                break;
            }
            has_started |= !found.is_empty();
            secrets.extend(found.into_iter().filter(|run| !rules::is_placeholder(run)));
        }
    }
    secrets
}
