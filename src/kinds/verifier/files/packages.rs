//! Telling the product from its tooling, by what the project's manifests say.

use std::collections::HashSet;

use serde_json::Value;

use crate::mutate::Language;
use crate::mutate::classify::{self, TESTS, TOOLING, VENDORED};
use crate::mutate::language::Reader;
use crate::text::pattern;

/// Each manifest, and the language that it builds.
const MANIFESTS: [(&str, &str); 10] = [
    ("Cargo.toml", "rust"),
    ("package.json", "javascript"),
    ("pyproject.toml", "python"),
    ("setup.py", "python"),
    ("setup.cfg", "python"),
    ("go.mod", "go"),
    ("pom.xml", "java"),
    ("build.gradle", "java"),
    ("Gemfile", "ruby"),
    ("composer.json", "php"),
];
const SOURCE_FOLDERS: [&str; 6] = ["src", "source", "lib", "app", "cmd", "bin"];
/// These are tooling unless a manifest ships them.
const TOOL_FOLDERS: [&str; 9] = [
    "scripts", "script", "tools", "tooling", "hack", "ci", "site", "website", "xtask",
];

#[derive(Default)]
struct Package {
    /// Empty at the root, and otherwise with a slash at its end.
    folder: String,
    language: &'static str,
    name: String,
    is_private: bool,
    is_described: bool,
    needs: Vec<String>,
    /// The words in the fields that say what is shipped.
    ships: HashSet<String>,
    /// Whether those fields and the usual source folders hold all of it.
    is_listed: bool,
    has_tests: bool,
}

pub struct Packages<'a> {
    all: Vec<Package>,
    /// Sorted.
    files: &'a [String],
    tested: HashSet<&'static str>,
}

fn family(language: &Language) -> &'static str {
    if language.name == "typescript" {
        "javascript"
    } else {
        language.name
    }
}

fn words(text: &str) -> HashSet<String> {
    pattern!(r"[\w-]+")
        .find_iter(text)
        .map(|word| word.as_str().replace('-', "_"))
        .collect()
}

fn below<'a>(files: &'a [String], folder: &'a str) -> impl Iterator<Item = &'a String> {
    files[files.partition_point(|file| file.as_str() < folder)..]
        .iter()
        .take_while(move |file| file.starts_with(folder))
}

impl Package {
    fn read(folder: &str, (name, language): (&str, &'static str), text: &str) -> Option<Self> {
        let fields: Value = if name.ends_with(".toml") {
            toml::from_str(text).ok()?
        } else {
            serde_json::from_str(text).unwrap_or_default()
        };
        let (own, shipping): (&Value, &[&str]) = match name {
            "Cargo.toml" => (fields.get("package")?, &["/lib", "/bin"]),
            "pyproject.toml" => (
                &fields["project"],
                &[
                    "/project/name",
                    "/project/scripts",
                    "/tool/setuptools",
                    "/tool/hatch/build",
                    "/tool/poetry/packages",
                    "/tool/flit",
                    "/tool/pdm/build",
                    "/tool/uv/build-backend",
                ],
            ),
            _ => (
                &fields,
                &["/files", "/main", "/module", "/bin", "/exports", "/source"],
            ),
        };
        let shipped: String = shipping
            .iter()
            .filter_map(|field| fields.pointer(field))
            .map(Value::to_string)
            .collect();
        let needs = ["dependencies", "peerDependencies"]
            .iter()
            .filter_map(|field| fields[field].as_object())
            .flat_map(|needs| needs.keys().cloned());
        Some(Self {
            folder: folder.to_owned(),
            language,
            name: own["name"].as_str().unwrap_or_default().to_owned(),
            is_private: own["private"] == true || own["publish"] == false,
            is_described: !own["description"].is_null(),
            needs: needs.collect(),
            ships: words(if name.starts_with("setup.") {
                text
            } else {
                &shipped
            }),
            is_listed: fields["files"].is_array() || ["rust", "python"].contains(&language),
            has_tests: false,
        })
    }
}

impl<'a> Packages<'a> {
    /// `files` must be sorted.
    pub fn new(files: &'a [String], read: Reader) -> Self {
        let is_test = |path: &&String| classify::by_path(path) == Some(TESTS);
        let mut all = Vec::new();
        for path in files {
            let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            let manifest = MANIFESTS.into_iter().find(|(known, _)| {
                *known == name && !matches!(classify::by_path(path), Some(TESTS | VENDORED))
            });
            let Some(mut package) =
                manifest.and_then(|manifest| Package::read(folder, manifest, &read(path)?))
            else {
                continue;
            };
            let has_inline = |path: &String| {
                path.ends_with(".rs") && read(path).is_some_and(|text| text.contains("#[test]"))
            };
            package.has_tests = package.is_private
                && below(files, folder).any(|path| is_test(&path) || has_inline(path));
            let is_source = |path: &String| {
                Language::by_extension(path).is_some_and(|it| family(it) == package.language)
            };
            let mut sources = SOURCE_FOLDERS[..if package.language == "javascript" {
                3
            } else {
                1
            }]
                .iter()
                .map(|name| format!("{folder}{name}/"));
            package.is_listed &= sources.any(|sources| below(files, &sources).any(is_source));
            all.push(package);
        }
        let tested = if all.is_empty() {
            HashSet::new()
        } else {
            files
                .iter()
                .filter_map(|path| Some((path, Language::by_extension(path)?)))
                .filter(|(path, _)| is_test(path))
                .map(|(_, it)| family(it))
                .collect()
        };
        Self { all, files, tested }
    }

