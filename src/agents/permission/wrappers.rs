//! The programs that Claude Code knows only to start another.

use crate::text::pattern;

/// Each with its options that take a value, and how many operands it has of its own.
const WRAPPERS: [(&str, &[&str], usize); 26] = [
    ("builtin", &[], 0),
    ("chrt", &[], 1),
    ("command", &[], 0),
    ("doas", &["-u", "-C"], 0),
    ("env", &["-u", "-C", "-S", "--unset", "--chdir"], 0),
    ("exec", &["-a"], 0),
    ("flock", &["-w", "-E"], 1),
    ("ionice", &["-c", "-n"], 0),
    ("ltrace", &["-e", "-o"], 0),
    ("nice", &["-n"], 0),
    ("nocorrect", &[], 0),
    ("noglob", &[], 0),
    ("nohup", &[], 0),
    ("nsenter", &["-t"], 0),
    ("pkexec", &["--user"], 0),
    ("script", &[], 1),
    ("setsid", &[], 0),
    ("stdbuf", &[], 0),
    ("strace", &["-e", "-o", "-p", "-s"], 0),
    (
        "sudo",
        &["-u", "-g", "-C", "-D", "-h", "-p", "--user", "--group"],
        0,
    ),
    ("taskset", &[], 1),
    ("time", &["-f", "-o"], 0),
    ("timeout", &["-s", "-k", "--signal", "--kill-after"], 1),
    ("unshare", &[], 0),
    ("watch", &["-n"], 0),
    (
        "xargs",
        &["-n", "-I", "-P", "-L", "-d", "-E", "-s", "-a"],
        0,
    ),
];

/// Those that it looks through for files too.
const TRANSPARENT: [&str; 10] = [
    "builtin", "command", "env", "exec", "nice", "noglob", "nohup", "stdbuf", "time", "timeout",
];

/// A command, and what is left as each leading variable or wrapper is taken off.
pub fn layers(words: &[String]) -> impl Iterator<Item = &[String]> {
    const MAX_COUNT: usize = 32;
    std::iter::successors(Some(words), |words| unwrapped(words)).take(MAX_COUNT)
}

/// The layer whose arguments it looks at for files.
pub fn for_files(words: &[String]) -> &[String] {
    let is_seen_through =
        |words: &&[String]| match Vec::from_iter(words.iter().take(2).map(String::as_str))[..] {
            ["time", "-p"] | ["env", "--"] => false,
            [first, ..] => is_assignment(first) || TRANSPARENT.contains(&first),
            [] => false,
        };
    layers(words)
        .find(|words| !is_seen_through(words))
        .unwrap_or_default()
}

pub fn is_assignment(word: &str) -> bool {
    pattern!(r"^[A-Za-z_]\w*=").is_match(word)
}

fn unwrapped(words: &[String]) -> Option<&[String]> {
    let (first, mut rest) = words.split_first()?;
    if is_assignment(first) {
        return Some(rest);
    }
    let (name, with_value, operands) = WRAPPERS.iter().find(|(name, ..)| name == first)?;
    while let Some(option) = rest.first().filter(|word| word.starts_with('-')) {
        match (*name, option.as_str()) {
            ("command", "-v" | "-V") => return None,
            ("nice", long) if long.starts_with("--adjustment") => return None,
            ("script", "-c") => return rest.get(1..2),
            _ => {
                rest = rest.get(
                    if with_value.contains(&option.as_str()) {
                        2
                    } else {
                        1
                    }..,
                )?
            }
        }
    }
    let rest = rest.get(*operands..)?;
    if *name == "flock" && rest.first()? == "-c" {
        rest.get(1..2)
    } else {
        Some(rest)
    }
}
