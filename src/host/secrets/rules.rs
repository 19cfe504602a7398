//! Judges from a name, and from the look of a value, whether the value is a secret.

/// A shorter value would be found in too much ordinary text.
pub const MIN_LENGTH: usize = 8;

/// A value may be this short if its name says that it is a secret, as in `PASSWORD=hunter2`.
pub const MIN_NAMED_LENGTH: usize = 6;

/// The lengths of a SHA-1 and a SHA-256 in hex. A hex value of either length is taken for a hash.
const HASH_LENGTHS: [usize; 2] = [40, 64];

/// A word with one of these endings makes a name secret, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 8] = [
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
];

/// These make a name [`NameKind::Ambiguous`], unless its other words settle it.
const AMBIGUOUS_WORDS: [&str; 11] = [
    "auth",
    "cookie",
    "creds",
    "dsn",
    "keys",
    "pass",
    "pat",
    "salt",
    "secrets",
    "sig",
    "signature",
];

/// Names that end in one of these describe a secret and do not hold it, as `TOKEN_FILE` does.
const SETTING_WORDS: &str = "algorithm branch budget commit count digest dir domain email endpoint env field file \
                             format header helper host id label length limit method mode model name path pattern \
                             prefix provider ref regex sha sock timeout ttl type user username version";

/// These make a `key` a credential, as in `API_KEY`.
const SECRET_KEY_WORDS: [&str; 11] = [
    "access",
    "admin",
    "api",
    "app",
    "auth",
    "encryption",
    "licence",
    "license",
    "master",
    "private",
    "signing",
];

/// These make a `key` an ordinary value, as in `CACHE_KEY`.
const PLAIN_KEY_WORDS: [&str; 8] = [
    "cache",
    "config",
    "foreign",
    "partition",
    "primary",
    "project",
    "public",
    "sort",
];

/// What a name says about its value, from the least secret to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameKind {
    /// It describes something, as `TOKEN_FILE` and `CACHE_KEY` do.
    Setting,
    /// It says nothing either way.
    Neutral,
    /// It means a secret in a variable, and often something else in code, as `key` and `token` do.
    Ambiguous,
    /// It means a secret anywhere, as `password` and `API_KEY` do.
    Secret,
}

/// Returns the words of a name in lower case, whether it is written `API_KEY`, `api-key` or `apiKey`.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Returns what the name of a variable, field, flag or header says about its value.
pub fn name_kind(name: &str) -> NameKind {
    let words = words(name);
    if let Some(last) = words.last()
        && SETTING_WORDS.split(' ').any(|word| word == last)
    {
        return NameKind::Setting;
    }
    if any_word_ends_in(&words, &SECRET_ENDINGS) {
        return NameKind::Secret;
    }

    if has_any_word(&words, &["key", "keys"]) {
        if has_any_word(&words, &PLAIN_KEY_WORDS) {
            return NameKind::Setting;
        }
        if has_any_word(&words, &SECRET_KEY_WORDS) {
            return NameKind::Secret;
        }
    }

    // `DB_PASS` and `NPM_TOKEN` are secrets, though `pass` and `token` alone often are not.
    let is_qualified = words.len() > 1
        && (has_any_word(&words, &["pass", "pwd", "pw", "pat"])
            || any_word_ends_in(&words, &["token"]));
    if is_qualified || has_any_word(&words, &["authorization", "credential", "credentials"]) {
        return NameKind::Secret;
    }

    if any_word_ends_in(&words, &["key", "token", "webhook"])
        || has_any_word(&words, &AMBIGUOUS_WORDS)
    {
        return NameKind::Ambiguous;
    }
    NameKind::Neutral
}

