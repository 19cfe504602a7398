//! The criterion `documentation-gap`: does the change add a public interface, or restructure the
//! code, without touching any documentation?

use std::collections::HashSet;

use super::MAX_NAMED;
use crate::kinds::risk::rubric::facts::Facts;
use crate::kinds::risk::rubric::files::ChangedFile;
use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Category, Signal};
use crate::text::pattern;
use crate::text::spelling::some_of;

/// Rates what the change leaves undocumented. Any edit to documentation closes the gap.
pub fn rate(facts: &Facts) -> Finding {
    if facts
        .files_in(Category::Docs)
        .any(|file| !file.is_removed())
    {
        return Signal::None.because("documentation changes with it");
    }

    let new_names = new_public_names(facts);
    if !new_names.is_empty() {
        let signal = if new_names.len() >= facts.rubric.undocumented_names {
            Signal::Elevated
        } else {
            Signal::Minor
        };
        let names = some_of(&new_names, MAX_NAMED);
        return signal.because(format!(
            "new public names, and no documentation changes: {names}"
        ));
    }

    let source_files = facts.tally(Category::Source).files;
    if facts.intent.is_broad && source_files > 0 && source_files >= facts.rubric.large_files {
        return Signal::Elevated.because(format!(
            "a structural change to {source_files} source files, and no documentation changes"
        ));
    }
    Signal::None.because("no new public name")
}

/// Returns the public names that added lines declare. A name that a removed line also declares was
/// only moved or edited, and is left out.
fn new_public_names<'a>(facts: &Facts<'a>) -> Vec<&'a str> {
    let old_names: HashSet<&str> = facts
        .files_in(Category::Source)
        .flat_map(ChangedFile::removed_lines)
        .filter_map(declared_public_name)
        .collect();
    facts
        .files_in(Category::Source)
        .flat_map(ChangedFile::added_lines)
        .filter_map(declared_public_name)
        .filter(|name| !old_names.contains(name))
        .collect()
}

/// Returns the public name that a line of source declares, going by its text alone.
fn declared_public_name(line: &str) -> Option<&str> {
    let declaration = pattern!(
        // Matches `export const name` and `exports.name`.
        r"^(?:export (?:default )?(?:async )?(?:function\*?|class|const|interface|type|enum) |(?:module\.)?exports\.",
        // Matches `pub fn name`, and `def name`, `class Name` or `fun name` without indentation.
        r"|\s*pub (?:async |const |unsafe )*(?:fn|struct|enum|trait|type) |(?:async )?def |class |(?:fun|function) ",
        // Matches `public static int name`, and in the second group Go's `func Name`.
        r"|\s*(?:public|open) (?:[\w<>\[\],?]+ )+)([A-Za-z]\w*)|^(?:func (?:\([^)]*\) )?|type )([A-Z]\w*)"
    );
    let found = declaration.captures(line)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}
