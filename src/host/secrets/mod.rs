//! Decides what is a secret, and masks it in everything that leaves the process.
//!
//! A secret is found in two ways. Its value is *known*, because it was learned from the environment
//! or from a file. Or it has a secret's *shape* where it stands, such as a provider's token or a
//! password in a URL. Drills work on the real text, and only output is masked:
//!
//! | Output | Function |
//! |---|---|
//! | The terminal and the log | [`mask`], in `output::printable` |
//! | Reports, every `--json`, baselines, evidence and the cache | [`mask_json`] |
//! | Prompts and fixtures | [`disguise`] |
//! | Patches | [`patch::without_secrets`] |

mod assignments;
pub mod file_names;
pub mod ids;
mod json;
mod known;
pub mod patch;
mod rules;
mod shapes;
mod stand_in;
#[cfg(test)]
mod tests;
mod urls;
mod variables;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::sync::LazyLock;

use parking_lot::RwLock;

pub use json::{disguise_document, disguise_json, mask_document, mask_json, masked_copy};
use known::KnownValues;
pub use stand_in::FILLER;

/// What a report shows in place of a secret.
pub const MARKER: &str = "[key]";

/// What a report shows in place of the random part of a fake secret that a drill planted.
const PLANTED_MARKER: &str = "[planted]";

/// The values that have been learned so far.
#[derive(Default)]
struct Registry {
    /// The user's secrets.
    real: KnownValues,
    /// The random parts of the fake secrets that drills planted.
    planted: KnownValues,
}

/// Starts with the secrets of our own environment, which every command inherits and any may print.
static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(|| {
    let mut registry = Registry::default();
    for (name, value) in std::env::vars_os() {
        for secret in variables::secrets_in(&name.to_string_lossy(), &value.to_string_lossy()) {
            registry.real.add_secret(&secret);
        }
    }
    RwLock::new(registry)
});

/// Masks each of these secrets from now on.
fn learn_all(secrets: &[String]) {
    for secret in secrets {
        REGISTRY.write().real.add_secret(secret);
    }
}

/// Masks this value from now on, whatever it looks like, unless it is too short to tell from other text.
pub fn learn_value(value: &str) {
    if value.len() >= rules::MIN_LENGTH {
        REGISTRY.write().real.add_secret(value);
    }
}

/// Masks from now on whatever is secret in a variable, a header or a setting.
pub fn learn_variable(name: &str, value: &str) {
    learn_all(&variables::secrets_in(name, value));
}

/// Masks from now on the secrets in a tree of settings, at any depth.
pub fn learn_settings(settings: &serde_json::Value) {
    learn_all(&variables::secrets_in_settings(settings));
}

/// Masks from now on the secrets that are written into a command, also where they are printed alone.
pub fn learn_command(command: &str) {
    learn_all(&variables::secrets_in_command(command));
}

/// Masks from now on the secrets that are written into source code, also where they are printed alone.
pub fn learn_source(source: &str) {
    learn_all(&variables::secrets_in_source(source));
}

/// Masks from now on the random parts of a fake secret, which would make scanners flag a report.
pub fn learn_planted(random_parts: &[String]) {
    for part in random_parts {
        REGISTRY.write().planted.add_prefixes(part);
    }
}

/// Stops masking a known value that is also the name of one of the project's files or folders.
/// A password such as `shop_backend` would otherwise break every path and id in a report.
pub fn allow_file_names<'a>(names: impl Iterator<Item = &'a str>) {
    let mut registry = REGISTRY.write();
    for name in names {
        for found in registry.real.find(name) {
            if !rules::has_generated_part(&name[found.clone()]) {
                registry.real.remove(&name[found]);
            }
        }
    }
}

/// Replaces each secret with [`MARKER`], and keeps the number of lines.
/// Call it before text is escaped or shortened, which can leave a secret unrecognisable.
pub fn mask(text: &str) -> String {
    let planted = REGISTRY.read().planted.find(text);
    let text = replace(text, planted, |_| PLANTED_MARKER.to_owned());
    replace(&text, find(&text), |_| MARKER.to_owned())
}

/// Copies text of any length with its secrets masked, many whole lines at a time.
pub fn copy_masked(from: impl Read, mut to: impl Write) -> io::Result<()> {
    const BATCH_BYTES: u64 = 4 << 20;
    let mut from = BufReader::new(from);
    loop {
        let mut batch = Vec::new();
        from.by_ref().take(BATCH_BYTES).read_to_end(&mut batch)?;
        // Read on to the end of the line, so that no secret is split between two batches.
        from.by_ref()
            .take(BATCH_BYTES)
            .read_until(b'\n', &mut batch)?;
        if batch.is_empty() {
            return Ok(());
        }
        to.write_all(mask(&String::from_utf8_lossy(&batch)).as_bytes())?;
    }
}

/// Replaces each secret with a stand-in of the same shape, so that a judge still sees that it is one.
pub fn disguise(text: &str) -> String {
    replace(text, find(text), stand_in::for_secret)
}

/// Whether `text` holds a secret of the user's. A planted one counts only if it has a secret's shape.
pub fn contains_secret(text: &str) -> bool {
    !find(text).is_empty()
}

/// Returns where `text` has a known secret, or something of a secret's shape. Ranges may overlap.
fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = REGISTRY.read().real.find(text);
    found.extend(shapes::find(text));
    found
}

/// Replaces the ranges, which may overlap and come in any order.
fn replace(text: &str, ranges: Vec<Range<usize>>, replacement: impl Fn(&str) -> String) -> String {
    let mut replaced = String::with_capacity(text.len());
    let mut copied_to = 0;
    for range in merge_ranges(ranges) {
        replaced.push_str(&text[copied_to..range.start]);
        copied_to = range.end;
        replaced.push_str(&replacement(&text[range]));
    }
    replaced.push_str(&text[copied_to..]);
    replaced
}

/// Sorts the ranges, and joins those that overlap or touch.
fn merge_ranges(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

/// Returns where `part`, which must be a slice of `text`, lies in it.
fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
