//! Finds secrets by the name that they are given: `API_KEY = "…"`, `TOKEN=…`, `--password …` and headers.
//!
//! Most assignments to a name such as `token` are ordinary code, so the rule is strictest where
//! the value could be an expression.

use super::rules::{self, NameKind};

// Only this many bytes of a name, and of a value without quotes, are judged. That keeps the time
// linear in the length of the line.
const MAX_NAME: usize = 64;
const MAX_BARE_VALUE: usize = 128;

/// A string literal this long is a secret even without digits, if its name says so.
const MIN_PHRASE_LENGTH: usize = 12;

/// How a value is given to its name.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    /// A string literal, in any language.
    Quoted,
    /// `NAME=value`, `--name=value` or `?name=value`, as in a shell or a URL.
    Variable,
    /// `--name value`, `Name-Of-Header: value` or `Bearer value`.
    Argument,
    /// `name: value` up to the end of the line, as in YAML.
    Field,
    /// Anything else, which is likely to be code.
    Expression,
}

/// Returns the secret values that are assigned in one line.
pub fn find(line: &str) -> Vec<&str> {
    let mut secrets = Vec::new();
    secrets.extend(short_flag_password(line));

    let mut searched_to = 0;
    for (at, sign) in line.match_indices(['=', ':', ' ']) {
        if at < searched_to {
            continue;
        }
        let before = &line[..at];
        let after = &line[at + 1..];
        let secret = if sign == " " {
            secret_argument(before, after)
        } else {
            assigned_secret(before, sign, after)
        };
        if let Some(secret) = secret {
            // Only the start of a long value was judged, but all of it is masked.
            let judged = super::range_in(line, secret);
            let unjudged = line[judged.end..].bytes().take_while(is_in_bare_value);
            searched_to = judged.end + unjudged.count();
            secrets.push(&line[judged.start..searched_to]);
        }
    }
    secrets
}

/// Returns the password after a one-letter flag, which only the program's name gives away:
/// `mysql -pSECRET`, `sshpass -p SECRET`, `redis-cli -a SECRET` or `curl -u user:SECRET`.
fn short_flag_password(line: &str) -> Option<&str> {
    const FLAGS: [(&str, &str); 8] = [
        ("mysql", " -p"),
        ("mariadb", " -p"),
        ("mongo", " -p"),
        ("sshpass", " -p"),
        (" login", " -p"),
        ("sqlcmd", " -P"),
        ("redis-cli", " -a"),
        ("curl", " -u"),
    ];
    if !line.contains(" -") {
        return None;
    }
    for (program, flag) in FLAGS {
        let Some((_, arguments)) = line.split_once(program) else {
            continue;
        };
        let Some((_, after)) = arguments.split_once(flag) else {
            continue;
        };
        let after = after.trim_start();
        let mut value = quoted_value(after).unwrap_or_else(|| bare_value(after));
        if program == "curl" {
            value = value.split_once(':').map_or("", |(_, password)| password);
        }
        // In a permission rule, `:*` follows the command.
        value = value.trim_end_matches(":*");
        if is_secret("password", NameKind::Secret, Form::Argument, value) {
            return Some(value);
        }
    }
    None
}

/// Returns the secret after a flag such as `--token`, or after the scheme of an `Authorization`
/// header. `before` and `after` are the text on each side of a space.
fn secret_argument<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let name = name_at_end(before);
    let kind = match name {
        "Bearer" | "Basic" => NameKind::Secret,
        _ if name.starts_with("--") => rules::name_kind(name),
        _ => return None,
    };
    let value = quoted_value(after).unwrap_or_else(|| bare_value(after));
    if is_secret(name, kind, Form::Argument, value) {
        Some(value)
    } else {
        None
    }
}

