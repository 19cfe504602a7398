//! The criterion `infrastructure`: does the change alter the build, CI, deployment or security
//! configuration?

use super::{MAX_NAMED, list_paths};
use crate::kinds::risk::rubric::facts::Facts;
use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Category, Signal};
use crate::text::spelling::some_of;

/// Rates the change's edits to configuration. Any such edit is elevated. Removing or weakening a
/// critical file, such as a manifest or a CI workflow, is severe unless the change's stated task
/// asks for it.
pub fn rate(facts: &Facts) -> Finding {
    if !facts.unrequested_critical_edits.is_empty() {
        let edits = some_of(&facts.unrequested_critical_edits, MAX_NAMED);
        return Signal::Severe.because(format!("without the objective's support, {edits}"));
    }

    let configuration: Vec<_> = facts
        .files
        .iter()
        .filter(|file| file.category == Category::Config || file.role.is_some())
        .collect();
    if configuration.is_empty() {
        return Signal::None.because("no configuration changes");
    }
    Signal::Elevated.because(format!(
        "configuration changes: {}",
        list_paths(&configuration)
    ))
}
