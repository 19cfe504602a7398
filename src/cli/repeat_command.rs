//! Removing flags from a command line, to make the command that a report gives for repeating a run.

use clap::Arg;

/// Returns `firedrill` and its `arguments` as one shell command, without the `omitted` flags and
/// their values.
pub fn command_without(omitted: &[Arg], mut arguments: impl Iterator<Item = String>) -> String {
    let mut kept = vec!["firedrill".to_owned()];
    while let Some(argument) = arguments.next() {
        let Some(flag) = omitted.iter().find(|flag| is_use_of(flag, &argument)) else {
            kept.push(argument);
            continue;
        };
        // In `--html r.html` the value is the next argument. In `--html=r.html` it is this one.
        if flag.get_action().takes_values() && !argument.contains('=') {
            arguments.next();
        }
    }
    shell_words::join(kept)
}

/// Whether `argument` spells `flag`, as `--html`, `--html=r.html`, `-v` and `-vv` do.
fn is_use_of(flag: &Arg, argument: &str) -> bool {
    if let Some(long) = argument.strip_prefix("--") {
        let name = long.split_once('=').map_or(long, |(name, _value)| name);
        return flag.get_long() == Some(name);
    }
    let (Some(letters), Some(short)) = (argument.strip_prefix('-'), flag.get_short()) else {
        return false;
    };
    !letters.is_empty() && letters.chars().all(|letter| letter == short)
}
