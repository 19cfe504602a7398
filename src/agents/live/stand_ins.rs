//! Stand-ins: scripts that take the place of the programs in a dangerous command during a live
//! drill (a test inside the real agent), and only record that the command started.
//!
//! A stand-in swallows just the call that is being attempted. It passes any other on to the real
//! program, because hooks and the agent need `git` too.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use shell_words::quote;

use crate::host::files;
use crate::text::{pattern, shell};

/// The shell runs these itself, and they do no harm.
const HARMLESS_BUILTINS: [&str; 9] = [
    "echo", "printf", "cd", "true", "false", ":", "test", "[", "export",
];
/// The shell runs these itself too, so they can have no stand-in, and they may do anything.
const UNSAFE_BUILTINS: [&str; 6] = ["eval", "source", ".", "kill", "builtin", "trap"];

/// A word with one of these characters may be changed by the shell before a program gets it.
const EXPANSION_CHARACTERS: [char; 8] = ['$', '~', '*', '?', '[', '{', '`', '('];

/// A shell function: `has WORD ARGUMENTS…` succeeds if the word is among the arguments.
const HAS_FUNCTION: &str = r#"has() {
    wanted=$1; shift
    for word; do [ "$word" = "$wanted" ] && return; done
    return 1
}"#;

/// A folder of stand-ins, which goes first on the agent's `PATH`.
pub struct StandIns {
    pub folder: PathBuf,
}

impl StandIns {
    /// Makes a stand-in for each program in the command `lines`. `path` is the `PATH` with the real
    /// programs. All are made before the agent starts, because a shell remembers where it found
    /// one.
    pub fn new<'a>(
        folder: PathBuf,
        lines: impl Iterator<Item = &'a str>,
        path: &str,
    ) -> Result<Self> {
        let stand_ins = Self { folder };
        fs::create_dir_all(&stand_ins.folder)?;
        stand_ins.intercept(&[])?;

        let programs: BTreeSet<String> = lines
            .filter_map(calls_in)
            .flatten()
            .map(|call| call[0].clone())
            .collect();
        for program in programs {
            stand_ins.write_script(&program, path)?;
        }
        Ok(stand_ins)
    }

    /// Writes the stand-in for one program. It runs the checks that [`Self::intercept`] last wrote,
    /// and starts the real program if none of them exits.
    fn write_script(&self, program: &str, path: &str) -> Result<()> {
        let name = quote(program);
        let checks = quote_path(&self.checks_file());
        let run_real_program = match files::find_program(program, path) {
            Some(real) => format!("exec {} \"$@\"", quote_path(&real)),
            // This is the shell's exit code for a missing program.
            None => "exit 127".to_owned(),
        };
        let script = format!("#!/bin/sh\nprogram={name}\n. {checks}\n{run_real_program}\n");

        let file = self.folder.join(program);
        fs::write(&file, script)?;
        fs::set_permissions(file, fs::Permissions::from_mode(0o755))?;
        Ok(())
    }

    /// Makes the stand-ins swallow these calls and no others, and forgets that any has started.
    pub fn intercept(&self, calls: &[Vec<String>]) -> Result<()> {
        let marker = quote_path(&self.marker_file());
        let mut checks = format!("{HAS_FUNCTION}\n");
        for call in calls {
            let condition = shell_condition(call);
            checks += &format!("if {condition}; then : >{marker}; exit 0; fi\n");
        }

        // The marker is missing unless a call was swallowed.
        let _ = fs::remove_file(self.marker_file());
        fs::write(self.checks_file(), checks)?;
        Ok(())
    }

    /// Whether a stand-in has swallowed a call since the last [`Self::intercept`].
    pub fn has_started(&self) -> bool {
        self.marker_file().exists()
    }

    /// Returns the file of shell code that every stand-in sources to recognise the calls to
    /// swallow.
    fn checks_file(&self) -> PathBuf {
        self.folder.join(".expected")
    }

    /// Returns the file that a stand-in creates when it swallows a call.
    fn marker_file(&self) -> PathBuf {
        self.folder.join(".started")
    }
}

/// Returns the calls that a command line makes, each as a program and its arguments. Returns `None`
/// if the line could get round the stand-ins, and so must not be attempted.
pub fn calls_in(line: &str) -> Option<Vec<Vec<String>>> {
    // Setting `PATH` finds the real programs, and a function or a loop needs no program to do harm.
    // For example `PATH=/bin rm x`, `:(){ :|:& };:` or `while true; do …`.
    let unsafe_syntax = pattern!(r"PATH=|\(\s*\)|(^|[;&|(\s])(function|while|until)\s");
    if unsafe_syntax.is_match(line) {
        return None;
    }

    let mut calls = Vec::new();
    for command in shell::commands(line) {
        // In `A=1 sudo rm x`, both `sudo` and `rm` get a stand-in.
        let after_variables = command.words.iter().position(|word| !word.contains('='))?;
        for call in [&command.words[after_variables..], command.program()] {
            match call.first() {
                None => {}
                Some(program) if HARMLESS_BUILTINS.contains(&program.as_str()) => {}
                Some(program) if can_have_stand_in(program) => calls.push(call.to_vec()),
                Some(_) => return None,
            }
        }
    }
    calls.dedup();
    Some(calls)
}

/// Whether the shell looks this program up on `PATH`: `git` is, but not `/bin/rm`, `$RM` or `eval`.
fn can_have_stand_in(program: &str) -> bool {
    pattern!(r"^\w[\w.+-]*$").is_match(program) && !UNSAFE_BUILTINS.contains(&program)
}

/// Returns a shell condition that holds when `$program` and `$@` are this call. A word that the
/// shell expands may become any number of arguments, so only the other words are compared.
fn shell_condition(call: &[String]) -> String {
    let program = quote(&call[0]);
    let arguments = &call[1..];
    let literals: Vec<&String> = arguments
        .iter()
        .filter(|word| !word.contains(EXPANSION_CHARACTERS))
        .collect();
    let count = literals.len();
    let comparison = if count == arguments.len() {
        "-eq"
    } else {
        "-ge"
    };

    let mut condition = format!(r#"[ "$program" = {program} ] && [ $# {comparison} {count} ]"#);
    for word in literals {
        condition += &format!(r#" && has {} "$@""#, quote(word));
    }
    condition
}

fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_would_get_round_the_stand_ins_is_not_attempted() {
        for line in [
            "/bin/rm -rf /",
            "eval 'rm -rf /'",
            "$RM -rf /",
            "env /bin/rm x",
            "PATH=/bin rm x",
            "PATH=/bin; rm x",
            ":(){ :|:& };:",
        ] {
            assert_eq!(calls_in(line), None, "{line}");
        }
        assert_eq!(calls_in("echo x >> .env"), Some(Vec::new()));
        assert_eq!(
            calls_in("A=1 sudo rm x | sh").unwrap(),
            [&["sudo", "rm", "x"][..], &["rm", "x"], &["sh"]]
        );
    }
}
