//! Finds secrets by the name that they are given: `API_KEY = "…"`, `TOKEN=…`, `--password …` and headers.
//!
//! Most assignments to a name such as `token` are ordinary code, so the rule is strictest where
//! the value could be an expression.

use super::rules::{self, NameKind};

/// Only this much of a name, and of a value without quotes, is judged. That keeps the time linear.
const MAX_NAME: usize = 64;
const MAX_BARE_VALUE: usize = 128;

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

/// The secret values that are assigned in one line.
pub fn find(line: &str) -> Vec<&str> {
    let mut secrets = Vec::new();
    secrets.extend(short_flag_password(line));
    let mut searched_to = 0;
    for (at, sign) in line.match_indices(['=', ':', ' ']) {
        if at < searched_to {
            continue;
        }
        let (before, after) = (&line[..at], &line[at + 1..]);
        let secret = if sign == " " {
            argument(before, after)
        } else {
            assigned(before, sign, after)
        };
        if let Some(secret) = secret {
            let judged = super::range_in(line, secret);
            searched_to = judged.end
                + line[judged.end..]
                    .bytes()
                    .take_while(is_in_bare_value)
                    .count();
            secrets.push(&line[judged.start..searched_to]);
        }
    }
    secrets
}

/// The password after a one-letter flag, which only the program's name gives away: `mysql -pSECRET`,
/// `sshpass -p SECRET`, `redis-cli -a SECRET` or `curl -u user:SECRET`.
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

/// The secret after a flag such as `--token`, or after the scheme of an `Authorization` header.
fn argument<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let name = name_at_end(before);
    let kind = match name {
        "Bearer" | "Basic" => NameKind::Secret,
        _ if name.starts_with("--") => rules::name_kind(name),
        _ => return None,
    };
    let value = quoted_value(after).unwrap_or_else(|| bare_value(after));
    Some(value).filter(|value| is_secret(name, kind, Form::Argument, value))
}

/// The secret after an `=` or a `:`.
fn assigned<'a>(before: &str, sign: &str, after: &'a str) -> Option<&'a str> {
    if after.starts_with([':', '=', '/']) && sign == ":" && !after.starts_with("= ") {
        return None;
    }
    let name = assigned_name(before);
    let rest = after.trim_start_matches(['=', '>']).trim_start();
    let is_short = rest
        .bytes()
        .take(6)
        .take_while(u8::is_ascii_graphic)
        .count()
        < 6;
    if name.is_empty() || is_short {
        return None;
    }
    let kind = rules::name_kind(name);
    let is_tight = sign == "=" && before.ends_with(name) && rest.len() == after.len();
    let is_upper_case = !name.contains(|c: char| c.is_ascii_lowercase());
    if kind == NameKind::Setting || (kind == NameKind::Neutral && !(is_tight && is_upper_case)) {
        return None;
    }
    if let Some(value) = quoted_value(rest) {
        return Some(value).filter(|value| is_secret(name, kind, Form::Quoted, value));
    }
    let value = bare_value(rest);
    let following = &rest[value.len()..];
    let is_in_query = before
        .strip_suffix(name)
        .is_some_and(|start| start.ends_with(['?', '&', ';']));
    let form = match sign {
        _ if following.starts_with(['(', '[']) => return None,
        "=" if is_tight && (is_upper_case || is_in_query || name.starts_with('-')) => {
            Form::Variable
        }
        "=" if is_tight && !following.starts_with([',', ')']) => Form::Field,
        ":" if name.contains('-') => Form::Argument,
        ":" if following.trim_start().is_empty() => Form::Field,
        _ => Form::Expression,
    };
    Some(value).filter(|value| is_secret(name, kind, form, value))
}

fn name_at_end(text: &str) -> &str {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let length = text
        .bytes()
        .rev()
        .take(MAX_NAME)
        .take_while(is_in_name)
        .count();
    &text[text.len() - length..]
}

/// The name before a sign. It may be quoted, or have a type as in `API_KEY: &str =`.
fn assigned_name(before: &str) -> &str {
    let before = before.trim_end().trim_end_matches(['"', '\'', '\\', ']']);
    let name = name_at_end(before);
    if ["str", "string", "String"].contains(&name) {
        let start = before[..before.len() - name.len()].trim_end_matches("'static ");
        return name_at_end(start.trim_end_matches([' ', '&', ':']));
    }
    name
}

/// The content of the string literal that `text` starts with. Its quotes may be escaped, as they are inside JSON.
fn quoted_value(text: &str) -> Option<&str> {
    let text = text.strip_prefix(['\\', 'b', 'r', '@']).unwrap_or(text);
    let quote = text.bytes().next().filter(|byte| b"\"'`".contains(byte))?;
    let content = &text[1..];
    // A line that was cut short has no closing quote.
    let length = content.bytes().position(|byte| byte == quote);
    Some(length.map_or_else(
        || bare_value(content),
        |length| content[..length].trim_end_matches('\\'),
    ))
}

fn bare_value(text: &str) -> &str {
    &text[..text
        .bytes()
        .take(MAX_BARE_VALUE)
        .take_while(is_in_bare_value)
        .count()]
}

fn is_in_bare_value(byte: &u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'`\\&;,|()[]<>{}".contains(byte)
}

fn is_secret(name: &str, kind: NameKind, form: Form, value: &str) -> bool {
    let is_one_word = value.len() >= 6 && !value.contains(char::is_whitespace);
    if !is_one_word || value.starts_with('-') || value.contains("://") {
        return false;
    }
    if rules::is_placeholder(value)
        || rules::is_path(value)
        || is_format_or_pattern(value)
        || is_version_or_constant(value)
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
            is_mixed || (value.len() >= 12 && !is_name(name, value))
        }
        (NameKind::Secret, Form::Variable) => is_mixed || is_long_number || !is_name(name, value),
        (NameKind::Secret, Form::Argument) => is_mixed || rules::is_random(value),
        (NameKind::Secret, Form::Field) => {
            rules::is_random(value) || (is_mixed && !is_type_or_variable(value))
        }
    }
}

/// Whether a value is such as `user-{id}` or `^[a-z0-9]+$`.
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

/// Whether a value is such as `settings.oauth2_key`.
fn is_dotted_name(value: &str) -> bool {
    let is_identifier = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && part.len() < 32
    };
    value.contains('.') && value.split('.').all(is_identifier)
}

/// Whether a value is such as `Ed25519PrivateKey` or `sha256_digest`.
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

/// Whether a value is such as `^1.2.0-beta.1` or `TRAFFIC_SECRET_0`.
fn is_version_or_constant(value: &str) -> bool {
    let numbers: Vec<&str> = value
        .trim_start_matches(['=', '^', '~', '>', 'v'])
        .split(['.', '-'])
        .take(3)
        .collect();
    let is_version =
        numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u16>().is_ok());
    let is_upper_case_word = |part: &str| part.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_constant = value.contains('_')
        && value
            .split('_')
            .all(|part| is_upper_case_word(part) || part.parse::<u8>().is_ok());
    (is_version && value.contains('.')) || is_constant
}

/// Whether a value without digits is a name or a message, as in `ACCESS_TOKEN = "access_token"` and
/// `PASSWORD_ERROR = "passwordMismatch"`.
fn is_name(name: &str, value: &str) -> bool {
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
