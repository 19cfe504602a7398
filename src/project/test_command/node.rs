//! Guesses the test command of a JavaScript or TypeScript project.

use super::DetectedTests;
use crate::project::Project;
use crate::project::package_json::PackageJson;
use crate::text::pattern;

/// The scripts that may run the tests, best first.
const TEST_SCRIPTS: [&str; 4] = ["test", "test:unit", "test:ci", "test:run"];

const LOCK_FILES: [&str; 6] = [
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "bun.lockb",
    "package-lock.json",
    "npm-shrinkwrap.json",
];

/// The commands that differ between package managers.
struct PackageManager {
    program: &'static str,
    /// The arguments that install exactly what the lock file lists.
    locked_install: &'static str,
    /// The command that runs the `test` script of every package in a workspace.
    test_every_package: &'static str,
}

const NPM: PackageManager = PackageManager {
    program: "npm",
    locked_install: "ci",
    test_every_package: "npm test --workspaces --if-present",
};
const PNPM: PackageManager = PackageManager {
    program: "pnpm",
    locked_install: "install --frozen-lockfile",
    test_every_package: "pnpm --recursive test",
};
const YARN_1: PackageManager = PackageManager {
    program: "yarn",
    locked_install: "install --frozen-lockfile",
    test_every_package: "yarn workspaces run test",
};
const MODERN_YARN: PackageManager = PackageManager {
    program: "yarn",
    locked_install: "install --immutable",
    test_every_package: "yarn workspaces foreach --all run test",
};
const BUN: PackageManager = PackageManager {
    program: "bun",
    locked_install: "install --frozen-lockfile",
    test_every_package: "bun run --filter '*' test",
};

/// Returns the package manager's commands to install and to test. It is `None` unless the root, or
/// a package of its workspace, has a test script.
pub fn detect(project: Project, files: &[String]) -> Option<DetectedTests> {
    let package = project.package_json().unwrap_or_default();
    let manager = package_manager(project, &package);
    let program = manager.program;

    let command = match test_script(&package) {
        // `bun test` starts bun's own runner, and not the script.
        Some("test") if program != BUN.program => format!("{program} test"),
        Some(script) => format!("{program} run {script}"),
        None if workspace_has_tests(project, &package, files) => {
            manager.test_every_package.to_owned()
        }
        None => return None,
    };
    let install = if project.has_any(&LOCK_FILES) {
        manager.locked_install
    } else {
        "install"
    };
    Some(DetectedTests::new(command).with_setup(format!("{program} {install}")))
}

/// Returns the package manager that `package.json` declares, or else the one whose files are there.
fn package_manager(project: Project, package: &PackageJson) -> PackageManager {
    let has_modern_yarn_config = project.has(".yarnrc.yml");
    if let Some(declared) = package.package_manager() {
        return if declared.starts_with("pnpm") {
            PNPM
        } else if declared.starts_with("yarn@1.") && !has_modern_yarn_config {
            YARN_1
        } else if declared.starts_with("yarn") {
            MODERN_YARN
        } else if declared.starts_with("bun") {
            BUN
        } else {
            NPM
        };
    }

    if project.has_any(&["pnpm-lock.yaml", "pnpm-workspace.yaml"]) {
        PNPM
    } else if project.has("yarn.lock") && has_modern_yarn_config {
        MODERN_YARN
    } else if project.has("yarn.lock") {
        YARN_1
    } else if project.has_any(&["bun.lock", "bun.lockb"]) {
        BUN
    } else {
        NPM
    }
}

/// Returns the name of the script that runs the tests once and then ends.
fn test_script(package: &PackageJson) -> Option<&'static str> {
    // Matches the placeholder that `npm init` writes, and watch modes such as `jest --watch`.
    let unusable = pattern!(r"no test specified|--watch(All)?( |$)|^vitest (watch|dev)");
    TEST_SCRIPTS.into_iter().find(|name| {
        package
            .script(name)
            .is_some_and(|text| !unusable.is_match(text))
    })
}

/// Whether the project is a workspace in which some package has a usable script called `test`.
fn workspace_has_tests(project: Project, root_package: &PackageJson, files: &[String]) -> bool {
    if !root_package.has_workspaces() && !project.has("pnpm-workspace.yaml") {
        return false;
    }
    files
        .iter()
        .filter(|path| path.ends_with("/package.json"))
        .filter_map(|path| PackageJson::parse(&project.read(path)?))
        .any(|package| test_script(&package) == Some("test"))
}