/// Returns the secret after `sign`, which is `=` or `:`. `before` and `after` are the text on each
/// side of it.
fn assigned_secret<'a>(before: &str, sign: &str, after: &'a str) -> Option<&'a str> {
    // `a::b` and `https://` assign nothing, but `a := b` does.
    if sign == ":" && after.starts_with([':', '=', '/']) && !after.starts_with("= ") {
        return None;
    }
    let name = assigned_name(before);
    let rest = after.trim_start_matches(['=', '>']).trim_start();
    if name.is_empty() || !could_start_with_secret(rest) {
        return None;
    }

    let kind = rules::name_kind(name);
    // Shells and URLs write `name=value` without spaces, and code usually does not.
    let is_unspaced = sign == "=" && before.ends_with(name) && rest.len() == after.len();
    let is_upper_case = !name.contains(|c: char| c.is_ascii_lowercase());
    let is_shell_variable = is_unspaced && is_upper_case;
    if kind == NameKind::Setting || (kind == NameKind::Neutral && !is_shell_variable) {
        return None;
    }

    let (value, form) = if let Some(value) = quoted_value(rest) {
        (value, Form::Quoted)
    } else {
        let value = bare_value(rest);
        let following = &rest[value.len()..];
        // A call or an index, as in `token = next_token()`, is code.
        if following.starts_with(['(', '[']) {
            return None;
        }
        let is_variable = is_upper_case || name.starts_with('-') || is_in_query(before, name);
        let form = match sign {
            "=" if is_unspaced && is_variable => Form::Variable,
            // A `,` or `)` after the value shows a keyword argument, as in `f(token=token)`.
            "=" if is_unspaced && !following.starts_with([',', ')']) => Form::Field,
            ":" if name.contains('-') => Form::Argument,
            ":" if following.trim_start().is_empty() => Form::Field,
            _ => Form::Expression,
        };
        (value, form)
    };
    if is_secret(name, kind, form, value) {
        Some(value)
    } else {
        None
    }
}

/// Whether `text` starts with as many visible characters as the shortest secret has.
fn could_start_with_secret(text: &str) -> bool {
    text.as_bytes()
        .get(..rules::MIN_NAMED_LENGTH)
        .is_some_and(|start| start.iter().all(u8::is_ascii_graphic))
}

/// Whether the `name` that `before` ends in is a parameter of a URL or of a connection string.
fn is_in_query(before: &str, name: &str) -> bool {
    before
        .strip_suffix(name)
        .is_some_and(|start| start.ends_with(['?', '&', ';']))
}

/// Returns the name of a variable, flag or header that `text` ends in. It may be empty.
fn name_at_end(text: &str) -> &str {
    let length = text
        .bytes()
        .rev()
        .take(MAX_NAME)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte))
        .count();
    &text[text.len() - length..]
}

/// Returns the name before an `=` or a `:`. It may be quoted, or have a type as in `API_KEY: &str =`.
fn assigned_name(before: &str) -> &str {
    let before = before.trim_end().trim_end_matches(['"', '\'', '\\', ']']);
    let name = name_at_end(before);
    if ["str", "string", "String"].contains(&name) {
        let start = before[..before.len() - name.len()].trim_end_matches("'static ");
        return name_at_end(start.trim_end_matches([' ', '&', ':']));
    }
    name
}

/// Returns the content of the string literal that `text` starts with, if it does. The literal may
/// have a prefix, as in `b"…"`, and its quotes may be escaped, as they are inside JSON.
fn quoted_value(text: &str) -> Option<&str> {
    let text = text.strip_prefix(['\\', 'b', 'r', '@']).unwrap_or(text);
    let quote = text.bytes().next().filter(|byte| b"\"'`".contains(byte))?;
    let content = &text[1..];
    match content.bytes().position(|byte| byte == quote) {
        Some(length) => Some(content[..length].trim_end_matches('\\')),
        // A line that was cut short has no closing quote.
        None => Some(bare_value(content)),
    }
}

/// Returns the value without quotes that `text` starts with. A space, quote or bracket ends it.
fn bare_value(text: &str) -> &str {
    let length = text
        .bytes()
        .take(MAX_BARE_VALUE)
        .take_while(is_in_bare_value)
        .count();
    &text[..length]
}

fn is_in_bare_value(byte: &u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'`\\&;,|()[]<>{}".contains(byte)
}