    fn has(&self, path: String) -> bool {
        self.files.binary_search(&path).is_ok()
    }

    fn is_needed(&self, package: &Package) -> bool {
        self.all
            .iter()
            .any(|other| other.needs.contains(&package.name))
    }

    /// Why the file at `path` is not mutated, if it is not.
    pub fn reason(&self, path: &str, language: &Language) -> Option<&'static str> {
        let holders = self
            .all
            .iter()
            .filter(|package| path.starts_with(&package.folder));
        let Some(owner) = holders
            .clone()
            .filter(|package| package.language == family(language))
            .max_by_key(|package| package.folder.len())
        else {
            // A script in a language that no manifest builds and no test is written in.
            let is_among_sources = path
                .split('/')
                .any(|folder| SOURCE_FOLDERS.contains(&folder));
            let is_stray = language.runs_top_level
                && !is_among_sources
                && !self.tested.contains(family(language));
            return classify::by_path(path).or((is_stray
                && holders
                    .clone()
                    .any(|package| self.tested.contains(package.language) || package.is_listed))
            .then_some(TOOLING));
        };
        let inner = &path[owner.folder.len()..];
        let top = inner.split_once('/').map(|(top, _)| top);
        let is_shipped = top.is_some_and(|top| owner.ships.contains(&top.replace('-', "_")));
        let is_module =
            top.is_some_and(|top| self.has(format!("{}{top}/__init__.py", owner.folder)));
        // A package that is published or needed may have any name, and so may the modules of a Python package.
        let is_product = self.is_needed(owner) || (!owner.is_private && owner.is_described);
        let above = if is_product {
            owner
                .folder
                .trim_end_matches('/')
                .rsplit_once('/')
                .map_or(String::new(), |(above, _)| format!("{above}/"))
        } else {
            owner.folder.clone()
        };
        let is_library = is_module
            && (is_shipped
                || top.is_some_and(|top| classify::by_path(&format!("{top}/a")).is_none()));
        let is_outside = top.is_some_and(|top| {
            !SOURCE_FOLDERS.contains(&top) && (owner.is_listed || TOOL_FOLDERS.contains(&top))
        });
        let is_tooling = self.is_tool(owner)
            || (is_outside && !is_shipped && !is_module && owner.language != "go");
        classify::by_path(&format!(
            "{above}{}{inner}",
            if is_library { "src/" } else { "" }
        ))
        .or(is_tooling.then_some(TOOLING))
    }

    /// A member that is not published, needed or tested, where others are published or it is named as a tool.
    fn is_tool(&self, package: &Package) -> bool {
        let is_named_so = package
            .folder
            .split('/')
            .any(|name| TOOL_FOLDERS.contains(&name));
        let others_are_published = || {
            self.all
                .iter()
                .any(|other| !other.is_private && !other.name.is_empty())
        };
        package.is_private
            && !package.folder.is_empty()
            && !self.is_needed(package)
            && (is_named_so || (!package.has_tests && others_are_published()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Those of the sources that count as the product.
    fn product(manifests: &[(&str, &str)], sources: &str) -> String {
        let mut files: Vec<String> = manifests
            .iter()
            .map(|(path, _)| *path)
            .chain(sources.split(' '))
            .map(str::to_owned)
            .collect();
        files.sort();
        let packages = Packages::new(&files, &|path| {
            manifests
                .iter()
                .find(|it| it.0 == path)
                .map(|it| it.1.to_owned())
        });
        Vec::from_iter(sources.split(' ').filter(|path| {
            packages
                .reason(path, Language::by_extension(path).unwrap())
                .is_none()
        }))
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
