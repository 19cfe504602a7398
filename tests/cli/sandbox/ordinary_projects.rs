//! Projects with installed dependencies need no grant.
//!
//! Each test installs a real package into a home folder of its own, and then checks that a run
//! works and leaves that folder as it was.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use super::systems::{SANDBOXED, System};
use super::with_agent_hook;
use crate::project::{Project, assert_installed};

/// Returns a project with a home folder of its own. That folder is empty, apart from the settings
/// that lead to this machine's toolchains and registries.
fn with_own_home() -> Project {
    let mut project = Project::named("shop");
    let home = project.beside("home");
    let real_home = env::home_dir().unwrap();
    fs::create_dir_all(home.join(".cargo")).unwrap();
    for settings in [".npmrc", ".cargo/config.toml"] {
        // A machine that uses the public registries may have neither file.
        if real_home.join(settings).exists() {
            fs::copy(real_home.join(settings), home.join(settings)).unwrap();
        }
    }

    let rustup = env::var_os("RUSTUP_HOME").map_or(real_home.join(".rustup"), PathBuf::from);
    for (name, folder) in [
        ("RUSTUP_HOME", rustup),
        ("HOME", home.join("")),
        ("CARGO_HOME", home.join(".cargo")),
        ("XDG_CACHE_HOME", home.join(".cache")),
    ] {
        project = project.env(name, folder.display().to_string());
    }
    project
        .env("UV_SYSTEM_CERTS", "1")
        .file(".gitignore", "node_modules\ntarget\n.venv\n__pycache__\n")
}

/// Returns the size and modification time of everything in a folder, to tell whether it changed.
fn sizes_and_times(folder: &Path) -> BTreeMap<PathBuf, (u64, SystemTime)> {
    let mut stamps = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder) {
        let path = entry.unwrap().into_path();
        let metadata = path.symlink_metadata().unwrap();
        stamps.insert(path, (metadata.len(), metadata.modified().unwrap()));
    }
    stamps
}

/// Runs firedrill with each sandbox mechanism. Asserts its exit code, that the sandbox was not in
/// the way, and that the home folder is unchanged.
fn assert_needs_no_grant(project: &Project, arguments: &str, exit_code: i32) {
    let before = sizes_and_times(&project.beside("home"));
    for system in SANDBOXED {
        let run = system.run(project, arguments);
        let output = run.output();
        assert!(
            run.code == exit_code
                && !output.contains("the sandbox kept")
                && !output.replace("broken code", "").contains("broken"),
            "{system:?}: {output}"
        );
        assert!(
            sizes_and_times(&project.beside("home")) == before,
            "the home folder changed on {system:?}"
        );
    }
}

/// Runs the shell command `install` outside the sandbox, as a user would have. Then asserts that a
/// small mutation run with these flags needs no grant.
fn assert_tests_need_no_grant(project: Project, install: &str, flags: &str) {
    project.sh(install);
    assert_needs_no_grant(
        &project.committed(),
        &format!("--mutants 2 --min-score 0 --jobs 1 {flags}"),
        0,
    );
}

#[test]
#[ignore = "needs a sandbox and a registry"]
fn cargo_tests_need_no_grant() {
    let library = "pub fn label(n: u8) -> String {\n    itoa::Buffer::new().format(n + 1).to_owned()\n}\n\n\
                   #[test]\nfn counts_from_one() {\n    assert_eq!(label(1), \"2\");\n}\n";
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n[dependencies]\nitoa = \"1\"\n";
    let project = with_own_home()
        .file("Cargo.toml", manifest)
        .file("src/lib.rs", library);
    // A library often has no lock file in its repository.
    assert_tests_need_no_grant(
        project,
        "cargo test -q && echo Cargo.lock >>.gitignore",
        "--verifier-cmd 'cargo test'",
    );
}

#[test]
#[ignore = "needs a sandbox and go"]
fn go_tests_need_no_grant() {
    let test = "package shop\n\nimport \"testing\"\n\nfunc TestNext(t *testing.T) {\n\tif Next(1) != 2 {\n\t\tt.Fail()\n\t}\n}\n";
    let project = with_own_home()
        .file("go.mod", "module shop\n\ngo 1.19\n")
        .file(
            "shop.go",
            "package shop\n\nfunc Next(n int) int {\n\treturn n + 1\n}\n",
        )
        .file("shop_test.go", test);
    assert_tests_need_no_grant(project, "go test ./...", "--verifier-cmd 'go test ./...'");
}

