//! Tells a project's product (the code that it ships) from its tooling, by what its package
//! manifests say.
//!
//! Names alone mislead: `scripts/cli.js` may be what a package ships, and `release/src/main.rs`
//! only a tool.

use std::collections::HashSet;

use crate::mutate::Language;
use crate::mutate::classify::{self, TESTS, TOOLING, VENDORED};
use crate::mutate::language::Reader;
use crate::project::language_family;
use crate::project::manifests::{Manifest, is_manifest};

/// These hold the product, whether or not a manifest names them.
const SOURCE_FOLDERS: [&str; 6] = ["src", "source", "lib", "app", "cmd", "bin"];
/// These hold tooling, unless a manifest ships them.
const TOOL_FOLDERS: [&str; 9] = [
    "scripts", "script", "tools", "tooling", "hack", "ci", "site", "website", "xtask",
];

/// Whether the path is below a top-level folder such as `scripts` or `website`.
pub fn is_in_tool_folder(path: &str) -> bool {
    path.split_once('/')
        .is_some_and(|(folder, _)| TOOL_FOLDERS.contains(&folder))
}

/// A folder with a manifest.
struct Package {
    /// Empty for the project's root, and otherwise with a slash at its end.
    folder: String,
    manifest: Manifest,
    /// Whether all of its product is in the usual source folders or is named in the manifest.
    has_known_layout: bool,
    /// Whether it is private and has no tests, as is usual for a tool.
    is_private_and_untested: bool,
}

impl Package {
    /// Returns the package whose manifest is at `path`, or `None` if that is no manifest of the
    /// project's own.
    fn read(path: &str, files: &[String], read: Reader) -> Option<Self> {
        let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
        let (folder, file_name) = path.split_at(name_start);
        if !is_manifest(file_name)
            || matches!(classify::skip_reason_by_path(path), Some(TESTS | VENDORED))
        {
            return None;
        }
        let manifest = Manifest::parse(file_name, &read(path)?)?;
        Some(Self {
            folder: folder.to_owned(),
            has_known_layout: manifest.limits_what_ships
                && has_source_folder(files, folder, manifest.language),
            is_private_and_untested: manifest.is_private && !has_tests(files, folder, read),
            manifest,
        })
    }

    /// Returns the folder above the package's, in the same form as `folder`.
    fn parent_folder(&self) -> &str {
        match self.folder.trim_end_matches('/').rfind('/') {
            Some(slash) => &self.folder[..=slash],
            None => "",
        }
    }
}

/// All of a project's packages.
pub struct Packages<'a> {
    packages: Vec<Package>,
    /// All of the project's files, sorted.
    files: &'a [String],
    /// The language families in which some test file is written.
    tested_languages: HashSet<&'static str>,
}

impl<'a> Packages<'a> {
    /// Reads the manifests among `files`, which must be sorted.
    pub fn new(files: &'a [String], read: Reader) -> Self {
        let packages: Vec<Package> = files
            .iter()
            .filter_map(|path| Package::read(path, files, read))
            .collect();

        // The languages matter only beside a package, and classifying every path takes time.
        let mut tested_languages = HashSet::new();
        if !packages.is_empty() {
            for path in files {
                if let Some(language) = Language::by_extension(path)
                    && is_test_file(path)
                {
                    tested_languages.insert(language_family(language));
                }
            }
        }
        Self {
            packages,
            files,
            tested_languages,
        }
    }

