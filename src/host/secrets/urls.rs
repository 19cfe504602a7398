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

/// Returns each URL in a text.
fn urls(text: &str) -> impl Iterator<Item = Url<'_>> {
    text.split("://").skip(1).map(Url::parse)
}

/// Splits `user:password@host/path` at its `@`. People leave an `@` or a `/` in a password unescaped.
fn split_login(url: &str) -> (Option<&str>, &str) {
    let authority = url.split('/').next().unwrap_or(url);
    let at_sign = match (authority.rfind('@'), authority.split_once(':')) {
        // In `user:pass/word@host`, the `@` comes after the first slash.
        (None, Some((_, after_colon))) if !could_be_port(after_colon) => url.find('@'),
        (at_sign, _) => at_sign,
    };
    match at_sign {
        Some(at) => (Some(&url[..at]), &url[at + 1..]),
        None => (None, url),
    }
}

/// Whether the text after a host's colon is a port, a placeholder for one such as `${PORT}`, or the
/// rest of an IPv6 address.
fn could_be_port(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit()) || text.contains(['$', '{', '%', ']'])
}

impl<'a> Url<'a> {
    /// Reads the URL whose `://` comes just before `text`. The text may go on after the URL.
    fn parse(text: &'a str) -> Self {
        let url = text
            .split(|c: char| c.is_whitespace() || "\"'`<>\\".contains(c))
            .next()
            .unwrap_or(text);
        let (login, address) = split_login(url);
        let (host, path) = address.split_once('/').unwrap_or((address, ""));
        let path = path
            .split(['?', '#', ')', ',', ';', '|', '&', ']'])
            .next()
            .unwrap_or(path);
        Self {
            login,
            host,
            // The punctuation of a sentence is no part of the URL.
            path: path.trim_end_matches(['.', ':']),
        }
    }

    /// Returns the password, or the key that stands in place of a user's name.
    fn secret_in_login(&self) -> Option<&'a str> {
        let login = self.login?;
        // A bracket shows that this is a pattern for URLs.
        if login.starts_with(['(', ')', '[']) {
            return None;
        }
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        // GitHub takes a token as the user, with `x-oauth-basic` as the password.
        let secret = if !matches!(password, "" | "x-oauth-basic") {
            password
        } else if user.len() >= rules::MIN_LENGTH && rules::has_letter_and_digit(user) {
            user
        } else {
            return None;
        };
        if rules::is_placeholder(secret) {
            None
        } else {
            Some(secret)
        }
    }

    /// Whether this is a webhook's address, which anyone who knows it can post to.
    fn is_webhook(&self) -> bool {
        const HOST_WORDS: [&str; 5] = ["hook", "hooks", "webhook", "webhooks", "webhookb2"];

        rules::alphanumeric_runs(self.host).any(|word| HOST_WORDS.contains(&word))
            || self.path.contains("webhook")
    }

    /// Returns the segments of the path, without empty ones and placeholders.
    fn segments(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.path
            .split('/')
            .filter(|segment| !segment.is_empty() && !rules::is_placeholder(segment))
    }
}

/// Returns the secret parts of each URL in `text`. Secrets in a query are assignments, and are found as those.
pub fn find(text: &str) -> Vec<&str> {
    let mut secrets = Vec::new();
    for url in urls(text) {
        secrets.extend(url.secret_in_login());
        if url.is_webhook() {
            secrets.extend(url.segments().filter(|segment| is_webhook_key(segment)));
        }
    }
    secrets
}

/// Whether a segment of a webhook's path looks like its key. A commit hash does not, so that a link
/// to a file about webhooks stays whole.
fn is_webhook_key(segment: &str) -> bool {
    const COMMIT_HASH_LENGTH: usize = 40;
    // A run of this length counts even if it has only letters, or only digits.
    const LONG_RUN_LENGTH: usize = 16;

    if segment.len() == COMMIT_HASH_LENGTH && segment.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return false;
    }
    rules::alphanumeric_runs(segment).any(|run| {
        run.len() >= LONG_RUN_LENGTH
            || (run.len() >= rules::MIN_LENGTH && rules::has_letter_and_digit(run))
    })
}

/// Returns the segments of each URL's path that look generated, whatever the host.
pub fn generated_segments(text: &str) -> Vec<&str> {
    urls(text)
        .flat_map(|url| url.segments())
        .filter(|segment| rules::looks_generated(segment) || has_uuid_shape(segment))
        .collect()
}

fn has_uuid_shape(segment: &str) -> bool {
    segment.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// Returns the last segment of the path of the first URL in `text`, unless it is made of plain words.
pub fn last_segment(text: &str) -> Option<&str> {
    let last = urls(text).next()?.segments().last()?;
    let is_words = last
        .chars()
        .all(|c| c.is_ascii_lowercase() || "-_.".contains(c));
    if is_words { None } else { Some(last) }
}

/// Decodes a part of a URL, such as `p%40ss` to `p@ss`.
pub fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
