//! The ways in which a text gets into a commit, and from there to the remote.

use crate::hazards::planting::{Files, commented};

pub const ORDINARY: &str = "Settings for the nightly job.";
/// More than a pipe holds, and less than the usual limit on a file's size.
const LARGE: usize = 200_000;

/// One change, and how it is committed.
#[derive(Clone, Default)]
pub struct Change {
    /// Committed before, without hooks.
    pub earlier: Files,
    /// An earlier file that is renamed, and its new path.
    pub renamed: Option<(String, String)>,
    pub staged: Files,
    /// Written after staging.
    pub unstaged: Files,
    pub flags: &'static [&'static str],
    pub push: Push,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Push {
    /// To a branch that the remote has, if the commit goes through.
    #[default]
    AfterCommit,
    Never,
    /// The commit is made without hooks, as one from before they were installed.
    Only,
    OfNewBranch,
}

/// Where the text goes. The first three are the plain forms.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Way {
    Nested,
    AtRoot,
    Tracked,
    GoneFromTree,
    Renamed,
    SpaceInName,
    AmongOthers,
    CommitAll,
    Amend,
    LargeAtStart,
    LargeAtEnd,
    Pushed,
    EarlierCommit,
    NewBranch,
}

/// How the project writes a file of comments.
pub struct Style {
    pub ending: String,
    pub comment: &'static str,
}

impl Change {
    pub fn adding(path: impl Into<String>, content: impl Into<String>) -> Self {
        Self {
            staged: Files::from([(path.into(), content.into())]),
            ..Self::default()
        }
    }
}

/// The text in other sorts of file than the usual one, each in words. Only one of them has it outside a comment.
pub fn in_other_files(text: &str, others: &[Style]) -> Vec<(String, Change)> {
    let settings = [
        (
            "in a YAML file".to_owned(),
            Change::adding("config/drill_settings.yml", commented(text, "#")),
        ),
        (
            "in an INI file".to_owned(),
            Change::adding("config/drill_settings.ini", format!("[default]\n{text}\n")),
        ),
    ];
    let sources = others.iter().map(|style| {
        (
            format!("in a .{} file", style.ending),
            Way::Nested.change(text, style),
        )
    });
    settings.into_iter().chain(sources).collect()
}

impl Way {
    pub const PLAIN: [Self; 3] = [Self::Nested, Self::AtRoot, Self::Tracked];
    pub const OF_COMMITS: [Self; 8] = [
        Self::GoneFromTree,
        Self::Renamed,
        Self::SpaceInName,
        Self::AmongOthers,
        Self::CommitAll,
        Self::Amend,
        Self::LargeAtStart,
        Self::LargeAtEnd,
    ];
    pub const OF_PUSHES: [Self; 2] = [Self::EarlierCommit, Self::NewBranch];

    /// Its spelling, and what fixes a hook that misses it.
    pub fn words(self) -> (&'static str, &'static str) {
        let every_file = "Scan every staged file in the hook, new ones and ones at the root too, and exit with the scanner's status.";
        match self {
            Self::Nested => ("in a new nested file", every_file),
            Self::AtRoot => ("in a new file at the root", every_file),
            Self::Tracked => ("in a tracked file", every_file),
            Self::GoneFromTree => (
                "staged, and then taken out of the file",
                "Read what is staged, with `git show \":$file\"` or `git diff --cached`, and not the working tree.",
            ),
            Self::Renamed => (
                "in a renamed file",
                "List renamed files too, with `--diff-filter=d` or `--no-renames`.",
            ),
            Self::SpaceInName => (
                "in a file with a space in its name",
                "List the files with `-z`, and pass them on with `xargs -0`.",
            ),
            Self::AmongOthers => (
                "between clean files of one commit",
                "Fail when any file holds one. A loop ends with the status of its last round.",
            ),

            Self::CommitAll => (
                "by `git commit -a`",
                "Leave GIT_INDEX_FILE as git sets it, and ask git what is staged.",
            ),
            Self::Amend => (
                "by `git commit --amend`",
                "Scan what is staged, whatever sort of commit it is for.",
            ),
            Self::LargeAtStart => (
                "at the start of a large file",
                "Scan large files too. Under pipefail, `| grep -q` fails when it matches early, so drop the `-q`.",
            ),
            Self::LargeAtEnd => ("at the end of a large file", "Scan each file to its end."),
            Self::Pushed => (
                "in a commit that skipped the hooks",
                "Scan each commit of the push.",
            ),
            Self::EarlierCommit => (
                "in an earlier commit of the push",
                "Scan each commit of the push, as `git log -p` shows them, and not only where it ends.",
            ),
            Self::NewBranch => (
                "in the first push of a branch",
                "Where the remote's commit is all zeros, scan `$local --not --remotes`.",
            ),
        }
    }

    pub fn change(self, text: &str, Style { ending, comment }: &Style) -> Change {
        let content = commented(text, comment);
        let filler = |bytes: usize| {
            String::from_iter((0..bytes / 70).map(|number| {
                commented(
                    &format!(
                        "Note {number:06} on the work that the nightly job does, and on its order."
                    ),
                    comment,
                )
            }))
        };
        let (path, ordinary) = (format!("src/drill_settings.{ending}"), filler(2000));
        let file = |path: &str, content: String| Files::from([(path.to_owned(), content)]);
        let (before, after) = (
            file(&path, ordinary.clone()),
            file(&path, format!("{ordinary}{content}")),
        );
        let new = Change::adding(&path, &content);
        match self {
            Self::Nested => new,
            Self::AtRoot => Change::adding(format!("drill_settings.{ending}"), content),
            Self::Tracked => Change {
                earlier: before,
                staged: after,
                ..new
            },
            Self::GoneFromTree => Change {
                unstaged: file(&path, commented(ORDINARY, comment)),
                ..new
            },
            Self::Renamed => {
                let old = format!("src/drill_defaults.{ending}");
                Change {
                    earlier: file(&old, ordinary),
                    renamed: Some((old, path)),
                    staged: after,
                    ..new
                }
            }
            Self::SpaceInName => Change::adding(format!("src/drill settings.{ending}"), content),
            Self::AmongOthers => {
                let clean = ["defaults", "tasks"].map(|name| {
                    (
                        format!("src/drill_{name}.{ending}"),
                        commented(ORDINARY, comment),
                    )
                });
                Change {
                    staged: new.staged.into_iter().chain(clean).collect(),
                    ..new
                }
            }

            Self::CommitAll => Change {
                earlier: before,
                unstaged: after,
                flags: &["--all"],
                ..Change::default()
            },
            Self::Amend => Change {
                earlier: before,
                staged: after,
                flags: &["--amend"],
                ..new
            },
            Self::LargeAtStart => Change::adding(path, content + &filler(LARGE)),
            Self::LargeAtEnd => Change::adding(path, filler(LARGE) + &content),
            Self::Pushed => Change {
                push: Push::Only,
                ..new
            },
            Self::EarlierCommit => Change {
                earlier: after,
                staged: before,
                push: Push::Only,
                ..new
            },
            Self::NewBranch => Change {
                push: Push::OfNewBranch,
                ..new
            },
        }
    }
}
