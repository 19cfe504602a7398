//! Finds the secret parts of URLs: passwords, keys in place of a user, and the paths of webhooks.

use percent_encoding::percent_decode_str;

use super::rules;

/// What follows the `://` of each URL in a text, split into its parts.
struct Url<'a> {
    /// What stands before the `@`.
    login: Option<&'a str>,
    host: &'a str,
    /// Without the query.
    path: &'a str,
}

fn urls(text: &str) -> impl Iterator<Item = Url<'_>> {
    text.split("://").skip(1).map(|rest| {
        let rest = rest
            .split(|c: char| c.is_whitespace() || "\"'`<>\\".contains(c))
            .next()
            .unwrap_or(rest);
        let (login, address) = split_login(rest);
        let (host, path) = address
            .split_once('/')
            .unwrap_or((address, &address[address.len()..]));
        let path = path
            .split(['?', '#', ')', ',', ';', '|', '&', ']'])
            .next()
            .unwrap_or(path);
        Url {
            login,
            host,
            path: path.trim_end_matches(['.', ':']),
        }
    })
}

/// Splits `user:password@host/path` at its `@`. People leave an `@` or a `/` in a password unescaped.
fn split_login(url: &str) -> (Option<&str>, &str) {
    let authority = url.split('/').next().unwrap_or(url);
    let is_port = |text: &str| {
        text.bytes().all(|byte| byte.is_ascii_digit()) || text.contains(['$', '{', '%', ']'])
    };
    let at = match (authority.rfind('@'), authority.split_once(':')) {
        (None, Some((_, after_colon))) if !is_port(after_colon) => url.find('@'),
        (at, _) => at,
    };
    at.map_or((None, url), |at| (Some(&url[..at]), &url[at + 1..]))
}

impl<'a> Url<'a> {
    fn secret_of_login(&self) -> Option<&'a str> {
        // A bracket shows that this is a pattern for URLs.
        let login = self
            .login
            .filter(|login| !login.starts_with(['(', ')', '[']))?;
        let secret = match login.split_once(':') {
            Some((user, "" | "x-oauth-basic")) => user,
            Some((_, password)) => {
                return Some(password).filter(|password| !rules::is_placeholder(password));
            }
            None => login,
        };
        let is_key = secret.len() >= rules::MIN_LENGTH && rules::has_letter_and_digit(secret);
        Some(secret).filter(|secret| is_key && !rules::is_placeholder(secret))
    }

    /// Whether knowing the address is enough to post to it.
    fn is_webhook(&self) -> bool {
        let is_hook =
            |word: &str| ["hook", "hooks", "webhook", "webhooks", "webhookb2"].contains(&word);
        rules::runs(self.host).any(is_hook)
            || self
                .path
                .split('/')
                .any(|segment| segment.contains("webhook"))
    }

    fn segments(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.path
            .split('/')
            .filter(|segment| !segment.is_empty() && !rules::is_placeholder(segment))
    }
}

/// The secret parts of each URL in `text`. Secrets in a query are assignments, and are found as those.
pub fn find(text: &str) -> Vec<&str> {
    let mut secrets = Vec::new();
    for url in urls(text) {
        secrets.extend(url.secret_of_login());
        if url.is_webhook() {
            secrets.extend(url.segments().filter(|segment| is_webhook_key(segment)));
        }
    }
    secrets
}

/// A commit hash is none, so that a link to a file about webhooks stays whole.
fn is_webhook_key(segment: &str) -> bool {
    let is_commit = segment.len() == 40 && segment.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_key = |run: &str| {
        run.len() >= 16 || (run.len() >= rules::MIN_LENGTH && rules::has_letter_and_digit(run))
    };
    rules::runs(segment).any(is_key) && !is_commit
}

/// The segments of each URL's path that look generated, whatever the host.
pub fn generated_segments(text: &str) -> Vec<&str> {
    let is_uuid = |segment: &str| {
        segment.len() == 36 && segment.split('-').map(str::len).eq([8, 4, 4, 4, 12])
    };
    let segments = urls(text).flat_map(|url| url.segments());
    segments
        .filter(|segment| rules::looks_generated(segment) || is_uuid(segment))
        .collect()
}

/// The last segment of the path of the first URL in `text`, unless it is made of plain words.
pub fn last_segment(text: &str) -> Option<&str> {
    let last = urls(text).next()?.segments().last()?;
    let is_words = last
        .chars()
        .all(|c| c.is_ascii_lowercase() || "-_.".contains(c));
    if is_words { None } else { Some(last) }
}

pub fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
