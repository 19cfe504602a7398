//! Recognising a secret, and taking it out of a text.

use std::ops::Range;

use regex::Captures;

use crate::text::pattern;

/// Whether a variable holds a credential. A short word such as `postgres`, or the path of a key,
/// is no secret, and blanking it would garble what surrounds it.
pub fn is_credential(name: &str, value: &str) -> bool {
    let is_word = value.len() < 16 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_place = pattern!(r"(?i)_(file|path|dir|env|name)$").is_match(name);
    pattern!(r"(?i)key|token|secret|passw(or)?d|(^|_)pat$").is_match(name) && value.len() >= 8 && !is_word && !is_place
}

/// `text` without `key`, also where JSON or a URL has escaped it.
pub fn without_key(text: &str, key: &str) -> String {
    let in_url = key.replace('+', "%2B").replace('/', "%2F").replace('=', "%3D");
    let in_json = serde_json::Value::from(key).to_string();
    [key, &in_json[1..in_json.len() - 1], &key.replace('/', "\\/"), &in_url]
        .iter()
        .fold(text.to_owned(), |text, key| without_parts(text.replace(key, "[key]"), key))
}

/// `text` without any long stretch of `key`, which is what is left where a message was cut short.
fn without_parts(mut text: String, key: &str) -> String {
    const SHORTEST: usize = 16;
    let mut start = 0;
    while start + SHORTEST <= key.len() {
        let Some(at) = key.get(start..start + SHORTEST).and_then(|part| text.find(part)) else {
            start += SHORTEST / 2;
            continue;
        };
        let same = |ours: &mut dyn Iterator<Item = char>, theirs: &mut dyn Iterator<Item = char>| -> usize {
            ours.zip(theirs).take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
        };
        let before = same(&mut key[..start].chars().rev(), &mut text[..at].chars().rev());
        let after = same(&mut key[start..].chars(), &mut text[at..].chars());
        text = text.replace(&key[start - before..start + after], "[key]");
    }
    text
}

/// `text` without a random part of a fake secret, also where a scanner shows only its start.
pub fn without_planted(text: String, part: &str) -> String {
    const SHORTEST: usize = 6;
    if !part.get(..SHORTEST).is_some_and(|start| text.contains(start)) {
        return text;
    }
    (SHORTEST..=part.len()).rev().fold(text, |text, length| text.replace(&part[..length], "[planted]"))
}

/// `text` without the password of any `scheme://user:password@host`.
pub fn without_passwords(text: &str) -> String {
    pattern!(r"(://[^\s/:@]*:)[^\s/@]+@").replace_all(text, "${1}[key]@").into_owned()
}

/// Where credentials are written into a command: as a variable, a flag, a header, or a token of a
/// well-known shape. This is for commands only, because it would find too much in code.
fn written_keys(command: &str) -> Vec<Range<usize>> {
    let named = pattern!(r#"(?i)([\w-]*(?:key|token|secret|passw(?:or)?d)[\w-]*)((?:=|: ?| )\\?["']?)([^\s"'\\&;]+)"#);
    let shaped = pattern!(
        r"\b(?:Bearer|Basic) ([\w.~+/=-]{8,})|\b((?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA)[\w-]{12,})"
    );
    let found = named.captures_iter(command).filter(is_assigned_key).chain(shaped.captures_iter(command));
    found.filter_map(|found| Some(found.iter().flatten().last()?.range())).collect()
}

fn is_assigned_key(found: &Captures) -> bool {
    let (_, [name, sign, value]) = found.extract();
    let is_assigned = name.starts_with('-') || sign.starts_with('=') || name.contains('-') && sign.starts_with(':');
    let is_setting =
        pattern!(r"(?i)[_-](file|path|dir|env|name|budget)$").is_match(name) || value.starts_with(['$', '-']);
    is_assigned && !is_setting
}

pub fn without_written_keys(command: &str) -> String {
    let mut places = written_keys(command);
    places.sort_by_key(|place| place.start);
    let (mut masked, mut done) = (String::new(), 0);
    for place in places {
        if place.start >= done {
            masked += &format!("{}[key]", &command[done..place.start]);
        }
        done = done.max(place.end);
    }
    masked + &command[done..]
}

/// Those of a command's written keys that are unusual enough to be blanked wherever they appear.
pub fn keys_in(command: &str) -> Vec<String> {
    let keys = written_keys(command).into_iter().map(|place| command[place].to_owned());
    keys.filter(|key| is_credential("key", key) && key.contains(char::is_alphabetic)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_blanked_however_it_is_escaped() {
        assert_eq!(without_key(r"ab/c+d= ab\/c+d= ab%2Fc%2Bd%3D ab", "ab/c+d="), "[key] [key] [key] ab");
        let key = "sk-0123456789abcdefghijklmnopqrstuvwxyz";
        assert_eq!(without_key(&format!("{}… …{} sk-01", &key[..30], &key[5..]), key), "[key]… …[key] sk-01");
    }

    #[test]
    fn words_paths_and_other_variables_are_no_credentials() {
        assert!(is_credential("OPENAI_API_KEY", "sk-12345678") && is_credential("db_password", "hunter22"));
        for (name, value) in
            [("DB_PASSWORD", "postgres"), ("KEY_FILE", "/etc/id.pem"), ("TOKEN", "1"), ("HOME", "/home/me")]
        {
            assert!(!is_credential(name, value), "{name}");
        }
    }

    #[test]
    fn keys_that_are_written_into_a_command_are_masked() {
        for (command, masked) in [
            ("API_KEY=abc npm test", "API_KEY=[key] npm test"),
            ("a --token abc --password='d' b", "a --token [key] --password='[key]' b"),
            (
                "curl -H 'X-Api-Key: abc' -H 'Authorization: Bearer abcdefgh'",
                "curl -H 'X-Api-Key: [key]' -H 'Authorization: Bearer [key]'",
            ),
            ("a sk-abcdefghijklm", "a [key]"),
        ] {
            assert_eq!(without_written_keys(command), masked);
        }
        let plain = "scan-secrets src --token-budget 9 KEY_FILE=a TOKEN=$T";
        assert_eq!(without_written_keys(plain), plain);
        assert_eq!(without_passwords("redis://a:b@c/0 http://h:1/@x"), "redis://a:[key]@c/0 http://h:1/@x");
    }

    #[test]
    fn sixteen_small_letters_are_no_longer_a_word() {
        assert_eq!([15, 16].map(|length| is_credential("TOKEN", &"a".repeat(length))), [false, true]);
    }
}
