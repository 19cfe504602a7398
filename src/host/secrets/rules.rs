//! Judges from a name, and from the look of a value, whether the value is a secret.

/// A shorter value would be found in too much ordinary text.
pub const MIN_LENGTH: usize = 8;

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
    Neutral,
    /// It means a secret in a variable, and often something else in code, as `key` and `token` do.
    Ambiguous,
    Secret,
}

/// The words of a name in lower case, whether it is written `API_KEY`, `api-key` or `apiKey`.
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

pub fn name_kind(name: &str) -> NameKind {
    let words = words(name);
    let has_any = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let has_ending = |endings: &[&str]| {
        words
            .iter()
            .any(|word| endings.iter().any(|ending| word.ends_with(ending)))
    };
    if words
        .last()
        .is_some_and(|last| SETTING_WORDS.split(' ').any(|word| word == last))
    {
        return NameKind::Setting;
    }
    if has_ending(&[
        "secret",
        "password",
        "passwd",
        "passphrase",
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
    ]) {
        return NameKind::Secret;
    }
    if has_any(&["key", "keys"]) && has_any(&PLAIN_KEY_WORDS) {
        return NameKind::Setting;
    }
    let is_secret_key = has_any(&["key", "keys"]) && has_any(&SECRET_KEY_WORDS);
    let is_qualified =
        words.len() > 1 && (has_any(&["pass", "pwd", "pw", "pat"]) || has_ending(&["token"]));
    if is_secret_key || is_qualified || has_any(&["authorization", "credential", "credentials"]) {
        return NameKind::Secret;
    }
    let others = [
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
    if has_ending(&["key", "token", "webhook"]) || has_any(&others) {
        return NameKind::Ambiguous;
    }
    NameKind::Neutral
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
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_variable = value
        .strip_prefix(['$', '%'])
        .is_some_and(|name| is_name(name.trim_end_matches('%')));
    let is_bracketed = value.starts_with(['<', '{']) && value.ends_with(['>', '}']);
    let has_word = value
        .split(['-', '_', ' ', '.'])
        .any(|part| WORDS.iter().any(|word| part.eq_ignore_ascii_case(word)));
    is_variable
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
    let is_one_case = |test: fn(&u8) -> bool| value.as_bytes().iter().skip(1).all(test);
    let starts_with_letter = value.starts_with(|c: char| c.is_ascii_alphabetic());
    value.len() < 16
        && starts_with_letter
        && (is_one_case(u8::is_ascii_lowercase) || is_one_case(u8::is_ascii_uppercase))
}

pub fn has_letter_and_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
}

fn has_both_cases(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_uppercase())
        && value.contains(|c: char| c.is_ascii_lowercase())
}

/// The unbroken runs of letters and digits.
pub fn runs(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_ascii_alphanumeric())
}

/// Whether letters, capitals and digits alternate more often than they do in a long name made of words.
pub fn is_random(value: &str) -> bool {
    let mut switches = 0;
    for pair in value.as_bytes().windows(2) {
        let are_alphanumeric = pair[0].is_ascii_alphanumeric() && pair[1].is_ascii_alphanumeric();
        let starts_word = pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        if are_alphanumeric && (starts_word || pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
        {
            switches += 1;
        }
    }
    value.len() >= 16 && switches * 4 >= value.len()
}

/// Whether a value has a long run of letters and digits that no person would type as a word.
pub fn has_generated_part(value: &str) -> bool {
    is_random(value) || runs(value).any(|run| run.len() >= 12 && has_letter_and_digit(run))
}

/// Whether a value is a secret by its look alone. Commit hashes, UUIDs and host names are not.
pub fn looks_generated(value: &str) -> bool {
    let is_generated = |run: &str| {
        if run.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return run.len() >= 32 && ![40, 64].contains(&run.len());
        }
        has_letter_and_digit(run) && (run.len() >= 20 || (run.len() >= 12 && has_both_cases(run)))
    };
    let is_one_word = value.chars().all(|c| c.is_ascii_graphic());
    is_one_word && (runs(value).any(is_generated) || (is_random(value) && has_both_cases(value)))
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
            value.len() >= MIN_LENGTH || (value.len() >= 6 && has_letter_and_digit(value))
        }
    }
}
