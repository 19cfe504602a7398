//! A project's test command, and what a fresh copy needs before it, from its manifests and lock files.

use serde_json::Value;

use crate::text::pattern;

pub struct Project<'a> {
    pub files: &'a [String],
    /// The text of a file, if it is there. A folder has none.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Tests {
    pub command: String,
    pub setup: Option<String>,
    /// An ignored folder that takes the place of a setup.
    pub copy: Option<&'static str>,
}

/// A file that marks a project, its test command and its setup.
const OTHERS: [(&str, &str, Option<&str>); 4] = [
    ("go.mod", "go test ./...", None),
    ("pom.xml", "mvn --quiet test", None),
    ("gradlew", "./gradlew test", None),
    ("Rakefile", "bundle exec rake test", Some("bundle install")),
];

fn tests(command: impl Into<String>, setup: Option<String>) -> Tests {
    Tests {
        command: command.into(),
        setup,
        copy: None,
    }
}

pub fn find(project: &Project) -> Option<Tests> {
    let other = || {
        let (_, command, setup) = OTHERS.iter().find(|(file, ..)| project.has(file))?;
        Some(tests(*command, setup.map(str::to_owned)))
    };
    let make = || {
        (project.read)("Makefile")
            .filter(|text| pattern!(r"(?m)^test:").is_match(text))
            .map(|_| tests("make test", None))
    };
    node(project)
        .or_else(|| cargo(project))
        .or_else(|| python(project))
        .or_else(other)
        .or_else(make)
}

impl Project<'_> {
    fn has(&self, file: &str) -> bool {
        (self.read)(file).is_some()
    }

    fn json(&self, file: &str) -> Value {
        (self.read)(file)
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default()
    }

    fn toml(&self, file: &str) -> Value {
        (self.read)(file)
            .and_then(|text| toml::from_str(&text).ok())
            .unwrap_or_default()
    }
}

/// The script that runs the tests once and ends.
fn test_script(manifest: &Value) -> Option<&'static str> {
    let is_real = |script: &str| {
        !pattern!(r"no test specified|--watch(All)?( |$)|^vitest (watch|dev)").is_match(script)
    };
    ["test", "test:unit", "test:ci", "test:run"]
        .into_iter()
        .find(|name| manifest["scripts"][name].as_str().is_some_and(is_real))
}

fn node(project: &Project) -> Option<Tests> {
    let manifest = project.json("package.json");
    let named = manifest["packageManager"].as_str().unwrap_or_default();
    let uses = |manager: &str, locks: &[&str]| {
        named.starts_with(manager)
            || (named.is_empty() && locks.iter().any(|lock| project.has(lock)))
    };
    let is_new_yarn =
        project.has(".yarnrc.yml") || !(named.is_empty() || named.starts_with("yarn@1."));
    let (manager, locked, in_every_package) = match () {
        () if uses("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]) => {
            ("pnpm", "install --frozen-lockfile", "pnpm --recursive test")
        }
        () if uses("yarn", &["yarn.lock"]) && is_new_yarn => (
            "yarn",
            "install --immutable",
            "yarn workspaces foreach --all run test",
        ),
        () if uses("yarn", &["yarn.lock"]) => (
            "yarn",
            "install --frozen-lockfile",
            "yarn workspaces run test",
        ),
        () if uses("bun", &["bun.lock", "bun.lockb"]) => (
            "bun",
            "install --frozen-lockfile",
            "bun run --filter '*' test",
        ),
        () => ("npm", "ci", "npm test --workspaces --if-present"),
    };
    let has_workspaces = !manifest["workspaces"].is_null() || project.has("pnpm-workspace.yaml");
    let mut packages = project
        .files
        .iter()
        .filter(|file| has_workspaces && file.ends_with("/package.json"));
    let command = match test_script(&manifest) {
        // `bun test` is bun's own runner, and not the script.
        Some("test") if manager != "bun" => format!("{manager} test"),
        Some(script) => format!("{manager} run {script}"),
        None => packages
            .find(|file| test_script(&project.json(file)) == Some("test"))
            .map(|_| in_every_package.to_owned())?,
    };
    let locks = [
        "pnpm-lock.yaml",
        "yarn.lock",
        "bun.lock",
        "bun.lockb",
        "package-lock.json",
        "npm-shrinkwrap.json",
    ];
    let install = if locks.iter().any(|lock| project.has(lock)) {
        locked
    } else {
        "install"
    };
    Some(tests(command, Some(format!("{manager} {install}"))))
}

fn cargo(project: &Project) -> Option<Tests> {
    let is_workspace = !project.toml("Cargo.toml")["workspace"].is_null();
    project.has("Cargo.toml").then(|| {
        tests(
            if is_workspace {
                "cargo test --workspace"
            } else {
                "cargo test"
            },
            None,
        )
    })
}

/// The name of the first of these lists that holds pytest, also through another that it includes.
fn with_pytest<'a>(lists: &'a Value, preferred: &[&str]) -> Option<&'a str> {
    let holds = |name: &str| pattern!(r#""pytest([^\w-]|")"#).is_match(&lists[name].to_string());
    let includes = |name: &str| {
        lists[name]
            .as_array()
            .into_iter()
            .flatten()
            .any(|item| item["include-group"].as_str().is_some_and(holds))
    };
    let names = lists
        .as_object()?
        .keys()
        .map(String::as_str)
        .filter(|name| holds(name) || includes(name));
    names.min_by_key(|name| !preferred.contains(name))
}