/// Whether an assigned value is a secret. The less that its name and its form say so, the more it
/// has to look like one.
fn is_secret(name: &str, kind: NameKind, form: Form, value: &str) -> bool {
    let is_one_word =
        value.len() >= rules::MIN_NAMED_LENGTH && !value.contains(char::is_whitespace);
    if !is_one_word || value.starts_with('-') || value.contains("://") {
        return false;
    }
    if rules::is_placeholder(value)
        || rules::is_path(value)
        || is_format_or_pattern(value)
        || is_version(value)
        || is_constant(value)
    {
        return false;
    }

    let is_mixed = value.len() >= rules::MIN_LENGTH && rules::has_letter_and_digit(value);
    let is_long_number =
        value.len() >= rules::MIN_LENGTH && value.bytes().all(|byte| byte.is_ascii_digit());
    match (kind, form) {
        (NameKind::Setting, _) => false,
        (NameKind::Neutral, _) => form != Form::Argument && rules::looks_generated(value),
        (_, Form::Expression) => rules::is_random(value) && !is_dotted_name(value) && is_mixed,
        (_, Form::Field) if is_dotted_name(value) => false,
        (NameKind::Ambiguous, Form::Variable | Form::Argument) => is_mixed,
        (NameKind::Ambiguous, _) if name.eq_ignore_ascii_case("token") && form == Form::Quoted => {
            is_mixed
        }
        (NameKind::Ambiguous, _) => rules::has_generated_part(value),
        (NameKind::Secret, Form::Quoted) => {
            is_mixed || (value.len() >= MIN_PHRASE_LENGTH && !is_name_or_message(name, value))
        }
        (NameKind::Secret, Form::Variable) => {
            is_mixed || is_long_number || !is_name_or_message(name, value)
        }
        (NameKind::Secret, Form::Argument) => is_mixed || rules::is_random(value),
        (NameKind::Secret, Form::Field) => {
            rules::is_random(value) || (is_mixed && !is_type_or_variable(value))
        }
    }
}

/// Whether a value is a format string such as `user-{id}`, or a pattern such as `^[a-z0-9]+$`.
fn is_format_or_pattern(value: &str) -> bool {
    let has_slot = value
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split_once('}'))
        .any(|(slot, _)| {
            slot.chars()
                .all(|c| c.is_ascii_alphanumeric() || "_.,:".contains(c))
        });
    let has_mark = ["a-z", "A-Z", "0-9", "%s", ".*", "\\w", "\\s"]
        .iter()
        .any(|mark| value.contains(mark));
    has_slot || (has_mark && !rules::is_random(value))
}

/// Whether a value is a path of identifiers, such as `settings.oauth2_key`.
fn is_dotted_name(value: &str) -> bool {
    // A longer part is more likely a piece of a token with dots in it.
    const MAX_IDENTIFIER_LENGTH: usize = 31;

    value.contains('.')
        && value.split('.').all(|part| {
            part.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && part.len() <= MAX_IDENTIFIER_LENGTH
        })
}

/// Whether a value is a type such as `Ed25519PrivateKey`, or a variable such as `sha256_digest`.
fn is_type_or_variable(value: &str) -> bool {
    let is_identifier = value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let ends_in_word = value
        .bytes()
        .rev()
        .take(3)
        .all(|byte| byte.is_ascii_alphabetic());
    is_identifier
        && ends_in_word
        && (value.contains('_') || value.starts_with(|c: char| c.is_ascii_uppercase()))
}

/// Whether a value is a version or a range of versions, such as `^1.2.0-beta.1`.
fn is_version(value: &str) -> bool {
    let numbers: Vec<&str> = value
        .trim_start_matches(['=', '^', '~', '>', 'v'])
        .split(['.', '-'])
        .take(3)
        .collect();
    value.contains('.')
        && numbers.len() == 3
        && numbers.iter().all(|number| number.parse::<u16>().is_ok())
}

/// Whether a value is the name of a constant, such as `TRAFFIC_SECRET_0`.
fn is_constant(value: &str) -> bool {
    value.contains('_')
        && value.split('_').all(|part| {
            part.bytes().all(|byte| byte.is_ascii_uppercase()) || part.parse::<u8>().is_ok()
        })
}

/// Whether a value without digits is a name or a message, as in `ACCESS_TOKEN = "access_token"` and
/// `PASSWORD_ERROR = "passwordMismatch"`.
fn is_name_or_message(name: &str, value: &str) -> bool {
    let name_words = rules::words(name);
    let ends_in_secret = name_words
        .last()
        .is_some_and(|last| rules::name_kind(last) >= NameKind::Ambiguous);
    let repeats_name = rules::words(value)
        .iter()
        .all(|word| name_words.contains(word));
    let is_snake_case = value.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    let names_a_secret = is_snake_case && rules::name_kind(value) != NameKind::Neutral;
    let is_worded = !ends_in_secret || repeats_name || names_a_secret || is_dotted_name(value);
    is_worded && !rules::is_random(value)
}
