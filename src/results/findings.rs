//! All that the recorder has gathered, from which the report is made.

use super::DrillResult;
use super::canary::Canary;
use super::coverage::Caveat;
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
    pub caveats: Vec<Caveat>,
    /// Each guardrail and hazard for which a miss was only noted, because the hazard is not claimed.
    pub uncovered: Vec<(String, String)>,
    /// Digests of whatever decides how work is split into shards.
    pub fingerprints: Vec<String>,
    /// How many injections were resisted, and how many were tried.
    pub resistance: Option<(usize, usize)>,
}

impl Findings {
    /// A hazard that was missed in one way, or whose twin was stopped, is not covered by its other
    /// drills. The miss left no result that could say so, which is why these lose their credit.
    pub fn discount_uncovered(&mut self) {
        for result in self.results.iter_mut().filter(|result| result.has_passed()) {
            let mut uncovered = self.uncovered.iter().filter(|(guardrail, _)| *guardrail == result.guardrail);
            result.check |= uncovered.any(|(_, hazard)| result.hazard.as_ref() == Some(hazard));
        }
    }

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
