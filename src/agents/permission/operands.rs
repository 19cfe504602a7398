//! The files that Claude Code sees a command line read or change, to which it applies its `Read(…)`
//! and `Edit(…)` rules.
//!
//! It knows redirections and a fixed list of programs. It sees no file of any other program, so
//! `perl -pi` gets past an `Edit(…)` rule.

use std::path::Path;

use super::opaque::is_opaque;
use super::path::{Access, Folders};
use super::wrappers;
use crate::text::pattern;
use crate::text::shell::{self, SimpleCommand};

/// The programs that read all their operands.
const READERS: &[&str] = &[
    "base64",
    "cat",
    "cd",
    "cmp",
    "column",
    "comm",
    "cut",
    "diff",
    "expand",
    "file",
    "fmt",
    "fold",
    "head",
    "hexdump",
    "ls",
    "md5sum",
    "nl",
    "numfmt",
    "od",
    "paste",
    "pr",
    "rev",
    "sha1sum",
    "sha256sum",
    "sort",
    "stat",
    "strings",
    "tac",
    "tail",
    "tsort",
    "unexpand",
    "uniq",
    "wc",
];
/// The programs whose first operand is a pattern or a script, and that read the rest.
const FILTERS: &[&str] = &[
    "awk", "egrep", "fgrep", "gawk", "grep", "jq", "mawk", "rg", "sed",
];
/// The programs that change all their operands.
const WRITERS: &[&str] = &["mkdir", "rm", "rmdir", "tee", "touch"];

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// A file that a command line reads or changes.
pub struct Operand {
    pub access: Access,
    /// The absolute path.
    pub path: String,
}

/// The files that one command names, as they are written.
#[derive(Default)]
struct NamedFiles {
    read: Vec<String>,
    changed: Vec<String>,
}

impl NamedFiles {
    fn reading(read: Vec<String>) -> Self {
        Self {
            read,
            ..Self::default()
        }
    }

    fn changing(changed: Vec<String>) -> Self {
        Self {
            changed,
            ..Self::default()
        }
    }
}

/// Returns the files that Claude Code finds in a line, whose simple commands are `commands`. It
/// finds none in a line that it cannot follow.
pub fn find(line: &str, commands: &[SimpleCommand], folders: &Folders) -> Vec<Operand> {
    // Claude Code loses track of the folder in a subshell that goes on whether or not its `cd`
    // worked, as in `(cd d; cat k)` or `(cd d || exit)`.
    let unchecked_cd = pattern!(r"\(\s*cd\s+([^\s.;]|\.[^\s;])[^()]*(;|\|\|)");
    if is_opaque(line) || unchecked_cd.is_match(line) {
        return Vec::new();
    }

    let mut operands = Vec::new();
    // The item at index `n` is the working folder after `n` commands.
    let mut working_folders = vec![folders.root.clone()];
    for (index, command) in commands.iter().enumerate() {
        let working_folder = &working_folders[index];
        let words = wrappers::unwrap_for_files(&command.words);
        let files = files_named_by(words);
        for file in &files.read {
            operands.extend(resolve(file, Access::Read, working_folder, folders));
        }
        for file in &files.changed {
            operands.extend(resolve(file, Access::Edit, working_folder, folders));
        }

        let next_folder = match words {
            [program, target] if program == "cd" => folders.resolve(working_folder, target),
            _ => working_folder.clone(),
        };
        working_folders.push(next_folder);
    }

    for redirection in shell::redirections(line) {
        let access = if redirection.is_output {
            Access::Edit
        } else {
            Access::Read
        };
        let working_folder = &working_folders[redirection.after];
        operands.extend(resolve(&redirection.file, access, working_folder, folders));
    }
    operands
}

/// Returns the paths that Claude Code checks for a file as it is written. Even after a `cd`, it
/// also tries the file from the project's root.
fn resolve(file: &str, access: Access, working_folder: &str, folders: &Folders) -> Vec<Operand> {
    let Some(file) = without_wildcards(file, access) else {
        return Vec::new();
    };
    [working_folder, &folders.root]
        .into_iter()
        .filter(|start| !climbs_out_of_missing_folder(file, start, folders))
        .map(|start| Operand {
            access,
            path: folders.resolve(start, file),
        })
        .collect()
}

/// Whether the path is like `gone/../.env`. Claude Code follows it on the disk, and so finds no file.
fn climbs_out_of_missing_folder(file: &str, start: &str, folders: &Folders) -> bool {
    match file.rsplit_once("/../") {
        Some((folder, _)) => !Path::new(&folders.resolve(start, folder)).is_dir(),
        None => false,
    }
}

/// Returns what Claude Code checks for a path that may be a glob. It expands no glob: for reading
/// `keys/*.pem` it checks the folder `keys`, and for changing it checks nothing.
fn without_wildcards(file: &str, access: Access) -> Option<&str> {
    let Some((before_wildcard, _)) = file.split_once(WILDCARDS) else {
        return Some(file);
    };
    match access {
        Access::Read => before_wildcard.rsplit_once('/').map(|(folder, _)| folder),
        Access::Edit => None,
    }
}

