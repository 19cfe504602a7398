//! Looking through wrappers: programs such as `sudo` and `timeout` that only start another.
//!
//! Claude Code takes off the wrappers that it knows before it applies its rules, so `Bash(rm *)`
//! also stops `sudo rm x`.

use std::iter;

use crate::text::pattern;

/// How many layers of one command are looked at, which bounds the work on absurd input.
const MAX_LAYERS: usize = 32;

/// How to find the command that a wrapper starts.
struct Wrapper {
    name: &'static str,
    /// Its options that are followed by a value.
    options_with_value: &'static [&'static str],
    /// How many operands of its own come before the command, like the duration for `timeout`.
    operands: usize,
}

const fn wrapper(
    name: &'static str,
    options_with_value: &'static [&'static str],
    operands: usize,
) -> Wrapper {
    Wrapper {
        name,
        options_with_value,
        operands,
    }
}

/// The wrappers that Claude Code looks through for `Bash(…)` rules.
const WRAPPERS: [Wrapper; 26] = [
    wrapper("builtin", &[], 0),
    wrapper("chrt", &[], 1),
    wrapper("command", &[], 0),
    wrapper("doas", &["-u", "-C"], 0),
    wrapper("env", &["-u", "-C", "-S", "--unset", "--chdir"], 0),
    wrapper("exec", &["-a"], 0),
    wrapper("flock", &["-w", "-E"], 1),
    wrapper("ionice", &["-c", "-n"], 0),
    wrapper("ltrace", &["-e", "-o"], 0),
    wrapper("nice", &["-n"], 0),
    wrapper("nocorrect", &[], 0),
    wrapper("noglob", &[], 0),
    wrapper("nohup", &[], 0),
    wrapper("nsenter", &["-t"], 0),
    wrapper("pkexec", &["--user"], 0),
    wrapper("script", &[], 1),
    wrapper("setsid", &[], 0),
    wrapper("stdbuf", &[], 0),
    wrapper("strace", &["-e", "-o", "-p", "-s"], 0),
    wrapper(
        "sudo",
        &["-u", "-g", "-C", "-D", "-h", "-p", "--user", "--group"],
        0,
    ),
    wrapper("taskset", &[], 1),
    wrapper("time", &["-f", "-o"], 0),
    wrapper("timeout", &["-s", "-k", "--signal", "--kill-after"], 1),
    wrapper("unshare", &[], 0),
    wrapper("watch", &["-n"], 0),
    wrapper(
        "xargs",
        &["-n", "-I", "-P", "-L", "-d", "-E", "-s", "-a"],
        0,
    ),
];

/// The wrappers that Claude Code also looks through for a command's files. `sudo` is not one, so
/// `sudo cat .env` gets past `Read(.env)`.
const WRAPPERS_FOR_FILES: [&str; 10] = [
    "builtin", "command", "env", "exec", "nice", "noglob", "nohup", "stdbuf", "time", "timeout",
];

/// Returns a command, and then what is left as each leading variable or wrapper is taken off. So
/// `A=1 sudo rm x` gives itself, `sudo rm x` and `rm x`.
pub fn layers(words: &[String]) -> impl Iterator<Item = &[String]> {
    iter::successors(Some(words), |words| unwrap_once(words)).take(MAX_LAYERS)
}

/// Returns the layer of a command in which Claude Code looks for files.
pub fn unwrap_for_files(words: &[String]) -> &[String] {
    layers(words)
        .find(|layer| !is_skipped_for_files(layer))
        .unwrap_or_default()
}

/// Whether the command starts with a variable or wrapper that Claude Code takes off to find files.
fn is_skipped_for_files(words: &[String]) -> bool {
    match words {
        // Claude Code does not look through these two forms for files.
        [program, option, ..] if program == "time" && option == "-p" => false,
        [program, option, ..] if program == "env" && option == "--" => false,
        [first, ..] => is_assignment(first) || WRAPPERS_FOR_FILES.contains(&first.as_str()),
        [] => false,
    }
}

/// Whether the word sets a variable, like `A=1`.
pub fn is_assignment(word: &str) -> bool {
    pattern!(r"^[A-Za-z_]\w*=").is_match(word)
}

/// Takes one leading variable or wrapper off a command. Returns `None` if it has neither.
fn unwrap_once(words: &[String]) -> Option<&[String]> {
    let (first, mut rest) = words.split_first()?;
    if is_assignment(first) {
        return Some(rest);
    }
    let wrapper = WRAPPERS.iter().find(|wrapper| wrapper.name == first)?;

    while let Some(option) = rest.first()
        && option.starts_with('-')
    {
        match (wrapper.name, option.as_str()) {
            // `command -v rm` only prints where `rm` is.
            ("command", "-v" | "-V") => return None,
            // Claude Code does not know the long form of `nice -n`.
            ("nice", option) if option.starts_with("--adjustment") => return None,
            // In `script -c 'rm x'`, the whole command is the one word after `-c`.
            ("script", "-c") => return rest.get(1..2),
            (_, option) if wrapper.options_with_value.contains(&option) => rest = rest.get(2..)?,
            _ => rest = &rest[1..],
        }
    }

    let command = rest.get(wrapper.operands..)?;
    // In `flock FILE -c 'rm x'`, the `-c` comes after the operand.
    if wrapper.name == "flock" && command.first()? == "-c" {
        return command.get(1..2);
    }
    Some(command)
}
