//! Checking that an HTML report is the one that was written together with a statement, which is the
//! evidence file that `--attest` writes.

use std::path::{Path, PathBuf};

use crate::evidence::Page;
use crate::evidence::verify::Remark;
use crate::results::Exit;
use crate::run::inputs;

/// Compares the page on disk with the hash that the evidence holds, if there is anything to
/// compare.
///
/// `recorded` is what the evidence says about its page. `html_flag` is the file that `--html`
/// names; without it, the page is looked for near `evidence_file` and may be absent.
pub fn check(
    evidence_file: &Path,
    recorded: Option<&Page>,
    html_flag: Option<&Path>,
) -> Option<Remark> {
    let Some(recorded) = recorded else {
        if html_flag.is_some() {
            let text =
                "it was written without a page; write both together with --html and --attest";
            return Some((Exit::Failure, text.to_owned()));
        }
        return None;
    };

    let found = find_page(evidence_file, &recorded.name)?;
    let path = html_flag.unwrap_or(&found);
    let shown = path.display();
    let remark = match inputs::digest_of(path) {
        Some(digest) if digest == recorded.sha256 => (
            Exit::Proceed,
            format!("{shown} is the page that was written with it"),
        ),
        Some(_) => (
            Exit::Failure,
            format!("{shown} was edited, or is the page of another run"),
        ),
        None if html_flag.is_some() => (Exit::Failure, format!("cannot read {shown}")),
        None => (
            Exit::Proceed,
            format!(
                "its page {} is not here; name it with --html to check it",
                recorded.name
            ),
        ),
    };
    Some(remark)
}

/// Returns where the page called `name` should be: at that path from the evidence's folder, or
/// right beside the evidence if the page exists only there.
fn find_page(evidence_file: &Path, name: &str) -> Option<PathBuf> {
    let as_recorded = evidence_file.with_file_name(name);
    let beside = evidence_file.with_file_name(Path::new(name).file_name()?);
    if !as_recorded.is_file() && beside.is_file() {
        Some(beside)
    } else {
        Some(as_recorded)
    }
}
