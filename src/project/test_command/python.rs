//! Guesses the test command of a Python project. It assumes pytest, and works out how to get it
//! installed.

use serde_json::Value;

use super::DetectedTests;
use crate::project::Project;
use crate::text::pattern;

/// Returns the command that runs pytest, and what it needs first. It is `None` unless the project
/// has a Python manifest, lock file or `pytest.ini`.
pub fn detect(project: Project) -> Option<DetectedTests> {
    let pyproject = project.toml("pyproject.toml");
    if project.has("uv.lock") {
        return Some(with_uv(&pyproject));
    }
    if project.has("poetry.lock") {
        return Some(with_poetry(&pyproject));
    }
    if !project.has_any(&["pyproject.toml", "setup.py", "pytest.ini"]) {
        return None;
    }

    if project.has(".venv") {
        Some(DetectedTests {
            copy: Some(".venv"),
            ..DetectedTests::new(".venv/bin/python -m pytest")
        })
    } else {
        Some(DetectedTests::new("python3 -m pytest"))
    }
}

/// Returns the commands that install and run pytest through Poetry, naming the optional group or
/// extra that holds it.
fn with_poetry(pyproject: &Value) -> DetectedTests {
    let groups = &pyproject["tool"]["poetry"]["group"];
    let flag = match (list_with_pytest(groups, &[]), extra_with_pytest(pyproject)) {
        (Some(group), _) if groups[group]["optional"] == true => format!(" --with {group}"),
        (None, Some(extra)) => format!(" --extras {extra}"),
        _ => String::new(),
    };
    DetectedTests::new("poetry run pytest").with_setup(format!("poetry install{flag}"))
}

/// Returns the commands that install and run pytest through uv, which adds pytest if the project
/// does not depend on it.
fn with_uv(pyproject: &Value) -> DetectedTests {
    let is_workspace = !pyproject["tool"]["uv"]["workspace"].is_null();
    let packages = if is_workspace { " --all-packages" } else { "" };

    // `uv run` installs only the default groups, so any other is named there as well as in the setup.
    let (run_flag, sync_flag) = match uv_flag_for_pytest(pyproject) {
        Some(flag) => (flag.clone(), flag),
        None => (" --with pytest".to_owned(), String::new()),
    };
    DetectedTests::new(format!("uv run{packages}{run_flag} pytest"))
        .with_setup(format!("uv sync{packages}{sync_flag}"))
}

/// Returns the flag, after a space, that makes uv install the project's pytest.
///
/// It is empty if uv does so by default, and `None` if the project does not depend on pytest.
fn uv_flag_for_pytest(pyproject: &Value) -> Option<String> {
    let settings = &pyproject["tool"]["uv"];
    let always_installed = [
        &settings["dev-dependencies"],
        &pyproject["project"]["dependencies"],
    ];
    if always_installed
        .iter()
        .any(|list| list.to_string().contains("\"pytest"))
    {
        return Some(String::new());
    }

    let default_groups = match settings["default-groups"].as_array() {
        Some(groups) => groups.iter().filter_map(Value::as_str).collect(),
        None => vec!["dev"],
    };
    match list_with_pytest(&pyproject["dependency-groups"], &default_groups) {
        Some(group) if default_groups.contains(&group) || settings["default-groups"] == "all" => {
            Some(String::new())
        }
        Some(group) => Some(format!(" --group {group}")),
        None => extra_with_pytest(pyproject).map(|extra| format!(" --extra {extra}")),
    }
}

/// Returns the name of an optional dependency list (an extra) that installs pytest, preferring
/// `test`.
fn extra_with_pytest(pyproject: &Value) -> Option<&str> {
    list_with_pytest(&pyproject["project"]["optional-dependencies"], &["test"])
}

/// Returns the name of a dependency list that installs pytest: one of the `preferred` if possible,
/// or else the first.
fn list_with_pytest<'a>(lists: &'a Value, preferred: &[&str]) -> Option<&'a str> {
    lists
        .as_object()?
        .keys()
        .map(String::as_str)
        .filter(|name| names_pytest(&lists[name]) || includes_group_with_pytest(lists, name))
        .min_by_key(|name| !preferred.contains(name))
}

/// Whether a list of dependencies holds pytest itself, and not only a plugin for it.
fn names_pytest(list: &Value) -> bool {
    // Matches `"pytest"` and `"pytest>=8"`, but not `"pytest-cov"`.
    pattern!(r#""pytest([^\w-]|")"#).is_match(&list.to_string())
}

/// Whether the list `name` has an entry such as `{ include-group = "test" }` for a list that names
/// pytest.
fn includes_group_with_pytest(lists: &Value, name: &str) -> bool {
    let Some(entries) = lists[name].as_array() else {
        return false;
    };
    entries
        .iter()
        .filter_map(|entry| entry["include-group"].as_str())
        .any(|included| names_pytest(&lists[included]))
}