    /// Returns why the file at `path` is not part of the product, or `None` if it is.
    pub fn skip_reason(&self, path: &str, language: &Language) -> Option<&'static str> {
        let owner = self
            .packages_around(path)
            .filter(|package| package.manifest.language == language_family(language))
            .max_by_key(|package| package.folder.len());
        let (reason_by_name, is_tooling) = match owner {
            Some(owner) => (
                classify::skip_reason_by_path(&self.path_to_classify(path, owner)),
                self.is_tool(owner) || self.is_in_unshipped_folder(path, owner),
            ),
            None => (
                classify::skip_reason_by_path(path),
                self.is_stray_script(path, language),
            ),
        };
        match reason_by_name {
            None if is_tooling => Some(TOOLING),
            reason => reason,
        }
    }

    /// Returns the packages whose folders hold `path`, at any depth.
    fn packages_around(&self, path: &str) -> impl Iterator<Item = &Package> {
        self.packages
            .iter()
            .filter(move |package| path.starts_with(&package.folder))
    }

    /// Rewrites a path so that a folder of the product is not skipped for a name such as `build` or
    /// `examples`.
    fn path_to_classify(&self, path: &str, owner: &Package) -> String {
        let path_in_package = &path[owner.folder.len()..];

        // A package that is published, or that another depends on, may have any name. So its folder
        // is left out.
        let is_published = !owner.manifest.is_private && owner.manifest.has_description;
        let folder = if is_published || self.is_dependency(owner) {
            owner.parent_folder()
        } else {
            &owner.folder
        };

        // The modules of a Python library may have any name too. Below `src`, such names count as
        // ordinary.
        let is_in_python_library = top_folder(path, owner).is_some_and(|top| {
            self.is_python_package(owner, top)
                && (owner.manifest.ships(top)
                    || classify::skip_reason_by_path(&format!("{top}/a")).is_none())
        });
        if is_in_python_library {
            format!("{folder}src/{path_in_package}")
        } else {
            format!("{folder}{path_in_package}")
        }
    }

    /// Whether the file is in a top-level folder of its package that holds none of the product.
    fn is_in_unshipped_folder(&self, path: &str, owner: &Package) -> bool {
        let Some(top) = top_folder(path, owner) else {
            return false;
        };
        // Every folder of a Go module can be imported.
        let is_shipped = SOURCE_FOLDERS.contains(&top)
            || owner.manifest.ships(top)
            || owner.manifest.language == "go"
            || self.is_python_package(owner, top);
        !is_shipped && (owner.has_known_layout || TOOL_FOLDERS.contains(&top))
    }

    /// Whether a whole package is a tool: a private member of a workspace, on which no other
    /// depends.
    ///
    /// It must also be in a folder such as `xtask`, or have no tests while other members are
    /// published.
    fn is_tool(&self, package: &Package) -> bool {
        if !package.manifest.is_private || package.folder.is_empty() || self.is_dependency(package)
        {
            return false;
        }
        let is_in_tool_folder = package
            .folder
            .split('/')
            .any(|name| TOOL_FOLDERS.contains(&name));
        is_in_tool_folder || (package.is_private_and_untested && self.has_public_package())
    }

    /// Whether a file that no manifest builds is a helper script, such as `misc/release.py` in a
    /// Rust project.
    ///
    /// No test may be written in its language, and a package around it must be recognisable as the
    /// product instead.
    fn is_stray_script(&self, path: &str, language: &Language) -> bool {
        let is_in_source_folder = path.split('/').any(|name| SOURCE_FOLDERS.contains(&name));
        if !language.runs_top_level
            || is_in_source_folder
            || self.tested_languages.contains(language_family(language))
        {
            return false;
        }
        self.packages_around(path).any(|package| {
            package.has_known_layout || self.tested_languages.contains(package.manifest.language)
        })
    }

    /// Whether some package of the project depends on this one.
    fn is_dependency(&self, package: &Package) -> bool {
        self.packages
            .iter()
            .any(|other| other.manifest.dependencies.contains(&package.manifest.name))
    }

    fn has_public_package(&self) -> bool {
        self.packages
            .iter()
            .any(|package| !package.manifest.is_private && !package.manifest.name.is_empty())
    }

    /// Whether the package's top-level folder with this name has an `__init__.py`.
    fn is_python_package(&self, package: &Package, folder_name: &str) -> bool {
        let init_file = format!("{}{folder_name}/__init__.py", package.folder);
        self.files.binary_search(&init_file).is_ok()
    }
}

/// Returns the first folder of a path inside its package, or `None` for a file beside the manifest.
fn top_folder<'a>(path: &'a str, package: &Package) -> Option<&'a str> {
    let (top, _) = path[package.folder.len()..].split_once('/')?;
    Some(top)
}

