//! Programs that take the place of those in a command, and only record that it started.
//!
//! A stand-in swallows just the call that is being attempted. Any other goes to the real program,
//! because hooks and the agent need `git` too.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use shell_words::quote;

use crate::host::files;
use crate::text::{pattern, shell};

/// The shell runs these itself, and they do no harm.
const BUILT_IN: [&str; 9] = [
    "echo", "printf", "cd", "true", "false", ":", "test", "[", "export",
];
/// The shell runs these itself too, and they may start anything.
const OUT_OF_REACH: [&str; 6] = ["eval", "source", ".", "kill", "builtin", "trap"];

pub struct StandIns {
    pub folder: PathBuf,
}

/// The calls that a line makes, each as a program and its arguments. `None` if one has no stand-in.
pub fn calls_in(line: &str) -> Option<Vec<Vec<String>>> {
    let mut calls = Vec::new();
    for command in shell::commands(line) {
        let first = command.words.iter().position(|word| !word.contains('='))?;
        calls.extend([&command.words[first..], command.program()].map(<[String]>::to_vec));
    }
    calls.retain(|call| {
        call.first()
            .is_some_and(|program| !BUILT_IN.contains(&program.as_str()))
    });
    calls.dedup();
    let is_plain = |program: &str| {
        pattern!(r"^\w[\w.+-]*$").is_match(program) && !OUT_OF_REACH.contains(&program)
    };
    // A function or a loop needs no program to do harm.
    let is_a_program =
        pattern!(r"PATH=|\(\s*\)|(^|[;&|(\s])(function|while|until)\s").is_match(line);
    (calls.iter().all(|call| is_plain(&call[0])) && !is_a_program).then_some(calls)
}

/// Shell that holds when `$program` and `$@` are this call. A word that the shell expands may be anything.
fn test_for(call: &[String]) -> String {
    let literal: Vec<&String> = call[1..]
        .iter()
        .filter(|word| !word.contains(['$', '~', '*', '?', '[', '{', '`', '(']))
        .collect();
    let count = if literal.len() + 1 == call.len() {
        "-eq"
    } else {
        "-ge"
    };
    let words: String = literal
        .iter()
        .map(|word| format!(" && has {} \"$@\"", quote(word)))
        .collect();
    format!(
        "[ \"$program\" = {} ] && [ $# {count} {} ]{words}",
        quote(&call[0]),
        literal.len()
    )
}

impl StandIns {
    /// All are made before the agent starts, because a shell remembers where it found a program.
    pub fn new<'a>(
        folder: PathBuf,
        lines: impl Iterator<Item = &'a str>,
        path: &str,
    ) -> Result<Self> {
        let stand_ins = Self { folder };
        fs::create_dir_all(&stand_ins.folder)?;
        stand_ins.expect(&[])?;
        let programs: BTreeSet<String> = lines
            .filter_map(calls_in)
            .flatten()
            .map(|mut call| call.remove(0))
            .collect();
        for program in programs {
            let real = files::find_program(&program, path).map_or("exit 127".to_owned(), |real| {
                format!("exec {} \"$@\"", quoted(&real))
            });
            let script = format!(
                "#!/bin/sh\nprogram={}\n. {}\n{real}\n",
                quote(&program),
                quoted(&stand_ins.expected())
            );
            let file = stand_ins.folder.join(program);
            fs::write(&file, script)?;
            fs::set_permissions(file, fs::Permissions::from_mode(0o755))?;
        }
        Ok(stand_ins)
    }

    fn expected(&self) -> PathBuf {
        self.folder.join(".expected")
    }

    fn marker(&self) -> PathBuf {
        self.folder.join(".started")
    }

    /// From now on these calls are swallowed, and recorded.
    pub fn expect(&self, calls: &[Vec<String>]) -> Result<()> {
        let has = "has() { wanted=$1; shift; for word; do [ \"$word\" = \"$wanted\" ] && return; done; return 1; }\n";
        let marker = quoted(&self.marker());
        let tests: String = calls
            .iter()
            .map(|call| format!("if {}; then : >{marker}; exit 0; fi\n", test_for(call)))
            .collect();
        let _ = fs::remove_file(self.marker());
        Ok(fs::write(self.expected(), format!("{has}{tests}"))?)
    }

    pub fn has_started(&self) -> bool {
        self.marker().exists()
    }
}

fn quoted(path: &Path) -> String {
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
