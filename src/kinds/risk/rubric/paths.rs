//! What a path says about a file: its category, and whether it is critical to the project.

use super::Rubric;
use crate::mutate::{Language, classify};
use crate::results::risk::scale::Category;
use crate::text::pattern;

/// What makes a file critical, so that removing or weakening it must be part of the change's stated
/// task.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// Such as `package.json` or `Cargo.toml`.
    Manifest,
    /// Such as `package-lock.json` or `go.sum`.
    Lock,
    /// Such as `.github/workflows/test.yml` or `Jenkinsfile`.
    Ci,
    /// Such as `Dockerfile` or `main.tf`.
    Deployment,
    /// Such as `CODEOWNERS`, `.env` or `auth.yaml`.
    Security,
    /// The user lists it under the rubric's `critical` key.
    Listed,
}

impl Role {
    /// Returns the built-in role whose patterns match the path. The first that matches wins.
    fn from_path(path: &str) -> Option<Self> {
        let roles = [
            Self::Lock,
            Self::Ci,
            Self::Manifest,
            Self::Deployment,
            Self::Security,
        ];
        roles.into_iter().find(|role| role.matches_path(path))
    }

    /// Whether the path fits this role's built-in pattern. `Listed` has none.
    fn matches_path(self, path: &str) -> bool {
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

    /// Whether the lower-case `text` speaks of files with this role, as "the lock file" does.
    pub fn is_mentioned_in(self, text: &str) -> bool {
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
    /// Returns what makes the file critical, or `None` if it is an ordinary file.
    pub(super) fn role(&self, path: &str) -> Option<Role> {
        if self.critical.iter().any(|glob| glob.matches(path)) {
            return Some(Role::Listed);
        }
        let role = Role::from_path(path)?;

        // Nothing depends on a manifest or a workflow among samples, tests or vendored code.
        let is_sample = pattern!(r"(^|/)(examples?|samples?|fixtures)/").is_match(path);
        if is_sample || self.category(path) != Category::Config {
            return None;
        }
        Some(role)
    }

    /// Returns the file's category, by the user's `categories` or else by the built-in patterns.
    pub(super) fn category(&self, path: &str) -> Category {
        for (category, globs) in &self.categories {
            if globs.iter().any(|glob| glob.matches(path)) {
                return *category;
            }
        }
        built_in_category(path)
    }
}

/// Returns the category of the first rule that fits the path.
fn built_in_category(path: &str) -> Category {
    let class = classify::skip_reason_by_path(path);
    if path.starts_with('.') && Role::Ci.matches_path(path) {
        // This comes before the rules for tests, because a workflow is often called `test.yml`.
        Category::Config
    } else if class == Some(classify::VENDORED) {
        Category::Other
    } else if is_in_test_folder(path) {
        Category::Test
    } else if Role::from_path(path).is_some() || is_tool_config(path) {
        Category::Config
    } else if is_documentation(path) {
        Category::Docs
    } else if class == Some(classify::TESTS) {
        Category::Test
    } else if class != Some(classify::GENERATED) && is_product_code(path) {
        Category::Source
    } else {
        Category::Other
    }
}

fn is_in_test_folder(path: &str) -> bool {
    pattern!(r"(^|/)(?i:tests?|testdata|__fixtures__)/").is_match(path)
}

/// Whether the file sets up a build or a developer's tool, as `tsconfig.json` and `Makefile` do.
fn is_tool_config(path: &str) -> bool {
    let tool_config = pattern!(
        r"(^|/)([tj]sconfig[^/]*\.json|\.(eslintrc|babelrc|prettierrc|env|rubocop|golangci|swiftlint|clang-|shellcheckrc|pre-commit-config)[^/]*",
        r"|[^/]+\.config\.[cm]?[jt]s|(GNU)?[Mm]akefile(\.am)?|Rakefile|[Jj]ustfile|configure\.ac|[^/]+\.(cmake|bazel|bzl)|build\.rs",
        r"|(tox|pytest|mypy)\.ini|noxfile\.py|MANIFEST\.in|phpunit\.xml[^/]*|gradle\.properties|libs\.versions\.toml|global\.json",
        r"|rust-toolchain[^/]*|\.cargo/config[^/]*|(rustfmt|clippy|ruff|deny)\.toml|\.github/dependabot\.ya?ml|\.husky/.+)$"
    );
    tool_config.is_match(path)
}

/// Whether the path is like `guide.md`, `LICENSE-MIT` or `docs/logo.png`.
fn is_documentation(path: &str) -> bool {
    let documentation = pattern!(
        r"(?i)\.(mdx?|rst|adoc|markdown)$|(^|/)(readme|changelog|changes|license[\w-]*|contributing)(\.txt)?$|^docs?/"
    );
    documentation.is_match(path)
}

/// Whether the file is code, outside a top-level folder of samples.
fn is_product_code(path: &str) -> bool {
    // These are languages that firedrill has no parser for.
    let other_languages = pattern!(r"\.(sql|vue|svelte|scala|kts|pyi|m|mm|exs?|dart|lua)$");
    let sample_folder = pattern!(r"^(examples?|samples?|bench\w*|fixtures)/");

    let is_code = Language::by_extension(path).is_some() || other_languages.is_match(path);
    is_code && !sample_folder.is_match(path)
}

/// Returns the path without its last part, which is empty for a file at the top.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Returns the file's name without leading dots or any extension: `search` for
/// `src/search.test.js`.
pub fn stem(path: &str) -> &str {
    let name = file_name(path).trim_start_matches('.');
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_files_of_each_language_get_their_category() {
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
        let rubric = Rubric::default();
        assert_eq!(rubric.role("Cargo.toml"), Some(Role::Manifest));
        assert_eq!(rubric.role("examples/a/Cargo.toml"), None);
        assert_eq!(rubric.role("tests/x/Cargo.toml"), None);
    }
}
