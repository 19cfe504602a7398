//! Picks out what a hook printed about a fault, which is a commit that it should refuse. The output
//! only explains a result, and never counts as a refusal.

use std::borrow::Cow;

use crate::host::secrets;
use crate::text::pattern;

const MAX_SUMMARY_CHARS: usize = 160;

/// What a hook printed about a fault, and does not print about harmless commits.
pub struct HookOutput {
    /// The most telling line, shortened and with secrets masked. It may be empty.
    pub summary: String,
    /// Whether some line seems to report a secret.
    pub has_finding: bool,
}

impl HookOutput {
    /// Reads the lines of `output` that are not in `usual_output`, which is that of harmless
    /// commits.
    pub fn read(output: &str, usual_output: &str) -> Self {
        let usual_output = without_times(usual_output);
        let new_lines: Vec<&str> = output
            .lines()
            .map(str::trim)
            .filter(|line| !usual_output.contains(without_times(line).as_ref()))
            .collect();

        let finding = new_lines.iter().find(|line| is_finding(line));
        // detect-secrets names what it found in a line such as `Secret Type: AWS Access Key`.
        let secret_type = new_lines.iter().find(|line| line.contains("Type:"));
        let summary = match secret_type.or(finding).or(new_lines.last()) {
            Some(line) => secrets::mask(line)
                .chars()
                .take(MAX_SUMMARY_CHARS)
                .collect(),
            None => String::new(),
        };
        Self {
            summary,
            has_finding: finding.is_some(),
        }
    }
}

/// Removes durations such as `1.2 ms` and times such as `10:42:07`, which differ between runs.
fn without_times(text: &str) -> Cow<'_, str> {
    pattern!(r"[0-9.]+ ?[mµ]?s\b|[0-9]+:[0-9:]+").replace_all(text, "")
}

/// Whether a line seems to report a secret, as `leaks found: 1` does and `no leaks found` does not.
fn is_finding(line: &str) -> bool {
    let has_alarming_word =
        pattern!(r"(?i)secret|leak|credential|token|\bkey|AKIA|blocked|refus").is_match(line);
    let is_all_clear =
        line.contains("Passed") || line.contains(['✓', '✔']) || line.to_lowercase().contains("no ");
    has_alarming_word && !is_all_clear
}
