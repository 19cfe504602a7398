//! Renders self-contained HTML pages, for an auditor. A page has no scripts and loads nothing.
//!
//! The Rust code gathers the facts as JSON, and the Jinja templates beside it lay them out.

mod context;

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::comparison::{change_groups, footnotes, headline, judge};
use super::{printable, wording};
use crate::results::compare::Comparison;
use crate::results::{PastRun, Report};

/// The templates that a page may extend, import or include, each with its name.
const SHARED_TEMPLATES: [(&str, &str); 9] = [
    ("style.css", include_str!("style.css")),
    ("frame.html", include_str!("frame.html")),
    ("parts.html", include_str!("parts.html")),
    ("findings.html", include_str!("report/findings.html")),
    ("coverage.html", include_str!("report/coverage.html")),
    ("history.html", include_str!("report/history.html")),
    ("rates.html", include_str!("report/rates.html")),
    ("survivors.html", include_str!("report/survivors.html")),
    ("appendix.html", include_str!("report/appendix.html")),
];

/// Renders the page of one report. `runs` are the runs to show over time, oldest first, and may be
/// empty.
pub fn render(report: &Report, runs: &[PastRun]) -> Result<String> {
    let context = context::for_report(report, runs);
    render_template(include_str!("report/page.html"), context)
}

/// Renders the page that compares two reports.
pub fn comparison(compared: &Comparison) -> Result<String> {
    let mut judges = Vec::new();
    for paired in &compared.judges {
        judges.push(json!({
            "conclusion": judge::conclusion(paired),
            "tables": judge::tables(paired),
        }));
    }
    let context = json!({
        "headline": headline(compared),
        "exitCode": compared.exit_code,
        "groups": change_groups(compared),
        "judges": judges,
        "notes": footnotes(compared),
    });
    render_template(include_str!("comparison.html"), context)
}

/// Fills in a page's template with the values in `context`. The template extends `frame.html`, and
/// may use `parts.html`.
pub fn render_template(template: &'static str, context: Value) -> Result<String> {
    let mut environment = Environment::new();
    // A report leaves out optional fields, so `a.b.c` must be empty, and not an error, when `a.b` is missing.
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.add_filter("percent", wording::percent);
    for (name, source) in SHARED_TEMPLATES {
        environment.add_template(name, source)?;
    }
    // The `.html` in its name turns on the escaping of values.
    environment.add_template("page.html", template)?;

    let context = Serde(with_printable_strings(context));
    Ok(environment.get_template("page.html")?.render(context)?)
}

/// Makes every string in a JSON value printable. That masks secrets, and escapes characters that
/// could reorder the text.
fn with_printable_strings(value: Value) -> Value {
    match value {
        Value::String(text) => printable(&text).into(),
        Value::Array(items) => items.into_iter().map(with_printable_strings).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key, with_printable_strings(value)))
            .collect(),
        other => other,
    }
}
