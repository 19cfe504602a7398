//! The scripts that a command runs, as against the files that it only looks at or loads.

use crate::mutate::Language;
use crate::text::shell;

pub fn scripts_run_by(line: &str) -> Vec<String> {
    shell::commands(line)
        .iter()
        .filter_map(|command| script(command.program()))
        .collect()
}

fn script(words: &[String]) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    let name = program
        .rsplit('/')
        .next()?
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    // `sh -e x` still runs x, but `sh -n x` and `node --check x` only look at it.
    let is_mode = |word: &&String| ["-e", "-u", "-eu", "-x", "-B"].contains(&word.as_str());
    let script = if Language::by_interpreter(name).is_some() {
        arguments.iter().find(|word| !is_mode(word))?
    } else {
        program
    };
    Some(script.trim_start_matches("./").to_owned())
}
