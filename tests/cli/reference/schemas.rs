//! The references of config keys and report fields, which are made from the JSON Schemas.

use serde_json::Value;

use super::{assert_current, assert_page_is_current, table};
use crate::kinds::registry;
use crate::project::Project;

/// The keys that every guardrail takes. They are described once, with the top level.
const SHARED_KEYS: [&str; 6] = ["kind", "setup", "copy", "timeout", "sandbox", "allow"];

fn schema(format: &str) -> Value {
    Project::empty().run(&format!("schema {format}")).json()
}

/// A page that is being put together, with the keys that turned out to have no description.
struct Page {
    text: String,
    undescribed: Vec<String>,
}

impl Page {
    fn new(opening: &str) -> Self {
        Self {
            text: format!("{opening}\n\n"),
            undescribed: Vec::new(),
        }
    }

    /// Adds a table of the properties of `object`, other than those in `left_out`. A description is cut to its first
    /// paragraph.
    fn add(&mut self, heading: &str, object: &Value, left_out: &[&str]) {
        let mut rows = Vec::new();
        for (key, property) in object["properties"].as_object().expect(heading) {
            if left_out.contains(&key.as_str()) {
                continue;
            }
            match property["description"]
                .as_str()
                .and_then(|text| text.split("\n\n").next())
            {
                Some(description) => rows.push(vec![format!("`{key}`"), description.to_owned()]),
                None => self.undescribed.push(format!("{heading}: {key}")),
            }
        }
        self.text += &format!("## {heading}\n\n{}", table(&["Key", "Meaning"], &rows));
    }

    #[track_caller]
    fn assert_is_current(&self, name: &str) {
        assert!(
            self.undescribed.is_empty(),
            "these fields need a doc comment: {:#?}",
            self.undescribed
        );
        assert_page_is_current(name, &self.text);
    }
}

#[test]
fn the_schema_files_are_current() {
    for format in ["baseline", "config", "drills", "policy", "report"] {
        let text = Project::empty().run(&format!("schema {format}")).stdout;
        assert_current(&format!("docs/schemas/{format}.json"), &text);
    }
}

#[test]
fn the_page_of_config_keys_is_current() {
    let (config, drill_file) = (schema("config"), schema("drills"));
    let mut page = Page::new(
        "# Config keys\n\nThe keys of [firedrill.yaml](../setup/configuration.md) and of drill files. \
         `setup`, `copy`, `timeout`, `sandbox` and `allow` may also stand under any guardrail.",
    );
    page.add("Top level", &config, &[]);
    for kind in registry() {
        page.add(
            &kind,
            &config["$defs"][format!("kind-{kind}")],
            &SHARED_KEYS,
        );
    }
    for name in ["Model", "Rubric", "Fired", "Case", "Input"] {
        page.add(name, &config["$defs"][name], &[]);
    }
    for name in ["Hazard", "Paths", "Commands", "Secret"] {
        page.add(name, &drill_file["$defs"][name], &[]);
    }
    page.assert_is_current("config");
}

#[test]
fn the_page_of_report_fields_is_current() {
    let report = schema("report");
    let mut page = Page::new(
        "# The JSON report\n\n`--json` prints one object. These fields keep their meaning while `schema` is 1, and \
         [the schema](../schemas/report.json) describes the rest.",
    );
    page.add("Top level", &report, &[]);
    page.add("An entry of results", &report["$defs"]["DrillResult"], &[]);
    page.add("An entry of coverage", &report["$defs"]["Coverage"], &[]);
    page.assert_is_current("json");
}
