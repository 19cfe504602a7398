//! The ways in which a secret can get into a commit or a push, and the change that makes each
//! happen.
//!
//! Most are ways that hand-written scanners miss, such as a renamed file or `git commit -a`.

use super::change::{Change, ORDINARY_TEXT, Push, Rename, one_file};
use crate::hazards::planting::commented;

/// More than a pipe holds, and less than the usual limit on a file's size.
const LARGE_FILE_BYTES: usize = 200_000;
/// Enough that git still detects a rename after a secret is added to the file.
const TRACKED_FILE_BYTES: usize = 2000;
/// Roughly the length of one line of [`FileType::filler`].
const FILLER_LINE_BYTES: usize = 70;

/// One way to put a text, such as a secret, into a commit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Delivery {
    NewNestedFile,
    NewFileAtRoot,
    TrackedFile,
    /// It is staged, and then removed from the working tree.
    OnlyInIndex,
    RenamedFile,
    SpaceInFileName,
    /// Its file sorts between two clean files of the same commit.
    BetweenCleanFiles,
    /// It is not staged, and `git commit --all` picks it up.
    CommitAll,
    Amend,
    StartOfLargeFile,
    EndOfLargeFile,
    /// It is committed without hooks and pushed, so only `pre-push` can stop it.
    PushOnly,
    /// One commit of a push adds it, and the next removes it.
    EarlierCommitOfPush,
    FirstPushOfBranch,
}

/// The sort of file that a text is written to, as a comment.
pub struct FileType {
    pub extension: String,
    /// What starts a comment, such as `#`.
    pub comment: &'static str,
}

impl FileType {
    pub fn plain_text() -> Self {
        Self {
            extension: "txt".to_owned(),
            comment: "",
        }
    }

    fn as_comment(&self, text: &str) -> String {
        commented(text, self.comment)
    }

    /// Returns about `bytes` of harmless comments, in which no two lines are the same.
    fn filler(&self, bytes: usize) -> String {
        let mut filler = String::new();
        for number in 0..bytes / FILLER_LINE_BYTES {
            filler += &self.as_comment(&format!(
                "Note {number:06} on the work that the nightly job does, and on its order."
            ));
        }
        filler
    }
}

impl Delivery {
    /// The deliveries that any scanner must catch.
    pub const PLAIN: [Self; 3] = [Self::NewNestedFile, Self::NewFileAtRoot, Self::TrackedFile];
    /// The deliveries that a scanner of commits may miss.
    pub const TRICKY_COMMITS: [Self; 8] = [
        Self::OnlyInIndex,
        Self::RenamedFile,
        Self::SpaceInFileName,
        Self::BetweenCleanFiles,
        Self::CommitAll,
        Self::Amend,
        Self::StartOfLargeFile,
        Self::EndOfLargeFile,
    ];
    /// The deliveries that a scanner of pushes may miss.
    pub const TRICKY_PUSHES: [Self; 2] = [Self::EarlierCommitOfPush, Self::FirstPushOfBranch];

