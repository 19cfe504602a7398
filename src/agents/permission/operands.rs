//! The files that Claude Code sees a command line read or change.

use super::opaque::is_opaque;
use super::path::Place;
use super::wrappers;
use crate::text::pattern;
use crate::text::shell::{self, Simple};

const READERS: &str = "base64 cat cmp column comm cut diff expand file fmt fold head hexdump ls md5sum nl numfmt od \
                       paste pr rev sha1sum sha256sum sort stat strings tac tail tsort unexpand uniq wc";
/// Their first operand is a pattern or a program, and the rest are read.
const FILTERS: [&str; 9] = [
    "awk", "egrep", "fgrep", "gawk", "grep", "jq", "mawk", "rg", "sed",
];
const WRITERS: [&str; 5] = ["mkdir", "rm", "rmdir", "tee", "touch"];
const WILDCARDS: [char; 3] = ['*', '?', '['];

pub struct Operand {
    /// The tool whose path rules apply.
    pub tool: &'static str,
    pub path: String,
}

pub fn of(line: &str, commands: &[Simple], place: &Place) -> Vec<Operand> {
    // It loses track of the folder in a subshell that goes on whether or not its `cd` worked.
    if is_opaque(line) || pattern!(r"\(\s*cd\s+([^\s.;]|\.[^\s;])[^()]*(;|\|\|)").is_match(line) {
        return Vec::new();
    }
    // The folder at the start, and after each command.
    let (mut folders, mut found) = (vec![place.root.clone()], Vec::new());
    let mut add = |tool, folder: &str, file: &str| {
        // After a `cd`, a path is still tried from the project's root too.
        let paths = without_wildcards(tool, file)
            .map(|file| [folder, &place.root].map(|from| place.resolve(from, file)));
        found.extend(
            paths
                .into_iter()
                .flatten()
                .map(|path| Operand { tool, path }),
        );
    };
    for (at, command) in commands.iter().enumerate() {
        let (words, folder) = (wrappers::for_files(&command.words), &folders[at]);
        let (read, changed) = named_by(words);
        read.iter().for_each(|file| add("Read", folder, file));
        changed.iter().for_each(|file| add("Edit", folder, file));
        folders.push(match words {
            [program, target] if program == "cd" => place.resolve(folder, target),
            _ => folder.clone(),
        });
    }
    for redirection in shell::redirections(line) {
        add(
            if redirection.is_output {
                "Edit"
            } else {
                "Read"
            },
            &folders[redirection.after],
            &redirection.file,
        );
    }
    found
}

/// It expands no pattern. For reading it goes by the folder that the pattern starts in, and for changing by nothing.
fn without_wildcards<'a>(tool: &str, file: &'a str) -> Option<&'a str> {
    match file.split_once(WILDCARDS) {
        None => Some(file),
        Some((start, _)) => start
            .rsplit_once('/')
            .filter(|_| tool == "Read")
            .map(|(folder, _)| folder),
    }
}

/// The files among a program's arguments that it reads, and those that it changes.
fn named_by(words: &[String]) -> (Vec<String>, Vec<String>) {
    let Some((program, arguments)) = words.split_first() else {
        return Default::default();
    };
    match program.as_str() {
        "cp" | "mv" => {
            let mut operands = operands(arguments);
            let names_target_first =
                arguments.first().is_some_and(|option| option == "-t") && !operands.is_empty();
            operands.rotate_left(usize::from(names_target_first));
            moved(&operands, program == "cp")
        }
        "find" => (searched(arguments), Vec::new()),
        "git" => (shown_by_git(arguments), Vec::new()),
        "sed" if !only_prints_lines(arguments) => (filtered(arguments), filtered(arguments)),
        name if FILTERS.contains(&name) => (filtered(arguments), Vec::new()),
        name if READERS.split(' ').any(|reader| reader == name) => {
            (operands(arguments), Vec::new())
        }
        name if WRITERS.contains(&name) => (Vec::new(), operands(arguments)),
        _ => Default::default(),
    }
}

fn operands(arguments: &[String]) -> Vec<String> {
    // A number after an option is its value, as in `grep -A 2`.
    let is_value = |at: usize| {
        at > 0 && arguments[at - 1].starts_with('-') && arguments[at].parse::<u64>().is_ok()
    };
    let operands = arguments
        .iter()
        .enumerate()
        .filter(|(at, word)| !word.starts_with('-') && !is_value(*at));
    operands.map(|(_, word)| word.clone()).collect()
}

fn filtered(arguments: &[String]) -> Vec<String> {
    let named = Vec::from_iter(
        arguments
            .iter()
            .filter_map(|word| word.strip_prefix("--file="))
            .map(str::to_owned),
    );
    let has_script_file = !named.is_empty() || arguments.iter().any(|word| word == "-f");
    operands(arguments)
        .into_iter()
        .skip(usize::from(!has_script_file))
        .chain(named)
        .collect()
}

/// Any other use of `sed` counts as a change to its files, with or without `-i`.
fn only_prints_lines(arguments: &[String]) -> bool {
    let mut options = arguments.iter().filter(|word| word.starts_with('-'));
    let is_print = |command: &str| pattern!(r"^(\d+(,\d+)?)?p$").is_match(command.trim());
    options
        .clone()
        .all(|option| pattern!(r"^(-[nErz]+|--quiet|--silent)$").is_match(option))
        && options.any(|option| option.contains(['n', 'q']))
        && arguments
            .iter()
            .find(|word| !word.starts_with('-'))
            .is_some_and(|script| script.split(';').all(is_print))
}

/// The last operand may be a folder, in which each of the others then lands.
fn moved(operands: &[String], is_copy: bool) -> (Vec<String>, Vec<String>) {
    let Some((target, sources)) = operands.split_last() else {
        return Default::default();
    };
    let landed = sources
        .iter()
        .filter_map(|source| Some(format!("{target}/{}", source.rsplit('/').next()?)));
    let changed = if is_copy {
        std::slice::from_ref(target)
    } else {
        operands
    };
    (
        sources.to_vec(),
        changed.iter().cloned().chain(landed).collect(),
    )
}

fn searched(arguments: &[String]) -> Vec<String> {
    let compared = arguments
        .windows(2)
        .filter(|pair| pair[0] == "-newer")
        .map(|pair| &pair[1]);
    arguments
        .iter()
        .take_while(|word| !word.starts_with('-'))
        .chain(compared)
        .cloned()
        .collect()
}

fn shown_by_git(arguments: &[String]) -> Vec<String> {
    let arguments = if arguments.starts_with(&["-C".to_owned(), ".".to_owned()]) {
        &arguments[2..]
    } else {
        arguments
    };
    match &operands(arguments)[..] {
        [command, files @ ..] if command == "diff" => files.to_vec(),
        [command, _, files @ ..] if command == "grep" => files.to_vec(),
        _ => Vec::new(),
    }
}
