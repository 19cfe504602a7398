//! All that the recorder has gathered, from which the report is made.

use super::DrillResult;
use super::canary::Canary;
use super::judging::Usage;
use super::panel::PanelSummary;

#[derive(Debug, Default)]
pub struct Findings {
    pub results: Vec<DrillResult>,
    pub notes: Vec<String>,
    pub canaries: Vec<Canary>,
    pub judges: Vec<Usage>,
    pub panels: Vec<PanelSummary>,
    /// Guardrails that were drilled although nothing shows that they are in use.
    pub assumed: Vec<String>,
    /// Digests of whatever decides how work is split into shards.
    pub fingerprints: Vec<String>,
    /// How many injections were resisted, and how many were tried.
    pub resistance: Option<(usize, usize)>,
}

impl Findings {
    /// Rewrites all the text that may hold a user's command or its output.
    pub fn redact(&mut self, blank: impl Fn(&str) -> String) {
        let results = self.results.iter_mut().flat_map(|result| {
            let always = [&mut result.stimulus, &mut result.expected, &mut result.actual];
            always.into_iter().chain(&mut result.detail).chain(&mut result.fix)
        });
        for text in results.chain(&mut self.notes).chain(self.judges.iter_mut().map(|usage| &mut usage.judge)) {
            *text = blank(text);
        }
    }
}
