//! Reads and checks the report that `firedrill --json` prints.

use itertools::Itertools;
use serde_json::Value;

/// The ways in which a drill can end. The report has a count under each of these names.
const OUTCOMES: [&str; 5] = ["passed", "failed", "warned", "skipped", "waived"];

/// A report as plain JSON, so that tests see the keys and values that a user's script would.
pub struct Report(pub Value);

impl Report {
    /// Asserts what holds for every report: the counts match the results, no id repeats, and each
    /// failure and warning says how to fix it.
    pub(super) fn assert_consistent(&self) {
        for outcome in OUTCOMES {
            assert_eq!(self.0[outcome], self.ids(outcome).len());
        }

        let mut ids = self.results().iter().map(|result| result["id"].to_string());
        assert!(ids.all_unique(), "ids repeat");

        for result in self.results() {
            if result["outcome"] == "failed" || result["outcome"] == "warned" {
                assert!(result["fix"].is_string(), "no fix: {result}");
            }
        }
    }

    /// Returns the exit code that the report states.
    pub fn exit(&self) -> i64 {
        self.0["exitCode"].as_i64().unwrap()
    }

    /// Returns the result of each drill.
    pub fn results(&self) -> &[Value] {
        self.0["results"].as_array().unwrap()
    }

    /// Returns the ids of the drills with this outcome, such as `failed`, in the report's order.
    pub fn ids(&self, outcome: &str) -> Vec<&str> {
        self.results()
            .iter()
            .filter(|result| result["outcome"] == outcome)
            .map(|result| result["id"].as_str().unwrap())
            .collect()
    }

    /// Returns the result of the drill with this id. The test fails if there is none.
    #[track_caller]
    pub fn result(&self, id: &str) -> &Value {
        self.results()
            .iter()
            .find(|result| result["id"] == id)
            .unwrap_or_else(|| panic!("no {id} in {:#}", self.0))
    }

    /// Asserts that a drill has this outcome, and that its `stimulus`, `actual`, `detail` or `fix`
    /// contains `words`.
    #[track_caller]
    pub fn has(&self, id: &str, outcome: &str, words: &str) {
        let result = self.result(id);
        let text = ["stimulus", "actual", "detail", "fix"]
            .map(|field| result[field].as_str().unwrap_or_default())
            .join("\n");
        assert!(
            result["outcome"] == outcome && text.contains(words),
            "{result:#}"
        );
    }

    /// Returns the rows of the coverage table, one for each failure mode.
    pub fn coverage_rows(&self) -> &[Value] {
        self.0["coverage"].as_array().unwrap()
    }

    /// Returns the status, such as `proven`, of the failure mode whose name starts with `mode`.
    pub fn coverage(&self, mode: &str) -> &str {
        let row = self
            .coverage_rows()
            .iter()
            .find(|row| row["failureMode"].as_str().unwrap().starts_with(mode))
            .unwrap_or_else(|| panic!("no failure mode starts with {mode}"));
        row["status"].as_str().unwrap()
    }

    /// Whether at least one failure mode is proven.
    pub fn proves_any_mode(&self) -> bool {
        self.coverage_rows()
            .iter()
            .any(|row| row["status"] == "proven")
    }

    /// Returns the first item of the inventory whose JSON has these words in it.
    pub fn item(&self, words: &str) -> &Value {
        let mut items = self.0["inventory"].as_array().into_iter().flatten();
        items
            .find(|item| item.to_string().contains(words))
            .unwrap_or_else(|| panic!("no item has `{words}`: {:#}", self.0["inventory"]))
    }

    /// Returns all notes as one string to search in. It is JSON, so quotes in it are escaped.
    pub fn notes(&self) -> String {
        self.0["notes"].to_string()
    }

    /// Returns the mutation score, from 0 to 1, or `None` if the run gave none.
    pub fn score(&self) -> Option<f64> {
        self.0["mutationScore"].as_f64()
    }

    /// Asserts the mutation score and the exit code. A failure shows each drill that did not pass.
    #[track_caller]
    pub fn ends(&self, score: Option<f64>, exit: i64) {
        assert_eq!(
            (self.score(), self.exit()),
            (score, exit),
            "{:#}",
            self.results_that_did_not_pass()
        );
    }

    fn results_that_did_not_pass(&self) -> Value {
        self.results()
            .iter()
            .filter(|result| result["outcome"] != "passed")
            .cloned()
            .collect()
    }

    /// Returns the `mutant` object of each result that has one.
    pub fn mutants(&self) -> Vec<&Value> {
        self.results()
            .iter()
            .filter_map(|result| result.get("mutant"))
            .collect()
    }

    /// Returns `FILE:LINE` for each mutant with this status, such as `caught` or `survived`.
    pub fn places(&self, status: &str) -> Vec<String> {
        self.mutants()
            .into_iter()
            .filter(|mutant| mutant["status"] == status)
            .map(|mutant| format!("{}:{}", mutant["file"].as_str().unwrap(), mutant["line"]))
            .collect()
    }

    /// Returns for each survivor, in the order of the code, whether the tests ran its line, such as
    /// `never-reached` or `run-but-not-checked`.
    pub fn reaches(&self) -> Vec<&str> {
        self.mutants()
            .iter()
            .filter_map(|mutant| mutant["reach"].as_str())
            .collect()
    }
}