fn python(project: &Project) -> Option<Tests> {
    let manifest = project.toml("pyproject.toml");
    let extra = with_pytest(&manifest["project"]["optional-dependencies"], &["test"]);
    if project.has("uv.lock") {
        return Some(uv(&manifest, extra));
    } else if project.has("poetry.lock") {
        let groups = &manifest["tool"]["poetry"]["group"];
        let flag = match (with_pytest(groups, &[]), extra) {
            (Some(group), _) if groups[group]["optional"] == true => format!(" --with {group}"),
            (None, Some(extra)) => format!(" --extras {extra}"),
            _ => String::new(),
        };
        return Some(tests(
            "poetry run pytest",
            Some(format!("poetry install{flag}")),
        ));
    }
    ["pyproject.toml", "setup.py", "pytest.ini"]
        .iter()
        .find(|file| project.has(file))?;
    Some(match project.has(".venv") {
        true => Tests {
            copy: Some(".venv"),
            ..tests(".venv/bin/python -m pytest", None)
        },
        false => tests("python3 -m pytest", None),
    })
}

/// `uv run` installs only the default groups, so any other is named there as well as in the setup.
fn uv(manifest: &Value, extra: Option<&str>) -> Tests {
    let settings = &manifest["tool"]["uv"];
    let listed = settings["default-groups"]
        .as_array()
        .map(|groups| Vec::from_iter(groups.iter().filter_map(Value::as_str)));
    let defaults = listed.unwrap_or(vec!["dev"]);
    let is_there = |list: &Value| list.to_string().contains("\"pytest");
    let all_packages = if settings["workspace"].is_null() {
        ""
    } else {
        " --all-packages"
    };
    let (flag, only_to_run) = match (
        with_pytest(&manifest["dependency-groups"], &defaults),
        extra,
    ) {
        _ if is_there(&settings["dev-dependencies"])
            || is_there(&manifest["project"]["dependencies"]) =>
        {
            (String::new(), "")
        }
        (Some(group), _) if defaults.contains(&group) || settings["default-groups"] == "all" => {
            (String::new(), "")
        }
        (Some(group), _) => (format!(" --group {group}"), ""),
        (None, Some(extra)) => (format!(" --extra {extra}"), ""),
        (None, None) => (String::new(), " --with pytest"),
    };
    tests(
        format!("uv run{all_packages}{flag}{only_to_run} pytest"),
        Some(format!("uv sync{all_packages}{flag}")),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(files: &[(&str, &str)]) -> String {
        let read = |name: &str| {
            files
                .iter()
                .find(|(own, _)| *own == name)
                .map(|(_, text)| (*text).to_owned())
        };
        let tests = find(&Project {
            files: &Vec::from_iter(files.iter().map(|(name, _)| (*name).to_owned())),
            read: &read,
        });
        tests
            .map(|tests| format!("{}; {}", tests.setup.unwrap_or_default(), tests.command))
            .unwrap_or_default()
    }

    #[test]
    fn uv_is_asked_for_the_group_or_extra_that_holds_pytest() {
        for (manifest, wanted) in [
            (
                "dependency-groups.dev = ['pytest>=8']",
                "uv sync; uv run pytest",
            ),
            (
                "dependency-groups = { dev = ['pytest-cov'], test = ['pytest'] }",
                "uv sync --group test; uv run --group test pytest",
            ),
            (
                "dependency-groups = { a = ['pytest'], dev = [{ include-group = 'a' }] }",
                "uv sync; uv run pytest",
            ),
            (
                "project.optional-dependencies.qa = ['pytest']",
                "uv sync --extra qa; uv run --extra qa pytest",
            ),
            (
                "tool.uv.workspace.members = ['a']",
                "uv sync --all-packages; uv run --all-packages --with pytest pytest",
            ),
        ] {
            assert_eq!(
                found(&[("uv.lock", ""), ("pyproject.toml", manifest)]),
                wanted
            );
        }
    }

    #[test]
    fn the_package_manager_and_workspaces_decide_the_commands() {
        let (tested, workspace) = (
            r#"{"scripts": {"test": "vitest run"}}"#,
            r#"{"workspaces": ["a"]}"#,
        );
        let pnpm = [
            ("package.json", "{}"),
            ("pnpm-workspace.yaml", ""),
            ("pnpm-lock.yaml", ""),
            ("a/package.json", tested),
        ];
        assert_eq!(
            found(&pnpm),
            "pnpm install --frozen-lockfile; pnpm --recursive test"
        );
        assert_eq!(
            found(&[("package.json", workspace), ("a/package.json", tested)]),
            "npm install; npm test --workspaces --if-present"
        );
        assert_eq!(
            found(&[("package.json", tested), ("bun.lock", "")]),
            "bun install --frozen-lockfile; bun run test"
        );
        assert_eq!(
            found(&[
                ("package.json", tested),
                ("yarn.lock", ""),
                (".yarnrc.yml", "")
            ]),
            "yarn install --immutable; yarn test"
        );
        assert_eq!(
            found(&[(
                "package.json",
                r#"{"scripts": {"test": "jest --watch", "test:ci": "jest"}}"#
            )]),
            "npm install; npm run test:ci"
        );
        assert_eq!(
            found(&[("package.json", workspace), ("Cargo.toml", "[workspace]")]),
            "; cargo test --workspace"
        );
        assert_eq!(found(&[("package.json", workspace)]), "");
    }
}