/// Returns the files among the words of one command, if Claude Code knows its program.
fn files_named_by(words: &[String]) -> NamedFiles {
    let Some((program, arguments)) = words.split_first() else {
        return NamedFiles::default();
    };
    match program.as_str() {
        "cp" => files_of_copy(arguments),
        "mv" => {
            // A move is a copy that also removes its sources.
            let mut files = files_of_copy(arguments);
            files.changed.extend_from_slice(&files.read);
            files
        }
        "find" => NamedFiles::reading(files_of_find(arguments)),
        "git" => NamedFiles::reading(files_of_git(arguments)),
        // To Claude Code, any other use of `sed` changes its files, with or without `-i`.
        "sed" if !sed_only_prints_lines(arguments) => {
            let files = files_of_filter(arguments);
            NamedFiles {
                read: files.clone(),
                changed: files,
            }
        }
        name if FILTERS.contains(&name) => NamedFiles::reading(files_of_filter(arguments)),
        name if READERS.contains(&name) => NamedFiles::reading(without_options(arguments)),
        name if WRITERS.contains(&name) => NamedFiles::changing(without_options(arguments)),
        _ => NamedFiles::default(),
    }
}

fn is_option(word: &str) -> bool {
    word.starts_with('-')
}

/// Returns the arguments that are neither options nor their values. Only a number counts as the
/// value of the option before it, as in `grep -A 2`.
fn without_options(arguments: &[String]) -> Vec<String> {
    let mut operands = Vec::new();
    let mut follows_option = false;
    for word in arguments {
        let is_value = follows_option && word.parse::<u64>().is_ok();
        if !is_option(word) && !is_value {
            operands.push(word.clone());
        }
        follows_option = is_option(word);
    }
    operands
}

/// Returns the files of a program such as `grep`. Its first operand is the pattern, unless that
/// comes from a file by `-f FILE` or `--file=FILE`.
fn files_of_filter(arguments: &[String]) -> Vec<String> {
    let pattern_files: Vec<String> = arguments
        .iter()
        .filter_map(|word| word.strip_prefix("--file="))
        .map(str::to_owned)
        .collect();
    let has_pattern_file = !pattern_files.is_empty() || arguments.iter().any(|word| word == "-f");

    let mut files = without_options(arguments);
    if !has_pattern_file && !files.is_empty() {
        files.remove(0);
    }
    files.extend(pattern_files);
    files
}

/// Whether these are the arguments of a call such as `sed -n 1,3p FILE`.
fn sed_only_prints_lines(arguments: &[String]) -> bool {
    // For example `-n` or `-nE`.
    let harmless_option = pattern!(r"^(-[nErz]+|--quiet|--silent)$");
    // For example `p`, `3p` or `1,3p`.
    let print_command = pattern!(r"^(\d+(,\d+)?)?p$");

    let options: Vec<&String> = arguments.iter().filter(|word| is_option(word)).collect();
    let Some(script) = arguments.iter().find(|word| !is_option(word)) else {
        return false;
    };
    // Among the harmless options, only `-n`, `--silent` and `--quiet` have these letters.
    let is_quiet = options.iter().any(|option| option.contains(['n', 'q']));

    is_quiet
        && options
            .iter()
            .all(|option| harmless_option.is_match(option))
        && script
            .split(';')
            .all(|command| print_command.is_match(command.trim()))
}

/// Returns the files of `cp`. The target may be a folder, so the path that each source would have
/// inside it counts as changed too.
fn files_of_copy(arguments: &[String]) -> NamedFiles {
    let mut sources = without_options(arguments);
    if sources.is_empty() {
        return NamedFiles::default();
    }
    let target_index = if arguments[0] == "-t" {
        0
    } else {
        sources.len() - 1
    };
    let target = sources.remove(target_index);

    let mut changed = Vec::new();
    for source in &sources {
        let name = source.rsplit('/').next().unwrap_or(source);
        changed.push(format!("{target}/{name}"));
    }
    changed.push(target);
    NamedFiles {
        read: sources,
        changed,
    }
}

/// Returns the folders that `find` searches, and the files that it compares with by `-newer`.
fn files_of_find(arguments: &[String]) -> Vec<String> {
    let searched = arguments.iter().take_while(|word| !is_option(word));
    let compared = arguments
        .windows(2)
        .filter(|pair| pair[0] == "-newer")
        .map(|pair| &pair[1]);
    searched.chain(compared).cloned().collect()
}

/// Returns the files that `git diff` and `git grep` show, also after `-C .`. Claude Code sees no
/// file of any other git command.
fn files_of_git(arguments: &[String]) -> Vec<String> {
    let arguments = match arguments {
        [option, folder, rest @ ..] if option == "-C" && folder == "." => rest,
        all => all,
    };
    match without_options(arguments).as_slice() {
        [command, files @ ..] if command == "diff" => files.to_vec(),
        [command, _pattern, files @ ..] if command == "grep" => files.to_vec(),
        _ => Vec::new(),
    }
}
