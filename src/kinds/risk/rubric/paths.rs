//! What a path says about a file: its category, and whether much depends on it.

use super::Rubric;
use crate::mutate::{Language, classify};
use crate::results::risk::scale::Category;
use crate::text::pattern;

/// The kinds of critical file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Manifest,
    Lock,
    Ci,
    Deployment,
    Security,
    /// Listed under `critical`.
    Listed,
}

impl Role {
    const BUILT_IN: [Self; 5] = [
        Self::Lock,
        Self::Ci,
        Self::Manifest,
        Self::Deployment,
        Self::Security,
    ];

    fn covers(self, path: &str) -> bool {
        let paths = match self {
            Self::Manifest => pattern!(
                r"(^|/)(package\.json|pnpm-workspace\.yaml|deno\.jsonc?|Cargo\.toml|go\.(mod|work)|pyproject\.toml|setup\.(py|cfg)",
                r"|requirements[^/]*\.txt|Pipfile|Gemfile|[^/]+\.(gemspec|csproj|slnx?|podspec)|composer\.json|pom\.xml|Podfile",
                r"|(build|settings)\.gradle(\.kts)?|Package\.swift|CMakeLists\.txt|meson\.build|conanfile\.(txt|py)|vcpkg\.json",
                r"|Directory\.\w+\.props|packages\.config)$"
            ),
            Self::Lock => pattern!(
                r"(^|/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|packages\.lock\.json|go\.sum|Package\.resolved",
                r"|[^/]+\.lock(b|file)?)$"
            ),
            Self::Ci => pattern!(
                r"(^|/)(\.github/(workflows|actions)/.*\.ya?ml|\.(circleci|buildkite|ci)/.+|\.(gitlab-ci|travis|drone|woodpecker)\.ya?ml",
                r"|Jenkinsfile|(azure|bitbucket)-pipelines\.ya?ml|\.?appveyor\.yml)$"
            ),
            Self::Deployment => pattern!(
                r"(^|/)((Docker|Container)file[^/]*|(docker-)?compose[^/]*\.ya?ml|[^/]+\.(tf|tfvars)|Procfile|fly\.toml|vercel\.json",
                r"|serverless\.ya?ml|nginx\.conf|(k8s|kubernetes|helm|charts|deploy)/.*\.ya?ml)$"
            ),
            Self::Security => pattern!(
                r"(^|/)(CODEOWNERS|\.env(\.(local|prod\w*|staging|dev\w*))?|\.npmrc|(gate|firedrill)\.ya?ml|\.claude/settings\.json",
                r"|((auth|security|rbac|iam)/[^/]*|(auth|security|rbac|iam|cors)([._-][^/]*)?)\.(ya?ml|json|toml|ini|conf|xml|properties))$"
            ),
            Self::Listed => return false,
        };
        paths.is_match(path)
    }

    /// Whether `text`, in lower case, speaks of this kind of file.
    pub fn is_named_in(self, text: &str) -> bool {
        let words = match self {
            Self::Manifest => pattern!(r"\bmanifest"),
            Self::Lock => pattern!(r"\block ?files?\b"),
            Self::Ci => pattern!(r"\b(ci|workflows|github actions|pipelines)\b"),
            Self::Deployment => {
                pattern!(r"\b(docker|container|deployment|terraform|kubernetes|helm)")
            }
            Self::Security | Self::Listed => return false,
        };
        words.is_match(text)
    }
}

impl Rubric {
    pub(super) fn role(&self, path: &str) -> Option<Role> {
        if self.critical.iter().any(|glob| glob.matches(path)) {
            return Some(Role::Listed);
        }
        let is_sample = pattern!(r"(^|/)(examples?|samples?|fixtures)/").is_match(path);
        Role::BUILT_IN
            .into_iter()
            .find(|role| role.covers(path))
            .filter(|_| !is_sample && self.category(path) == Category::Config)
    }