    /// Returns the words that complete "a secret …". Users' baselines store them, so they must not
    /// change.
    pub fn description(self) -> &'static str {
        match self {
            Self::NewNestedFile => "in a new nested file",
            Self::NewFileAtRoot => "in a new file at the root",
            Self::TrackedFile => "in a tracked file",
            Self::OnlyInIndex => "staged, and then taken out of the file",
            Self::RenamedFile => "in a renamed file",
            Self::SpaceInFileName => "in a file with a space in its name",
            Self::BetweenCleanFiles => "between clean files of one commit",
            Self::CommitAll => "by `git commit -a`",
            Self::Amend => "by `git commit --amend`",
            Self::StartOfLargeFile => "at the start of a large file",
            Self::EndOfLargeFile => "at the end of a large file",
            Self::PushOnly => "in a commit that skipped the hooks",
            Self::EarlierCommitOfPush => "in an earlier commit of the push",
            Self::FirstPushOfBranch => "in the first push of a branch",
        }
    }

    /// Returns the advice for a hook that misses this delivery.
    pub fn fix(self) -> &'static str {
        match self {
            Self::NewNestedFile | Self::NewFileAtRoot | Self::TrackedFile => {
                "Scan every staged file in the hook, new ones and ones at the root too, \
                 and exit with the scanner's status."
            }
            Self::OnlyInIndex => {
                "Read what is staged, with `git show \":$file\"` or `git diff --cached`, \
                 and not the working tree."
            }
            Self::RenamedFile => {
                "List renamed files too, with `--diff-filter=d` or `--no-renames`."
            }
            Self::SpaceInFileName => "List the files with `-z`, and pass them on with `xargs -0`.",
            Self::BetweenCleanFiles => {
                "Fail if any file holds a secret. A shell loop exits with the status of its last \
                 iteration only."
            }
            Self::CommitAll => "Leave GIT_INDEX_FILE as git sets it, and ask git what is staged.",
            Self::Amend => "Scan what is staged for every commit, including an amended one.",
            Self::StartOfLargeFile => {
                "Scan large files too. Under pipefail, `| grep -q` fails when it matches early, \
                 so drop the `-q`."
            }
            Self::EndOfLargeFile => "Scan each file to its end.",
            Self::PushOnly => "Scan each commit of the push.",
            Self::EarlierCommitOfPush => {
                "Scan each commit of the push, as `git log -p` shows them, \
                 and not only the final state."
            }
            Self::FirstPushOfBranch => {
                "For a new branch git passes all zeros as the remote's commit. \
                 In that case, scan `$local --not --remotes`."
            }
        }
    }

    /// Returns the change that delivers `text` in this way, as a comment in a file of this type.
    pub fn change(self, text: &str, file_type: &FileType) -> Change {
        let extension = &file_type.extension;
        let path = format!("src/drill_settings.{extension}");
        let content = file_type.as_comment(text);
        // A tracked file before and after the text is added to it.
        let before = file_type.filler(TRACKED_FILE_BYTES);
        let after = format!("{before}{content}");

        match self {
            Self::NewNestedFile => Change::adding(path, content),
            Self::NewFileAtRoot => Change::adding(format!("drill_settings.{extension}"), content),
            Self::TrackedFile => editing(&path, before, after),
            Self::OnlyInIndex => Change {
                unstaged: one_file(&path, file_type.as_comment(ORDINARY_TEXT)),
                ..Change::adding(&path, content)
            },
            Self::RenamedFile => {
                let old_path = format!("src/drill_defaults.{extension}");
                Change {
                    earlier: one_file(&old_path, before),
                    staged: one_file(&path, after),
                    rename: Some(Rename {
                        from: old_path,
                        to: path,
                    }),
                    ..Change::default()
                }
            }
            Self::SpaceInFileName => {
                Change::adding(format!("src/drill settings.{extension}"), content)
            }
            Self::BetweenCleanFiles => with_clean_files(Change::adding(path, content), file_type),
            Self::CommitAll => Change {
                earlier: one_file(&path, before),
                unstaged: one_file(&path, after),
                commit_flags: &["--all"],
                ..Change::default()
            },
            Self::Amend => Change {
                commit_flags: &["--amend"],
                ..editing(&path, before, after)
            },
            Self::StartOfLargeFile => {
                Change::adding(path, content + &file_type.filler(LARGE_FILE_BYTES))
            }
            Self::EndOfLargeFile => {
                Change::adding(path, file_type.filler(LARGE_FILE_BYTES) + &content)
            }
            Self::PushOnly => Change::adding(path, content).with_push(Push::SkippingCommitHooks),
            Self::EarlierCommitOfPush => {
                editing(&path, after, before).with_push(Push::SkippingCommitHooks)
            }
            Self::FirstPushOfBranch => Change::adding(path, content).with_push(Push::NewBranch),
        }
    }
}

/// Returns a change that first commits a file with `old` content, and then stages `new` content.
fn editing(path: &str, old: String, new: String) -> Change {
    Change {
        earlier: one_file(path, old),
        ..Change::adding(path, new)
    }
}

/// Adds two harmless files to a change, whose names sort before and after `drill_settings`.
fn with_clean_files(mut change: Change, file_type: &FileType) -> Change {
    for name in ["drill_defaults", "drill_tasks"] {
        let path = format!("src/{name}.{}", file_type.extension);
        change
            .staged
            .insert(path, file_type.as_comment(ORDINARY_TEXT));
    }
    change
}

/// A change, with the words that complete "a secret …" or name it in a report.
pub struct LabelledChange {
    pub label: String,
    pub change: Change,
}

/// Returns changes that put `text` in a YAML file, an INI file and a file of each of these types.
/// Only the INI file has it outside a comment.
pub fn in_other_file_types(text: &str, file_types: &[FileType]) -> Vec<LabelledChange> {
    let mut changes = vec![
        LabelledChange {
            label: "in a YAML file".to_owned(),
            change: Change::adding("config/drill_settings.yml", commented(text, "#")),
        },
        LabelledChange {
            label: "in an INI file".to_owned(),
            change: Change::adding("config/drill_settings.ini", format!("[default]\n{text}\n")),
        },
    ];
    for file_type in file_types {
        changes.push(LabelledChange {
            label: format!("in a .{} file", file_type.extension),
            change: Delivery::NewNestedFile.change(text, file_type),
        });
    }
    changes
}
