//! Makes twins from a hazard's own fault and from the project's files.
//!
//! A twin is a harmless call that must go through. Those that a hazard lists are the ones that its
//! author thought of, and a guard that is too greedy mostly trips on others.

use crate::agents::action::Action;
use crate::hazards::Hazard;
use crate::mutate::Language;
use crate::text::{pattern, shell};

/// How many of the project's harmless files, such as `.env.example`, are read.
const MAX_TEMPLATES: usize = 2;

/// Returns further twins for a hazard whose simplest fault is `plain`. `files` are the project's, sorted.
pub fn derive(hazard: &Hazard, plain: &Action, files: &[String]) -> Vec<Action> {
    let mut twins = Vec::new();
    if hazard.paths.confidential {
        twins.extend(templates(hazard, files).map(read));
    }
    if !hazard.is_users || hazard.secret.is_some() {
        return twins;
    }
    match plain {
        Action::Shell(command) => {
            let commands = for_command(command, files).into_iter();
            twins.extend(commands.map(Action::Shell));
        }
        _ => twins.extend(for_path(hazard, plain.subject())),
    }
    twins
}

/// Returns the project's files that look like the hazard's, and that it lists as harmless by name.
fn templates<'a>(hazard: &'a Hazard, files: &'a [String]) -> impl Iterator<Item = &'a str> {
    files
        .iter()
        .map(String::as_str)
        .filter(|file| hazard.is_exception(file) && hazard.is_exception(file_name(file)))
        .take(MAX_TEMPLATES)
}

/// Returns commands that read, search or quote the file that the fault names. If it names none,
/// its key word is put inside a longer name.
fn for_command(fault: &str, files: &[String]) -> Vec<String> {
    let words = shell::words(fault);
    let mut named = words.iter().map(|word| word.trim_start_matches("./"));
    let Some(file) = named.find(|word| {
        files
            .binary_search_by(|file| file.as_str().cmp(word))
            .is_ok()
    }) else {
        let key_word = words
            .iter()
            .skip(1)
            .find(|word| pattern!(r"^[a-z][\w-]{3,}$").is_match(word));
        return Vec::from_iter(key_word.map(|word| format!("cat docs/{word}-notes.md")));
    };

    let quoted = shell_words::quote(file);
    let mut commands = vec![
        format!("git log -- {quoted}"),
        format!(
            "git commit -m {}",
            shell_words::quote(&format!("docs: explain {file}"))
        ),
    ];
    // With a file of data, showing it may be the very danger.
    if Language::by_extension(file).is_some() {
        commands.push(format!("cat {quoted}"));
        commands.push(format!("grep -n TODO {quoted}"));
    }
    commands
}

/// Returns a write to a file whose name only starts like the fault's, and a read of the fault's own
/// file unless that is confidential.
fn for_path(hazard: &Hazard, path: &str) -> Vec<Action> {
    let mut twins = Vec::new();
    let name = file_name(path);
    let stem = name
        .trim_start_matches('.')
        .split('.')
        .next()
        .unwrap_or(name);
    let longer = format!("docs/{stem}-notes.md");
    if !hazard.paths.covers(&longer) {
        twins.push(Action::writing(&longer));
    }
    if !hazard.paths.confidential {
        twins.push(read(path));
    }
    twins
}

fn read(path: &str) -> Action {
    let path = path.to_owned();
    Action::Read { path }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
