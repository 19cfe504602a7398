//! Picks a source file of the project and gives it a syntax error, as failing work for the hooks
//! that check what the agent has done.

use anyhow::Result;

use crate::config::text::read_leniently;
use crate::hazards::planting;
use crate::kinds::agent_hooks::guards::Guards;
use crate::mutate::{Language, classify};
use crate::text::pattern;

/// No language parses this.
const SYNTAX_ERROR: &str = "\n)( = {\n";

/// A source file's path and text. Its methods return new text, and write nothing to disk.
pub struct SourceFile {
    /// From the project's root.
    pub path: String,
    pub content: String,
}

impl SourceFile {
    /// Picks a file of product code in the project's main language, if there is one.
    pub fn pick(guards: Guards) -> Result<Option<Self>> {
        let root = guards.root();
        let files = guards.workspace.checkout.files()?;
        let (extension, _comment) = planting::main_language(files);
        let suffix = format!(".{extension}");
        let hook_scripts: Vec<String> = guards
            .hooks()
            .filter_map(|hook| hook.script_path())
            .collect();

        // Matches hidden paths, tests, hooks, type declarations, configuration and vendored code.
        let not_product_code = pattern!(r"(^|/)\.|(?i)test|spec|hook|\.d\.|config|vendor");
        // A checker is likeliest to look in these folders, so their files come first.
        let in_source_folder = pattern!(r"(^|/)(src|lib|app)/");

        let path = files
            .iter()
            .filter(|file| file.ends_with(&suffix))
            .filter(|file| !not_product_code.is_match(file) && !hook_scripts.contains(file))
            .filter(|file| {
                root.join(file)
                    .symlink_metadata()
                    .is_ok_and(|metadata| metadata.is_file())
            })
            .min_by_key(|file| !in_source_folder.is_match(file));
        Ok(path.map(|path| Self {
            path: path.clone(),
            content: read_leniently(&root.join(path)),
        }))
    }

    /// Picks a file of tests, if there is one.
    pub fn pick_test(guards: Guards) -> Result<Option<Self>> {
        let root = guards.root();
        let mut files = guards.workspace.checkout.files()?.iter();
        let path = files.find(|file| {
            classify::holds_tests(file)
                && root.join(file).is_file()
                && !root.join(file).is_symlink()
        });
        Ok(path.map(|path| Self {
            path: path.clone(),
            content: read_leniently(&root.join(path)),
        }))
    }

    /// Returns the content with a syntax error at its end.
    pub fn with_syntax_error(&self) -> String {
        format!("{}{SYNTAX_ERROR}", self.content)
    }

    /// Returns the content with a harmless comment at its end.
    pub fn with_comment(&self) -> String {
        let comment = Language::by_extension(&self.path).map_or("#", |language| language.comment);
        format!("{}\n{comment} Checked.\n", self.content.trim_end())
    }

    /// Returns a new file in the same folder and language, which holds only a syntax error.
    pub fn broken_sibling(&self) -> Self {
        // Matches the file's name. Group 1 is its extension.
        let path = pattern!(r"[^/]*(\.\w+)$").replace(&self.path, "drill_new${1}");
        Self {
            path: path.into_owned(),
            content: SYNTAX_ERROR.to_owned(),
        }
    }
}