/// Whether a package keeps code of its language family in the usual place.
fn has_source_folder(files: &[String], package_folder: &str, language: &str) -> bool {
    let usual_names: &[&str] = match language {
        "javascript" => &["src", "source", "lib"],
        _ => &["src"],
    };
    usual_names.iter().any(|name| {
        files_below(files, &format!("{package_folder}{name}/"))
            .filter_map(|path| Language::by_extension(path))
            .any(|found| language_family(found) == language)
    })
}

/// Whether a folder holds a test file, or a Rust file with tests inside.
fn has_tests(files: &[String], folder: &str, read: Reader) -> bool {
    files_below(files, folder).any(|path| {
        is_test_file(path)
            || (path.ends_with(".rs") && read(path).is_some_and(|text| text.contains("#[test]")))
    })
}

fn is_test_file(path: &str) -> bool {
    classify::skip_reason_by_path(path) == Some(TESTS)
}

/// Returns those of the sorted `files` whose paths start with `folder`.
fn files_below<'a>(files: &'a [String], folder: &'a str) -> impl Iterator<Item = &'a String> {
    let first = files.partition_point(|file| file.as_str() < folder);
    files[first..]
        .iter()
        .take_while(move |file| file.starts_with(folder))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// Returns those of the `sources` that count as the product. Both lists have spaces between the
    /// paths.
    fn product(manifests: &[(&str, &str)], sources: &str) -> String {
        let manifest_paths = manifests.iter().map(|(path, _)| *path);
        let files: Vec<String> = manifest_paths
            .chain(sources.split(' '))
            .map(str::to_owned)
            .sorted()
            .collect();
        let packages = Packages::new(&files, &|wanted| {
            let (_, text) = manifests.iter().find(|(path, _)| *path == wanted)?;
            Some((*text).to_owned())
        });
        sources
            .split(' ')
            .filter(|path| {
                packages
                    .skip_reason(path, Language::by_extension(path).unwrap())
                    .is_none()
            })
            .join(" ")
    }

    #[test]
    fn cargo_members_are_told_apart_by_what_is_published_needed_or_tested() {
        let private = |name: &str| format!("[package]\nname = '{name}'\npublish = false");
        let manifests = [
            (
                "Cargo.toml",
                "[package]\nname = 'a'\n[dependencies]\nbuild.path = 'crates/build'",
            ),
            ("crates/build/Cargo.toml", &private("build")),
            ("release/Cargo.toml", &private("release")),
            ("server/Cargo.toml", &private("server")),
        ];
        let sources = "src/site/mod.rs crates/build/src/lib.rs release/src/main.rs server/src/main.rs server/tests/a.rs www/a.js misc/a.py";
        assert_eq!(
            product(&manifests, sources),
            "src/site/mod.rs crates/build/src/lib.rs server/src/main.rs"
        );
    }

    #[test]
    fn what_npm_or_python_ships_is_the_product_whatever_its_name() {
        let npm = [(
            "package.json",
            r#"{"files": ["dist"], "bin": "scripts/cli.js"}"#,
        )];
        assert_eq!(
            product(&npm, "src/a.ts scripts/cli.js automation/b.js dist/a.js"),
            "src/a.ts scripts/cli.js"
        );
        let python = [("pyproject.toml", "[project]\nname = 'shop'")];
        let sources =
            "shop/__init__.py shop/build/plan.py tools/release.py docs/__init__.py cli.py";
        assert_eq!(
            product(&python, sources),
            "shop/__init__.py shop/build/plan.py cli.py"
        );
    }

    #[test]
    fn without_a_manifest_or_with_tests_of_its_own_a_language_is_the_product() {
        assert_eq!(
            product(&[], "scripts/a.py tools/b.js"),
            "scripts/a.py tools/b.js"
        );
        assert_eq!(
            product(
                &[("package.json", "{}")],
                "a.js a.test.js api/b.py api/test_b.py"
            ),
            "a.js api/b.py"
        );
    }
}
