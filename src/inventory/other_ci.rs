//! Finds the pipelines of CI services that firedrill has no model of.

use std::path::Path;

use crate::config::text::read_leniently;
use crate::drill::FailureMode;
use crate::results::inventory::{Item, ItemDefect, ItemKind};
use crate::text::pattern;

/// Returns an item for each file that describes such a pipeline.
pub fn discover(root: &Path, files: &[&str]) -> Vec<Item> {
    let pipeline_file = pattern!(
        r"^\.(circleci|buildkite|woodpecker|semaphore|tekton|azure(-pipelines|devops)?|pipelines|builds|eas/workflows|(forgejo|gitea)/workflows)/[^/]+\.ya?ml$",
        r"|(^|/)(Jenkinsfile[\w.-]*|\.?(azure-pipelines[\w.-]*|bitbucket-pipelines|travis|drone|woodpecker|cirrus|appveyor|cloudbuild|buildspec|codemagic|bitrise)\.ya?ml)$",
    );
    let mut items = Vec::new();
    for path in files.iter().filter(|path| pipeline_file.is_match(path)) {
        let mut item = Item::file(ItemKind::CiCheck, path, "a CI pipeline")
            .bearing_on(&[FailureMode::VerifierTheater])
            .not_exercised("firedrill models only GitHub Actions and GitLab CI");
        let file = root.join(path);
        if file.is_file() && read_leniently(&file).trim().is_empty() {
            let why = format!("{path} is empty, so it checks nothing");
            item.defect = Some(ItemDefect::warning(why, "Restore it, or delete it."));
        }
        items.push(item);
    }
    items
}