fn has_any_word(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

fn any_word_ends_in(words: &[String], endings: &[&str]) -> bool {
    words
        .iter()
        .any(|word| endings.iter().any(|ending| word.ends_with(ending)))
}

/// Whether a value is a reference to a variable, such as `$TOKEN` or `%TOKEN%`.
fn is_variable_reference(value: &str) -> bool {
    let Some(name) = value.strip_prefix(['$', '%']) else {
        return false;
    };
    name.trim_end_matches('%')
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether a value refers to a secret, stands in for one, or is masked already.
pub fn is_placeholder(value: &str) -> bool {
    const MARKS: [&str; 12] = [
        "${",
        "$(",
        "{{",
        "#{",
        "[key]",
        "[key-",
        "[planted]",
        "REDACTED",
        "xxxx",
        "XXXX",
        "****",
        "...",
    ];
    const WORDS: [&str; 7] = [
        "changeme",
        "change",
        "example",
        "insert",
        "placeholder",
        "replace",
        "your",
    ];

    let is_bracketed = value.starts_with(['<', '{']) && value.ends_with(['>', '}']);
    let has_word = value
        .split(['-', '_', ' ', '.'])
        .any(|part| WORDS.iter().any(|word| part.eq_ignore_ascii_case(word)));
    is_variable_reference(value)
        || is_bracketed
        || MARKS.iter().any(|mark| value.contains(mark))
        || (has_word && !is_random(value))
}

/// Whether a value is a path. Base64 may start with a slash too, but has few of them and no dot.
pub fn is_path(value: &str) -> bool {
    if !["/", "./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start))
    {
        return false;
    }
    let is_base64 = value.len() >= 32
        && !value.contains(['.', '-', '_', ':'])
        && value.split('/').any(is_random);
    !is_base64
}

/// Whether a value is a short word such as `postgres`, whose masking would garble ordinary text.
pub fn is_plain_word(value: &str) -> bool {
    const MAX_LENGTH: usize = 15;

    let Some((first, rest)) = value.as_bytes().split_first() else {
        return false;
    };
    value.len() <= MAX_LENGTH
        && first.is_ascii_alphabetic()
        && (rest.iter().all(u8::is_ascii_lowercase) || rest.iter().all(u8::is_ascii_uppercase))
}

pub fn has_letter_and_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
}

fn has_both_cases(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_uppercase())
        && value.contains(|c: char| c.is_ascii_lowercase())
}

/// Returns the unbroken runs of letters and digits, such as `api`, `v2` and `key` in `api.v2-key`.
pub fn alphanumeric_runs(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_ascii_alphanumeric())
}

/// Whether letters, capitals and digits alternate more often than they do in a long name made of words.
pub fn is_random(value: &str) -> bool {
    const MIN_RANDOM_LENGTH: usize = 16;
    const MAX_BYTES_PER_SWITCH: usize = 4;

    let mut switches = 0;
    for pair in value.as_bytes().windows(2) {
        let are_alphanumeric = pair[0].is_ascii_alphanumeric() && pair[1].is_ascii_alphanumeric();
        let starts_word = pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        if are_alphanumeric && (starts_word || pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
        {
            switches += 1;
        }
    }
    value.len() >= MIN_RANDOM_LENGTH && switches * MAX_BYTES_PER_SWITCH >= value.len()
}

/// Whether a value has a long run of letters and digits that no person would type as a word.
pub fn has_generated_part(value: &str) -> bool {
    const MIN_RUN_LENGTH: usize = 12;

    is_random(value)
        || alphanumeric_runs(value)
            .any(|run| run.len() >= MIN_RUN_LENGTH && has_letter_and_digit(run))
}

/// Whether a value is a secret by its look alone. Commit hashes, UUIDs and host names are not.
pub fn looks_generated(value: &str) -> bool {
    if !value.chars().all(|c| c.is_ascii_graphic()) {
        return false;
    }
    alphanumeric_runs(value).any(is_generated_run) || (is_random(value) && has_both_cases(value))
}

/// Whether a run of letters and digits looks like a key. The fewer sorts of character that it has,
/// the longer it must be.
fn is_generated_run(run: &str) -> bool {
    const MIN_HEX_LENGTH: usize = 32;
    const MIN_ONE_CASE_LENGTH: usize = 20;
    const MIN_MIXED_CASE_LENGTH: usize = 12;

    if run.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return run.len() >= MIN_HEX_LENGTH && !HASH_LENGTHS.contains(&run.len());
    }
    let min_length = if has_both_cases(run) {
        MIN_MIXED_CASE_LENGTH
    } else {
        MIN_ONE_CASE_LENGTH
    };
    run.len() >= min_length && has_letter_and_digit(run)
}

/// Whether the whole value of a variable is a secret.
pub fn is_secret_variable(name: NameKind, value: &str) -> bool {
    if is_placeholder(value) || is_path(value) || is_plain_word(value) {
        return false;
    }
    match name {
        NameKind::Setting => false,
        NameKind::Neutral => looks_generated(value),
        NameKind::Ambiguous => value.len() >= MIN_LENGTH,
        NameKind::Secret => {
            value.len() >= MIN_LENGTH
                || (value.len() >= MIN_NAMED_LENGTH && has_letter_and_digit(value))
        }
    }
}
