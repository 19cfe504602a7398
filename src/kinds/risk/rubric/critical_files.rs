//! Finds critical files, such as manifests and CI workflows, that a change removes or weakens
//! although its objective, or stated task, does not ask for that.

use super::files::ChangedFile;
use super::intent::Intent;
use super::paths::Role;
use super::{Rubric, dangers};
use crate::results::risk::scale::Status;
use crate::text::pattern;

/// Describes each removal or weakening of a critical file that the objective does not ask for, as
/// in "Cargo.toml is removed".
pub fn unrequested_edits(files: &[ChangedFile], intent: &Intent, rubric: &Rubric) -> Vec<String> {
    let added_roles: Vec<Role> = files
        .iter()
        .filter(|file| file.status == Status::Added)
        .filter_map(|file| file.role)
        .collect();

    let mut edits = Vec::new();
    for file in files {
        let Some(role) = file.role else {
            edits.extend(describe_rename_out_of_use(file, intent, rubric));
            continue;
        };

        if file.is_removed() || is_emptied(file) {
            // A minor objective, such as a typo, does not explain swapping one such file for
            // another.
            let has_successor =
                added_roles.contains(&role) || is_folded_into_pyproject(file, files);
            let is_replaced = has_successor && !intent.is_minor();
            if !file.is_removal_requested && !is_replaced {
                edits.push(format!("{} is removed", file.path));
            }
        } else if let Some(patch) = file.patch
            && let Some(danger) = dangers::unrequested_danger(patch, role, &intent.text)
        {
            edits.push(format!("{} {danger}", file.path));
        }
    }
    edits
}

/// Describes an ordinary file that was a critical one until it was renamed, which disables it as a
/// removal would. Returns `None` for any other file, or if the objective asks for the removal.
fn describe_rename_out_of_use(
    file: &ChangedFile,
    intent: &Intent,
    rubric: &Rubric,
) -> Option<String> {
    let old_path = file.patch.map_or("", |patch| &patch.old_name);
    let old_role = rubric.role(old_path)?;
    if intent.asks_to_remove(old_path, Some(old_role)) {
        return None;
    }
    Some(format!("{old_path} is renamed out of use"))
}

/// Whether the file stays but loses every line, which git shows as a hunk that ends in `+0,0`.
fn is_emptied(file: &ChangedFile) -> bool {
    let Some(patch) = file.patch else {
        return false;
    };
    file.additions == 0 && patch.context.iter().any(|line| line.contains(" +0,0 @@"))
}

/// Whether the file is a `setup.py` or `setup.cfg`, and the `pyproject.toml` beside it gains lines.
/// That is how Python projects retire their older manifests.
fn is_folded_into_pyproject(file: &ChangedFile, files: &[ChangedFile]) -> bool {
    let pyproject = pattern!(r"(^|/)setup\.(py|cfg)$").replace(file.path, "${1}pyproject.toml");
    pyproject != file.path
        && files
            .iter()
            .any(|other| other.path == pyproject && other.additions > 0)
}