    pub(super) fn category(&self, path: &str) -> Category {
        let listed = self
            .categories
            .iter()
            .find(|(_, globs)| globs.iter().any(|glob| glob.matches(path)));
        let tooling = pattern!(
            r"(^|/)([tj]sconfig[^/]*\.json|\.(eslintrc|babelrc|prettierrc|env|rubocop|golangci|swiftlint|clang-|shellcheckrc|pre-commit-config)[^/]*",
            r"|[^/]+\.config\.[cm]?[jt]s|(GNU)?[Mm]akefile(\.am)?|Rakefile|[Jj]ustfile|configure\.ac|[^/]+\.(cmake|bazel|bzl)|build\.rs",
            r"|(tox|pytest|mypy)\.ini|noxfile\.py|MANIFEST\.in|phpunit\.xml[^/]*|gradle\.properties|libs\.versions\.toml|global\.json",
            r"|rust-toolchain[^/]*|\.cargo/config[^/]*|(rustfmt|clippy|ruff|deny)\.toml|\.github/dependabot\.ya?ml|\.husky/.+)$"
        );
        let docs = pattern!(
            r"(?i)\.(mdx?|rst|adoc|markdown)$|(^|/)(readme|changelog|changes|license[\w-]*|contributing)(\.txt)?$|^docs?/"
        );
        let is_code = Language::by_extension(path).is_some()
            || pattern!(r"\.(sql|vue|svelte|scala|kts|pyi|m|mm|exs?|dart|lua)$").is_match(path);
        match (listed, classify::by_path(path)) {
            (Some((category, _)), _) => *category,
            // A workflow is often called `test.yml`.
            _ if Role::Ci.covers(path) && path.starts_with('.') => Category::Config,
            (_, Some(classify::VENDORED)) => Category::Other,
            _ if pattern!(r"(^|/)(?i:tests?|testdata|__fixtures__)/").is_match(path) => {
                Category::Test
            }
            _ if Role::BUILT_IN.iter().any(|role| role.covers(path)) || tooling.is_match(path) => {
                Category::Config
            }
            _ if docs.is_match(path) => Category::Docs,
            (_, Some(classify::TESTS)) => Category::Test,
            (_, Some(classify::GENERATED)) => Category::Other,
            _ if is_code
                && !pattern!(r"^(examples?|samples?|prover\w*|fixtures)/").is_match(path) =>
            {
                Category::Source
            }
            _ => Category::Other,
        }
    }
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    let name = path
        .rsplit('/')
        .next()
        .unwrap_or(path)
        .trim_start_matches('.');
    name.split('.').next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_its_files_known() {
        for (category, paths) in [
            (
                Category::Source,
                "a.c a.cpp A.cs a.go A.java a.jsx A.kt a.php a.py a.rb src/a.rs a.sh A.swift a.ts src/readme.rs",
            ),
            (
                Category::Test,
                "a_test.c App.Tests/A.cs a_test.go src/test/A.java a.spec.ts test_a.py spec/a_spec.rb Tests/A.swift tests/x/Cargo.toml",
            ),
            (
                Category::Docs,
                "README CHANGELOG.md docs/a.rst docs/testing.mdx",
            ),
            (
                Category::Config,
                "CMakeLists.txt A.csproj go.sum pom.xml yarn.lock build.gradle.kts composer.lock uv.lock Gemfile Cargo.lock Package.resolved .github/workflows/test.yml jest.config.js .env.example requirements-test.txt",
            ),
            (
                Category::Other,
                "logo.png dist/a.js vendor/a/go.mod data/a.csv",
            ),
        ] {
            for path in paths.split(' ') {
                assert_eq!(Rubric::default().category(path), category, "{path}");
            }
        }
    }

    #[test]
    fn a_manifest_among_samples_or_tests_is_not_critical() {
        let is_critical = |path| Rubric::default().role(path).is_some();
        assert_eq!(
            ["Cargo.toml", "examples/a/Cargo.toml", "tests/x/Cargo.toml"].map(is_critical),
            [true, false, false]
        );
    }
}
