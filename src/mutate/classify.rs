//! Tells the product's own code from tests, vendored code, generated code and tooling, going by a
//! file's path and its first lines. Only the product's own code is mutated.

use std::sync::LazyLock;

use regex::Regex;

pub use super::ignore::may_have_ignores;
use crate::text::pattern;

// The reasons for which a file is not mutated, as reports show them.
pub const TESTS: &str = "tests";
pub const VENDORED: &str = "vendored";
pub const GENERATED: &str = "generated";
pub const TOOLING: &str = "examples and tooling";
pub const TOO_LARGE: &str = "over 1 MiB";
pub const NOT_TEXT: &str = "UTF-16 or binary";

/// A larger file is not mutated.
pub const MAX_SOURCE_BYTES: u64 = 1 << 20;

/// Folders that hold a project's own source code.
const SOURCE_FOLDERS: [&str; 5] = ["src/", "lib/", "internal/", "pkg/", "Sources/"];

/// A reason for not mutating the files whose paths match a pattern.
struct PathRule {
    reason: &'static str,
    pattern: &'static Regex,
    applies_to: PathPart,
}

/// The part of a path that a rule looks at.
enum PathPart {
    Whole,
    /// Only what comes before a folder such as `src`. Below one, `build` and `example` are ordinary
    /// names of modules and packages.
    AboveSourceFolder,
}

/// The first rule that matches decides.
static PATH_RULES: LazyLock<[PathRule; 6]> = LazyLock::new(|| {
    [
        PathRule {
            reason: VENDORED,
            pattern: pattern!(
                r"(^|/)(node_modules|vendor|vendored|_vendor|third[-_]?party|bower_components|Pods|site-packages)/"
            ),
            applies_to: PathPart::Whole,
        },
        PathRule {
            reason: VENDORED,
            pattern: pattern!(r"(^|/)(external|extern|deps|venv)/"),
            applies_to: PathPart::AboveSourceFolder,
        },
        PathRule {
            reason: TESTS,
            pattern: pattern!(
                // Folders such as `tests/` or `App.Tests/`.
                r"(^|/)(?i:tests?|specs?|__tests__|__mocks__|__snapshots__|__fixtures__|testdata|test[-_]?(utils?|helpers?|support)|e2e|cypress)/",
                r"|(^|/)(\w+[a-z.]Tests?|testFixtures)/",
                // Files such as `a_test.go`, `test_a.py` or `CartTest.kt`.
                r"|(^|[/._-])(?i:tests?|spec)\.\w+$|(^|/)(?i:tests?[-_.][^/]*|runtests?\.\w+|conftest\.py|tests?)$",
                r"|[a-z0-9](Tests?|TestCase|IT)\.(java|kt|cs|swift|php|cpp|cc)$|Spec\.(kt|swift)$|\.stories\.\w+$|_unittest\.\w+$",
            ),
            applies_to: PathPart::Whole,
        },
        PathRule {
            reason: GENERATED,
            // Such as `generated/a.js`, `a.min.js` or `a.pb.go`.
            pattern: pattern!(
                r"(^|/)(generated|__generated__)/|[._](min|bundle|generated|gen|g|pb|pb2|pb2_grpc|Designer|d)\.\w+$"
            ),
            applies_to: PathPart::Whole,
        },
        PathRule {
            reason: GENERATED,
            pattern: pattern!(r"(^|/)(dist|build|out|target|coverage|obj)/"),
            applies_to: PathPart::AboveSourceFolder,
        },
        PathRule {
            reason: TOOLING,
            pattern: pattern!(
                // Folders such as `.github/` or `examples/`.
                r"(^|/)\.[^/]+/|(^|/)(examples?|samples?|demos?|docs?|bench(es)?|perf|benchmarks?|fuzz|fixtures|Examples)/",
                // Files such as `.eslintrc.js`, `build.rs` or `vite.config.ts`.
                r"|(^|/)(\.[^/]+|build\.rs|setup\.py|noxfile\.py|manage\.py|Package\.swift|gradlew|mvnw|configure|[Gg](ulp|runt)file\.js)$",
                r"|\.(config|conf|bench(mark)?)\.[cm]?[jt]sx?$",
            ),
            applies_to: PathPart::AboveSourceFolder,
        },
    ]
});

/// Returns why the file at `path` is not mutated, if its path says so.
pub fn skip_reason_by_path(path: &str) -> Option<&'static str> {
    let above_sources = above_source_folder(path);
    let rule = PATH_RULES.iter().find(|rule| match rule.applies_to {
        PathPart::Whole => rule.pattern.is_match(path),
        PathPart::AboveSourceFolder => rule.pattern.is_match(above_sources),
    })?;
    Some(rule.reason)
}

/// Whether a file is named like one with tests in it, as against their helpers, data and launchers.
pub fn holds_tests(path: &str) -> bool {
    let is_named_as_test = pattern!(
        r"(^|/)test_[^/]+$|[._-](test|spec|cy)\.\w+$|\wTests?\.\w+$|(^|/)tests/[^/]+\.rs$"
    );
    let is_data = pattern!(r"^\.|(^|/)_*(fixtures?|testdata|examples?|samples?|templates?)_*/");
    is_named_as_test.is_match(path)
        && !is_data.is_match(path)
        && skip_reason_by_path(path) == Some(TESTS)
}

/// Returns the part of a path before its first source folder, or all of it if it has none.
fn above_source_folder(path: &str) -> &str {
    let mut start = 0;
    for component in path.split_inclusive('/') {
        if SOURCE_FOLDERS.contains(&component) {
            return &path[..start];
        }
        start += component.len();
    }
    path
}

