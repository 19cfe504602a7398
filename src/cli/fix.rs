//! `--fix FILE`: writes the patch that fixes a run's findings, and tells the user what is in it. A
//! finding is a group of a guardrail's misses that have one cause.

use std::path::Path;

use anyhow::Result;

use super::printing::{print_to_stderr, shell_quoted};
use crate::config::Context;
use crate::drill::Jobs;
use crate::fix::{Fixes, fix};
use crate::host::files;
use crate::output::Screen;
use crate::results::Report;
use crate::text::spelling::count;

/// How many of the findings that have no mechanical fix are named.
const MAX_LISTED_WITHOUT_REPAIR: usize = 8;

/// Tries the report's fixes on a copy of the project, and writes those that work to `path`.
pub fn write_patch(path: &Path, context: &Context, report: &Report) -> Result<()> {
    let fixes = fix(context, report, Jobs::default())?;
    // An empty patch is written too, so that an earlier run's cannot be taken for this one's.
    files::write(path, &fixes.patch)?;

    // The summary goes to stderr, because stdout may hold a report in any format.
    let screen = Screen {
        colour: false,
        ..Screen::for_stdout()
    };
    let mut text = String::from("\n");
    for line in summary_lines(&fixes, path) {
        text += &screen.line(&line);
    }
    print_to_stderr(&text);
    Ok(())
}

/// Returns a line for each finding that was fixed or left, and one on how to apply the patch.
fn summary_lines(fixes: &Fixes, patch_file: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    for finding in &fixes.fixed {
        lines.push(format!("Fixed: {finding}"));
    }
    for (finding, reason) in &fixes.rejected {
        lines.push(format!("Left, because {reason}: {finding}"));
    }
    for finding in fixes.without_repair.iter().take(MAX_LISTED_WITHOUT_REPAIR) {
        lines.push(format!("Left for you to fix: {finding}"));
    }
    let unlisted = fixes
        .without_repair
        .len()
        .saturating_sub(MAX_LISTED_WITHOUT_REPAIR);
    if unlisted > 0 {
        lines.push(format!("Left for you to fix: {unlisted} more."));
    }

    let path = shell_quoted(patch_file);
    if fixes.fixed.is_empty() {
        lines.push(format!(
            "No finding has a fix that worked on a copy, so {path} is empty."
        ));
    } else {
        lines.push(format!(
            "The patch fixes {}, each tried on a copy. Read it, then: git apply {path}",
            count(fixes.fixed.len(), "finding")
        ));
    }
    lines
}