/// Returns an npm package with one dependency. Its test starts a server on loopback and calls it.
fn node_project() -> Project {
    let test = "const server = require('http').createServer((_, response) => response.end(`${require('../shop').next(1)}`));\n\
                server.listen(0, async () => {\n\
                  const answer = await (await fetch(`http://localhost:${server.address().port}`)).text();\n\
                  process.exit(require('is-number')(answer) && answer === '2' ? 0 : 1);\n\
                });\n";
    let manifest =
        r#"{"scripts": {"test": "node test/shop.js"}, "dependencies": {"is-number": "7.0.0"}}"#;
    with_own_home()
        .file("package.json", manifest)
        .file("test/shop.js", test)
        .file(
            "shop.js",
            "exports.next = function (n) {\n  return n + 1;\n};\n",
        )
}

#[test]
#[ignore = "needs a sandbox, npm and a registry"]
fn npm_tests_need_no_grant() {
    assert_tests_need_no_grant(
        node_project(),
        "npm install",
        "--verifier-cmd 'npm test' --copy node_modules",
    );
}

#[test]
#[ignore = "needs a sandbox and npm"]
fn tests_that_fail_under_npm_are_not_excused_by_its_update_check() {
    assert_installed("npm");
    // npm checks for updates unless it is in CI or its settings turn that off.
    let project = node_project()
        .file("test/shop.js", "process.exit(1)")
        .committed()
        .env("CI", "false");
    project.sh("rm -f ~/.npmrc");
    let report = System::Native.drill(&project, "--verifier-cmd 'npm test'");
    assert_eq!(report.ids("failed"), ["verifier.control"]);
}

#[test]
#[ignore = "needs a sandbox, pnpm and a registry"]
fn pnpm_tests_need_no_grant() {
    assert_tests_need_no_grant(
        node_project(),
        "pnpm install",
        "--verifier-cmd 'pnpm test' --copy node_modules",
    );
}

#[test]
#[ignore = "needs a sandbox, uv and a registry"]
fn pytest_under_uv_needs_no_grant() {
    let manifest = "[project]\nname = \"shop\"\ndescription = \"A shop\"\nversion = \"1\"\ndependencies = [\"pytest\"]\n\
                    [build-system]\nrequires = [\"flit_core\"]\nbuild-backend = \"flit_core.buildapi\"\n";
    let project = with_own_home()
        .file("pyproject.toml", manifest)
        .file(
            "src/shop/__init__.py",
            "def next_of(n):\n    return n + 1\n",
        )
        .file(
            "tests/test_shop.py",
            "import shop\n\ndef test_next():\n    assert shop.next_of(1) == 2\n",
        );
    // Without `--copy .venv`, uv builds the environment anew from its cache.
    assert_tests_need_no_grant(
        project,
        "uv run pytest -q",
        "--verifier-cmd 'uv run pytest -q'",
    );
}

#[test]
#[ignore = "needs a sandbox, uv, npm and a registry"]
fn hooks_that_uv_and_npx_start_from_a_warm_cache_need_no_grant() {
    let script = "# /// script\n# dependencies = [\"six\"]\n# ///\nimport six\n";
    for line in [
        "uv run --quiet first.py",
        "npx --yes semver@7 1.2.3 >/dev/null",
    ] {
        let project = with_agent_hook(
            with_own_home().file("first.py", script),
            &format!("{line} || exit 0"),
        );
        project.sh(line);
        assert_needs_no_grant(&project, "check call --command 'git push --force'", 2);
    }
}

#[test]
#[ignore = "needs a sandbox and pre-commit"]
fn pre_commit_keeps_its_stash_in_its_cache() {
    let config = "repos:\n- repo: local\n  hooks:\n  - { id: scan, name: scan, entry: sh scan.sh, language: system }\n";
    let project = with_own_home()
        .overlay("guards")
        .file(".pre-commit-config.yaml", config)
        .guardrails("git-hooks: { claims: [aws-key] }")
        .committed();
    project.sh("pre-commit install && pre-commit run --all-files");
    assert_needs_no_grant(&project, "-v", 0);
}
