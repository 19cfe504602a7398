//! A set of values to search text for, in time that does not grow with their number.
//!
//! Values are added all through a run, so this is a hash table, and not an automaton that would be rebuilt each time.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::rules;

/// Values are looked up by this many of their first bytes, so none may be shorter.
const PREFIX_LENGTH: usize = 6;

/// This much of a generated secret is masked by itself, since that is what remains where output was cut or wrapped.
const FRAGMENT_LENGTH: usize = 16;

/// The characters that URL encoders escape: all but letters, digits and `-_.~`.
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// The values that are masked wherever they appear.
#[derive(Default)]
pub struct KnownValues {
    values: HashSet<Box<str>>,
    /// The lengths of the values that start with these bytes.
    lengths: HashMap<[u8; PREFIX_LENGTH], BTreeSet<usize>>,
}

impl KnownValues {
    /// Adds exactly this value, unless it is too short to be looked up.
    fn add(&mut self, value: &str) {
        if let Some(start) = value.as_bytes().first_chunk() {
            self.lengths.entry(*start).or_default().insert(value.len());
            self.values.insert(value.into());
        }
    }

    /// Adds a secret, the forms in which programs escape it, and its fragments.
    pub fn add_secret(&mut self, secret: &str) {
        if self.values.contains(secret) {
            return;
        }
        self.add(secret);
        for form in escaped_forms(secret) {
            self.add(&form);
        }
        // A fragment of a phrase such as `correct-horse-battery` could also be ordinary text.
        for start in 0..secret.len() {
            if let Some(fragment) = secret.get(start..start + FRAGMENT_LENGTH)
                && (rules::has_letter_and_digit(fragment)
                    || rules::is_random(secret)
                    || !secret.contains(['-', '_', ' ']))
            {
                self.add(fragment);
            }
        }
    }

    /// Adds a value and each start of it, since a scanner shows only the first characters of what it found.
    pub fn add_prefixes(&mut self, value: &str) {
        for prefix in (PREFIX_LENGTH..=value.len()).filter_map(|length| value.get(..length)) {
            self.add(prefix);
        }
    }

    /// Stops finding exactly this value. Its escaped forms and fragments are still found.
    pub fn remove(&mut self, value: &str) {
        self.values.remove(value);
    }

    /// Returns the longest value at each place in `text` where one starts. The ranges may overlap.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if self.values.is_empty() {
            return found;
        }
        for (at, start) in text.as_bytes().array_windows::<PREFIX_LENGTH>().enumerate() {
            let Some(lengths) = self.lengths.get(start) else {
                continue;
            };
            for length in lengths.iter().rev() {
                if let Some(candidate) = text.get(at..at + length)
                    && self.values.contains(candidate)
                {
                    found.push(at..at + length);
                    break;
                }
            }
        }
        found
    }
}

/// Returns a secret as JSON, URLs, HTML and shells write it.
fn escaped_forms(secret: &str) -> [String; 5] {
    let in_json = serde_json::Value::from(secret).to_string();
    [
        in_json[1..in_json.len() - 1].to_owned(),
        secret.replace('/', "\\/"),
        utf8_percent_encode(secret, ESCAPED_IN_URLS).to_string(),
        quick_xml::escape::escape(secret).into_owned(),
        secret.replace('\'', "'\\''"),
    ]
}
