//! `--fix FILE`: write the patch, and say what is in it.

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use crate::config::Context;
use crate::drill::Jobs;
use crate::fix::{Fixes, fix};
use crate::host::files;
use crate::output::Screen;
use crate::results::Report;
use crate::text::spelling::count;

/// The account goes to stderr, because stdout may be a report in any format.
pub fn write_patch(path: &Path, context: &Context, report: &Report) -> Result<()> {
    let Fixes {
        patch,
        fixed,
        refused,
    } = fix(context, report, Jobs::default())?;
    // Even an empty one, so that an earlier run's patch cannot be taken for this one's.
    files::write(path, &patch)?;
    let mut lines: Vec<String> = fixed
        .iter()
        .map(|finding| format!("Fixed: {finding}"))
        .collect();
    lines.extend(
        refused
            .iter()
            .map(|(finding, why)| format!("Left, because {why}: {finding}")),
    );
    let path = shell_words::quote(&path.to_string_lossy()).into_owned();
    lines.push(match fixed.len() {
        0 => format!("No finding has a fix that holds on a copy, so {path} is empty."),
        n => format!(
            "The patch fixes {}, each tried on a copy. Read it, then: git apply {path}",
            count(n, "finding")
        ),
    });
    let screen = Screen {
        colour: false,
        ..Screen::for_stdout()
    };
    let _ = write!(
        std::io::stderr(),
        "\n{}",
        String::from_iter(lines.iter().map(|line| screen.line(line)))
    );
    Ok(())
}
