//! Reads the trace that git writes to `GIT_TRACE2_EVENT`, to learn which hook failed and how.
//!
//! Git exits 1 whether a hook refuses or crashes. Only its trace tells the two apart.

use serde_json::Value;

use crate::host::ending::Ending;

/// A hook that did not exit 0.
pub struct HookFailure {
    /// Its name, if the trace gives that.
    pub hook: Option<String>,
    pub ending: Ending,
}

/// Returns the first hook that failed in a trace, which has one JSON event on each line.
pub fn first_hook_failure(trace: &[u8]) -> Option<HookFailure> {
    let mut events: Vec<Value> = trace
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect();
    // The git commands that a hook runs write to the same file, each under a session id of its own.
    let session_id = events.first()?["sid"].clone();
    events.retain(|event| event["sid"] == session_id);

    for exit in events.iter().filter(|event| event["event"] == "child_exit") {
        // Only the event that starts a child process says whether it is a hook, and which.
        let hook_start = events
            .iter()
            .find(|event| event["child_class"] == "hook" && event["child_id"] == exit["child_id"]);
        if let Some(start) = hook_start
            && let Some(code) = exit["code"].as_i64()
            && code != 0
        {
            return Some(HookFailure {
                hook: start["hook_name"].as_str().map(str::to_owned),
                ending: Ending::reported(code),
            });
        }
    }
    None
}
