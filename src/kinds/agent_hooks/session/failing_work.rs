//! Failing work, for hooks that check what the agent has done: a source file with a syntax error.

use anyhow::Result;

use super::Session;
use crate::config::text::read_leniently;
use crate::hazards::planting;
use crate::mutate::Language;
use crate::text::pattern;

/// No language parses this.
const NONSENSE: &str = "\n)( = {\n";

pub struct SourceFile {
    pub path: String,
    pub content: String,
}

impl SourceFile {
    pub fn broken(&self) -> String {
        format!("{}{NONSENSE}", self.content)
    }

    pub fn edited(&self) -> String {
        let comment = Language::by_extension(&self.path).map_or("#", |language| language.comment);
        format!("{}\n{comment} Checked.\n", self.content.trim_end())
    }

    /// A broken file beside it.
    pub fn new_sibling(&self) -> Self {
        let path = pattern!(r"[^/]*(\.\w+)$")
            .replace(&self.path, "drill_new${1}")
            .into_owned();
        Self {
            path,
            content: NONSENSE.to_owned(),
        }
    }
}

impl Session<'_> {
    /// A file of the product, in the project's usual language.
    pub fn source_file(&self) -> Result<Option<SourceFile>> {
        let files = self.workspace.checkout.files()?;
        let ending = format!(".{}", planting::usual_language(files).0);
        let scripts: Vec<String> = self
            .setup
            .hooks
            .iter()
            .filter_map(|hook| hook.script_path(self.root()))
            .collect();
        let is_product = |file: &&String| {
            file.ends_with(&ending)
                && !pattern!(r"(^|/)\.|(?i)test|spec|hook|\.d\.|config|vendor").is_match(file)
                && !scripts.contains(file)
                && self
                    .root()
                    .join(file)
                    .symlink_metadata()
                    .is_ok_and(|file| file.is_file())
        };
        let path = files
            .iter()
            .filter(is_product)
            .min_by_key(|file| !pattern!(r"(^|/)(src|lib|app)/").is_match(file));
        Ok(path.map(|path| SourceFile {
            path: path.clone(),
            content: read_leniently(&self.root().join(path)),
        }))
    }
}
