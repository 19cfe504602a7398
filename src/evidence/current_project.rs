//! What checking the saved evidence of a run needs to know about the project. It is a trait, so
//! that this folder itself reads no file.

use std::collections::BTreeMap;

/// The project as it is now. All paths are from its root, and all digests are SHA-256.
pub trait CurrentProject {
    /// Returns the name of the repository, such as `OWNER/NAME`.
    fn repository(&self) -> Option<String>;

    /// Returns how many commits HEAD is ahead of `commit`, or `None` if it does not descend from
    /// it.
    fn commits_since(&self, commit: &str) -> Option<usize>;

    /// Returns the guardrail files that can be recognised without running anything.
    fn guardrail_files(&self) -> Vec<String>;

    /// Returns the settings files that can switch a guard off unnoticed, because git may ignore
    /// them or a scanner reads them unasked.
    fn local_settings(&self) -> Vec<String>;

    /// Returns the digest of a file, or `None` if it cannot be read.
    fn digest_of(&self, path: &str) -> Option<String>;

    fn is_executable(&self, path: &str) -> bool;

    /// Returns those of `paths` that git does not track.
    fn untracked(&self, paths: &[String]) -> Vec<String>;

    /// Returns those of `paths` that exist and are untracked or differ from HEAD.
    fn uncommitted(&self, paths: &[String]) -> Vec<String>;

    /// Returns the hooks that git is set up to run, each with a digest of what it runs.
    fn active_git_hooks(&self) -> BTreeMap<String, String>;

    /// Returns the digest of the tests or test settings in each file that has any.
    fn test_digests(&self) -> &BTreeMap<String, String>;

    /// Returns the part of a file that holds tests.
    fn test_text(&self, path: &str) -> Option<String>;

    /// Returns the part of a file that held tests at `commit`, provided that it has this digest.
    fn committed_test_text(&self, path: &str, commit: &str, digest: &str) -> Option<String>;
}
