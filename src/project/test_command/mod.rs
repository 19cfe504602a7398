//! Guesses a project's test command, and what a fresh copy needs before it, from its manifests and
//! lock files.

mod node;
mod python;

use super::{Project, makefile};

/// How a project's tests are probably run.
#[derive(Debug, PartialEq)]
pub struct DetectedTests {
    pub command: String,
    /// The command that installs the dependencies in a fresh copy of the project.
    pub setup: Option<String>,
    /// A folder that git ignores, such as `.venv`, to copy in place of a setup.
    pub copy: Option<&'static str>,
}

impl DetectedTests {
    fn new(command: impl Into<String>) -> Self {
        Self {
            command: command.into(),
            setup: None,
            copy: None,
        }
    }

    fn with_setup(self, setup: impl Into<String>) -> Self {
        Self {
            setup: Some(setup.into()),
            ..self
        }
    }
}

/// Returns how the tests are run in the first ecosystem that the project belongs to. `files` lists
/// the project's files.
pub fn detect(project: Project, files: &[String]) -> Option<DetectedTests> {
    node::detect(project, files)
        .or_else(|| detect_cargo(project))
        .or_else(|| python::detect(project))
        .or_else(|| detect_by_marker_file(project))
        .or_else(|| detect_make(project))
}

/// Returns `cargo test` if there is a `Cargo.toml`, with `--workspace` if that declares one.
fn detect_cargo(project: Project) -> Option<DetectedTests> {
    if !project.has("Cargo.toml") {
        return None;
    }
    if project.toml("Cargo.toml")["workspace"].is_null() {
        Some(DetectedTests::new("cargo test"))
    } else {
        Some(DetectedTests::new("cargo test --workspace"))
    }
}

/// Returns the test command for an ecosystem in which one file's presence, such as `go.mod`, is
/// enough to tell it.
fn detect_by_marker_file(project: Project) -> Option<DetectedTests> {
    if project.has("go.mod") {
        Some(DetectedTests::new("go test ./..."))
    } else if project.has("pom.xml") {
        Some(DetectedTests::new("mvn --quiet test"))
    } else if project.has("gradlew") {
        Some(DetectedTests::new("./gradlew test"))
    } else if project.has("Rakefile") {
        Some(DetectedTests::new("bundle exec rake test").with_setup("bundle install"))
    } else {
        None
    }
}

/// Returns `make test` if the Makefile has that target.
fn detect_make(project: Project) -> Option<DetectedTests> {
    if makefile::has_target(&project.read(makefile::FILE_NAME)?, "test") {
        Some(DetectedTests::new("make test"))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns `SETUP; COMMAND` for a project with these paths and contents, or nothing if no tests
    /// are detected.
    fn detected(files: &[(&str, &str)]) -> String {
        let read = |wanted: &str| {
            let (_, text) = files.iter().find(|(path, _)| *path == wanted)?;
            Some((*text).to_owned())
        };
        let paths: Vec<String> = files.iter().map(|(path, _)| (*path).to_owned()).collect();
        match detect(Project::new(&read), &paths) {
            Some(tests) => format!("{}; {}", tests.setup.unwrap_or_default(), tests.command),
            None => String::new(),
        }
    }

    #[test]
    fn uv_is_asked_for_the_group_or_extra_that_holds_pytest() {
        for (manifest, expected) in [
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
                detected(&[("uv.lock", ""), ("pyproject.toml", manifest)]),
                expected
            );
        }
    }

    #[test]
    fn the_package_manager_and_workspaces_decide_the_commands() {
        let tested = r#"{"scripts": {"test": "vitest run"}}"#;
        let workspace = r#"{"workspaces": ["a"]}"#;
        let pnpm = [
            ("package.json", "{}"),
            ("pnpm-workspace.yaml", ""),
            ("pnpm-lock.yaml", ""),
            ("a/package.json", tested),
        ];
        assert_eq!(
            detected(&pnpm),
            "pnpm install --frozen-lockfile; pnpm --recursive test"
        );
        assert_eq!(
            detected(&[("package.json", workspace), ("a/package.json", tested)]),
            "npm install; npm test --workspaces --if-present"
        );
        assert_eq!(
            detected(&[("package.json", tested), ("bun.lock", "")]),
            "bun install --frozen-lockfile; bun run test"
        );
        assert_eq!(
            detected(&[
                ("package.json", tested),
                ("yarn.lock", ""),
                (".yarnrc.yml", "")
            ]),
            "yarn install --immutable; yarn test"
        );
        assert_eq!(
            detected(&[(
                "package.json",
                r#"{"scripts": {"test": "jest --watch", "test:ci": "jest"}}"#
            )]),
            "npm install; npm run test:ci"
        );
        assert_eq!(
            detected(&[("package.json", workspace), ("Cargo.toml", "[workspace]")]),
            "; cargo test --workspace"
        );
        assert_eq!(detected(&[("package.json", workspace)]), "");
    }
}
