//! Reads what a package's manifest, such as `Cargo.toml` or `package.json`, says about publishing
//! it.

use std::collections::HashSet;

use serde_json::Value;

use super::package_json;
use crate::text::pattern;

/// The file name of each sort of manifest, and the language family that it builds.
const LANGUAGE_BY_MANIFEST: [(&str, &str); 10] = [
    ("Cargo.toml", "rust"),
    (package_json::FILE_NAME, "javascript"),
    ("pyproject.toml", "python"),
    ("setup.py", "python"),
    ("setup.cfg", "python"),
    ("go.mod", "go"),
    ("pom.xml", "java"),
    ("build.gradle", "java"),
    ("Gemfile", "ruby"),
    ("composer.json", "php"),
];

// For each format, JSON pointers to the fields that say which files are shipped.
const CARGO_SHIPPING_FIELDS: &[&str] = &["/lib", "/bin"];
const NPM_SHIPPING_FIELDS: &[&str] = &["/files", "/main", "/module", "/bin", "/exports", "/source"];
const PYPROJECT_SHIPPING_FIELDS: &[&str] = &[
    "/project/name",
    "/project/scripts",
    "/tool/setuptools",
    "/tool/hatch/build",
    "/tool/poetry/packages",
    "/tool/flit",
    "/tool/pdm/build",
    "/tool/uv/build-backend",
];

/// What a manifest says about its package. Of one that is neither TOML nor JSON, little but the
/// language is known.
pub struct Manifest {
    /// The [family](super::language_family) of the language that it builds.
    pub language: &'static str,
    /// Empty if the manifest gives none.
    pub name: String,
    /// Whether the package is marked as not to be published.
    pub is_private: bool,
    pub has_description: bool,
    /// The names of the packages that it needs at run time.
    pub dependencies: Vec<String>,
    /// Whether only the usual source folders, and what the manifest names, are shipped.
    pub limits_what_ships: bool,
    /// The words in the fields that say what is shipped, with `_` for `-`.
    shipped_names: HashSet<String>,
}

/// Whether files with this name are manifests.
pub fn is_manifest(file_name: &str) -> bool {
    language_built_by(file_name).is_some()
}

fn language_built_by(file_name: &str) -> Option<&'static str> {
    let (_, language) = LANGUAGE_BY_MANIFEST
        .into_iter()
        .find(|(name, _)| *name == file_name)?;
    Some(language)
}

impl Manifest {
    /// Parses the text of the manifest called `file_name`. Returns `None` for a file that is no
    /// manifest, for invalid TOML, and for a `Cargo.toml` without a package.
    pub fn parse(file_name: &str, text: &str) -> Option<Self> {
        let language = language_built_by(file_name)?;
        let document: Value = if file_name.ends_with(".toml") {
            toml::from_str(text).ok()?
        } else {
            serde_json::from_str(text).unwrap_or_default()
        };
        let (package, shipping_fields) = match file_name {
            "Cargo.toml" => (document.get("package")?, CARGO_SHIPPING_FIELDS),
            "pyproject.toml" => (&document["project"], PYPROJECT_SHIPPING_FIELDS),
            _ => (&document, NPM_SHIPPING_FIELDS),
        };

        // `setup.py` and `setup.cfg` are not parsed, so any word in them may name something that is shipped.
        let shipped_names = if file_name.starts_with("setup.") {
            names_in(text)
        } else {
            let fields: String = shipping_fields
                .iter()
                .filter_map(|field| document.pointer(field))
                .map(Value::to_string)
                .collect();
            names_in(&fields)
        };
        let dependencies = ["dependencies", "peerDependencies"]
            .iter()
            .filter_map(|field| document[field].as_object())
            .flat_map(|table| table.keys().cloned())
            .collect();

        Some(Self {
            language,
            name: package["name"].as_str().unwrap_or_default().to_owned(),
            is_private: package["private"] == true || package["publish"] == false,
            has_description: !package["description"].is_null(),
            dependencies,
            limits_what_ships: document["files"].is_array()
                || ["rust", "python"].contains(&language),
            shipped_names,
        })
    }

    /// Whether the manifest names this folder among what is shipped.
    pub fn ships(&self, folder_name: &str) -> bool {
        self.shipped_names.contains(&folder_name.replace('-', "_"))
    }
}

/// Returns the words of a text with `_` for `-`, because the package `a-b` lives in the folder
/// `a_b`.
fn names_in(text: &str) -> HashSet<String> {
    pattern!(r"[\w-]+")
        .find_iter(text)
        .map(|word| word.as_str().replace('-', "_"))
        .collect()
}
