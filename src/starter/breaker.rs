//! Adds a circuit breaker to the starter config, with the settings that the project passes to
//! `loop-context`.
//!
//! `loop-context` is the command that stops an agent's loop when it stalls or overspends. Its
//! *notifier* is the command that it is given with `--on-exceed`.

use std::path::Path;

use anyhow::Result;

use super::Draft;
use super::yaml::quoted;
use crate::config::callers::{self, LOOP_CONTEXT};
use crate::config::text::read_leniently;
use crate::host::checkout::Checkout;
use crate::host::secrets;
use crate::text::{pattern, shell};

/// Each numeric flag of `loop-context`, and the config key for the same setting.
const KEYS_BY_FLAG: [(&str, &str); 5] = [
    ("--stagnation", "stagnationThreshold"),
    ("--no-progress", "noProgressThreshold"),
    ("--token-budget", "tokenBudget"),
    ("--max-iterations", "maxIterations"),
    ("--similarity-threshold", "similarityThreshold"),
];

/// Adds the breaker to the draft, and any notifier as a comment, if the project calls
/// `loop-context` anywhere.
pub fn add_breaker(draft: &mut Draft, checkout: &Checkout) -> Result<()> {
    let Some(caller) = callers::find(checkout, &[LOOP_CONTEXT])? else {
        return Ok(());
    };
    draft.line(format!(
        "  breaker:  # from the loop-context call in {}",
        quoted(&caller.file)
    ));
    for (flag, key) in KEYS_BY_FLAG {
        if let Some(value) = flag_value(flag, &caller.arguments)
            && value.parse::<f64>().is_ok()
        {
            draft.line(format!("    {key}: {value}"));
        }
    }
    if let Some(command) = flag_value("--on-exceed", &caller.arguments) {
        suggest_notifier(draft, command, &checkout.root);
    }
    Ok(())
}

/// Adds the notifier as a comment, because we can only guess which variable holds the address that
/// it sends to.
fn suggest_notifier(draft: &mut Draft, command: &str, root: &Path) {
    let scripts: String = shell::words(command)
        .iter()
        .map(|word| read_leniently(&root.join(word)))
        .collect();
    // Matches `SLACK_WEBHOOK` and `PAGER_URL`.
    let url_variable = pattern!(r"\b[A-Z_]*(WEBHOOK|_URL)[A-Z_]*\b");
    let variable = url_variable
        .find(&scripts)
        .map_or("WEBHOOK_URL", |name| name.as_str());

    draft.line(format!(
        "  # notifier: {{ command: {}, urlEnv: {variable} }}",
        quoted(&secrets::mask(command))
    ));
    draft.note(format!(
        "The notifier is commented out. Check that it sends only to ${variable} before you turn it on."
    ));
}

/// Returns the value of `--flag value` or `--flag=value`.
fn flag_value<'a>(flag: &str, arguments: &'a [String]) -> Option<&'a str> {
    if let Some(pair) = arguments.windows(2).find(|pair| pair[0] == flag) {
        return Some(&pair[1]);
    }
    arguments
        .iter()
        .find_map(|word| word.strip_prefix(flag)?.strip_prefix('='))
}