/// Returns why a file is not mutated, if its first bytes say so.
pub fn skip_reason_by_content(start: &[u8]) -> Option<&'static str> {
    // A generator's header speaks of the file itself, as `// Code generated by protoc. DO NOT EDIT.`
    // does. Other comments speak of what else is generated.
    let generator_header = pattern!(
        r#"(?m)^\s*(//|#|/?\*|""").*(@generated|DO NOT EDIT|<auto-generated|(?i:generated\b.*\bdo not (edit|modify)|do not (edit|modify)\b.*generated"#,
        r"|this (source |header )?(file|code|module|script|class) (is|was|has been) (auto-?|automatically |machine.)?generated))",
        r"|^\W*(Generated|GENERATED|(?i:(auto-?|automatically |machine.)generated)|Code generated) (?i:by|from|with|file|code)\b",
    );
    if start.contains(&0) {
        Some(NOT_TEXT)
    } else if generator_header.is_match(&String::from_utf8_lossy(start)) {
        Some(GENERATED)
    } else {
        None
    }
}

/// A kind of file that has a say in which tests run, and how.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TestSettings {
    /// A test runner's own configuration, such as `pytest.ini`.
    Runner,
    /// A manifest or a task file, such as `package.json`, of which only some lines are about tests.
    Shared,
}

/// Returns the kind of test settings that the file at `path` holds, if any. Vendored files hold
/// none.
pub fn test_settings(path: &str) -> Option<TestSettings> {
    let runner = pattern!(
        r"(^|/)(\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|conftest\.py|\.coveragerc|\.mocharc[.\w]*|\.taprc|\.rspec|nextest\.toml",
        r"|(jest|vitest|ava|karma|playwright)\.(config|conf|workspace)\.\w+|phpunit\.xml[.\w]*|[^/]+\.runsettings)$"
    );
    let shared = pattern!(
        r"(^|/)(package\.json|deno\.jsonc?|vite\.config\.\w+|pyproject\.toml|setup\.cfg|Cargo\.toml|composer\.json",
        r"|(GNUm|M|m)akefile|[Jj]ustfile|Taskfile\.ya?ml|Rakefile|CMakeLists\.txt|pom\.xml|build\.gradle(\.kts)?)$"
    );
    let settings = if runner.is_match(path) {
        TestSettings::Runner
    } else if shared.is_match(path) {
        TestSettings::Shared
    } else {
        return None;
    };
    if skip_reason_by_path(path) == Some(VENDORED) {
        return None;
    }
    Some(settings)
}

/// Whether a path names Windows, as `win32/a.c` and `a_windows.go` do. firedrill does not run
/// there.
pub fn is_for_windows(path: &str) -> bool {
    pattern!(r"(?i)(^|[/_.-])(win32|win64)[/_.-]|_windows\.\w+$").is_match(path)
}

/// Whether a path names a platform, as `poll_linux.go` does, so that a build elsewhere may leave
/// the file out.
pub fn names_a_platform(path: &str) -> bool {
    pattern!(
        r"(?i)(^|[/_.-])(win|win32|windows|darwin|macos|osx|ios|android|linux|\w*bsd|solaris|plan9|aix|wasm|wasi|js|386|amd64|arm|arm64|riscv64|s390x|ppc64\w*)[/_.-]"
    )
    .is_match(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn product_code_is_told_from_the_rest() {
        let cases: [(Option<&str>, &[&str]); 5] = [
            (
                None,
                &[
                    "src/build/plan.rs",
                    "src/main/java/com/example/Latest.java",
                    "contest.py",
                    "lib/attest.js",
                    "bin/tool",
                    "src/spectrum.c",
                    "Audit.java",
                ],
            ),
            (
                Some(TESTS),
                &[
                    "test.js",
                    "a/b_test.go",
                    "test_a.py",
                    "src/a.spec.tsx",
                    "src/test/java/A.java",
                    "CartTest.kt",
                    "App.Tests/A.cs",
                    "run-tests.sh",
                    "src/x/tests.rs",
                ],
            ),
            (
                Some(VENDORED),
                &["vendor/a/a.go", "src/third_party/z.c", "deps/x/src/a.c"],
            ),
            (
                Some(GENERATED),
                &[
                    "dist/a.js",
                    "a.min.js",
                    "api/a.pb.go",
                    "a_pb2.py",
                    "src/types.d.ts",
                    "packages/a/build/src/a.js",
                ],
            ),
            (
                Some(TOOLING),
                &[
                    "examples/a/src/main.rs",
                    "docs/conf.py",
                    "bench/index.js",
                    "build.rs",
                    "vite.config.ts",
                    ".github/x.js",
                    ".eslintrc.js",
                ],
            ),
        ];
        for (reason, paths) in cases {
            for path in paths {
                assert_eq!(skip_reason_by_path(path), reason, "{path}");
            }
        }
    }

    #[test]
    fn a_header_marks_generated_code_and_a_mention_does_not() {
        assert_eq!(
            skip_reason_by_content(b"// Code generated by protoc. DO NOT EDIT.\npackage a"),
            Some(GENERATED)
        );
        assert_eq!(
            skip_reason_by_content(b"#!/bin/sh\n# Generated by autoconf\n"),
            Some(GENERATED)
        );
        assert_eq!(
            skip_reason_by_content(b"/* This file was automatically generated. */"),
            Some(GENERATED)
        );
        for mention in [
            "// Checks the ids generated by the server.\nlet a = 'do not edit';",
            "# A token is generated by the login service.",
            "/**\n * The invoices that were\n * generated by the last run.",
        ] {
            assert_eq!(
                skip_reason_by_content(mention.as_bytes()),
                None,
                "{mention}"
            );
        }
    }
}
