//! Finds the scripts that a command runs: script files, text given to `sh -c`, and package scripts.
//!
//! Files that a command only checks or loads do not count.

use std::collections::HashSet;

use super::launchers::program_name;
use super::package_json::{PackageJson, Script};
use crate::mutate::Language;
use crate::text::{pattern, shell};

/// Flags after which an interpreter still runs its script. With others, as in `sh -n x` and
/// `node --check x`, it may only look at it.
const FLAGS_THAT_STILL_RUN: [&str; 5] = ["-e", "-u", "-eu", "-x", "-B"];

/// Returns what each command in the shell text starts: the script given to an interpreter, or else
/// the program.
///
/// For `sh ./a.sh && make`, that is `a.sh` and `make`.
pub fn scripts_run_by(shell_text: &str) -> Vec<String> {
    shell::commands(shell_text)
        .iter()
        .filter_map(|command| script_or_program(command.program()))
        .collect()
}

/// Returns the script that a command gives to an interpreter, or else its program, without any
/// `./`.
fn script_or_program(words: &[String]) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    let is_interpreter = Language::by_interpreter(program_name(program)).is_some();
    let script = if is_interpreter {
        arguments
            .iter()
            .find(|word| !FLAGS_THAT_STILL_RUN.contains(&word.as_str()))?
    } else {
        program
    };
    Some(script.trim_start_matches("./").to_owned())
}

/// Returns the scripts that these commands start directly, and those that the package's `test`
/// script starts.
pub fn test_scripts(commands: &[String], package: &PackageJson) -> HashSet<String> {
    commands
        .iter()
        .map(String::as_str)
        .chain(package.script("test"))
        .flat_map(scripts_run_by)
        .collect()
}

/// Returns the text that a shell with these arguments is told to run: `a; b` for `-e -c 'a; b'`.
pub fn inline_script(shell_arguments: &[String]) -> Option<&str> {
    // Matches `-c` and `-ec`.
    let script_flag = pattern!("^-[a-zA-Z]*c$");
    // Matches the flag in `-o pipefail`, `-euo pipefail` and `--rcfile x`.
    let flag_with_value = pattern!("^([-+][a-zA-Z]*[oO]|--rcfile|--init-file)$");

    let mut arguments = shell_arguments.iter();
    while let Some(argument) = arguments.next() {
        if script_flag.is_match(argument) {
            return arguments.next().map(String::as_str);
        }
        if flag_with_value.is_match(argument) {
            arguments.next();
        } else if !argument.starts_with(['-', '+', '$']) {
            // This is a script file, so any later `-c` is an argument of that script.
            return None;
        }
    }
    None
}

/// Returns the package script behind a command such as `npm test`, if the command runs nothing
/// else.
///
/// A command that passes arguments gives `None`, and so does a script with a `pre` or `post` hook.
pub fn sole_package_script<'a>(
    words: &'a [String],
    package: &'a PackageJson,
) -> Option<Script<'a>> {
    let words: Vec<&str> = words
        .iter()
        .map(String::as_str)
        .filter(|word| !["-s", "--silent"].contains(word))
        .collect();
    let name = match words[..] {
        ["npm" | "pnpm" | "yarn", "test"] => "test",
        ["npm" | "pnpm" | "yarn", "run", name] => name,
        _ => return None,
    };
    if package.has_hooks_around(name) {
        return None;
    }
    Some(Script {
        name,
        text: package.script(name)?,
    })
}

/// Returns, as shell text, the commands that Python, JavaScript or Ruby source code starts.
///
/// For `subprocess.run(['git', 'push'])`, that is `git push` with some extra spaces.
pub fn commands_started_by(source: &str) -> Vec<String> {
    let comment_line = pattern!(r"(?m)^\s*(#|//|\*).*");
    // Captures the arguments of `run(…)`, `execSync(…)` and the like.
    let process_call =
        pattern!(r"\b(?:run|call|check_call|check_output|Popen|system|exec\w*|spawn\w*)\(([^)]*)");
    // Matches the quotes, commas and brackets around the words, and the `f` of an f-string.
    let punctuation = pattern!(r#"\bf?["'`]|["'`,\[\]{}\n]"#);

    let code = comment_line.replace_all(source, "");
    process_call
        .captures_iter(&code)
        .map(|call| punctuation.replace_all(&call[1], " ").into_owned())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        shell::plain_words(line).unwrap()
    }

    #[test]
    fn a_script_counts_only_when_it_is_run() {
        assert_eq!(
            scripts_run_by("sh -e ./a.sh && python3.11 b.py; ./c"),
            ["a.sh", "b.py", "c"]
        );
        assert!(!scripts_run_by("sh -n a.sh").contains(&"a.sh".to_owned()));
    }

    #[test]
    fn only_the_shells_own_flag_gives_an_inline_script() {
        for (line, expected) in [
            ("sh -c 'a; b'", Some("a; b")),
            ("bash -euo pipefail -c a", Some("a")),
            ("bash --norc -lc a", Some("a")),
            ("bash check.sh -c settings.ini", None),
        ] {
            assert_eq!(inline_script(&words(line)[1..]), expected, "{line}");
        }
    }

    #[test]
    fn a_package_script_counts_only_when_nothing_else_runs() {
        let package = PackageJson::parse(
            r#"{"scripts": {"test": "tape t.js", "ci": "jest", "preci": "eslint ."}}"#,
        )
        .unwrap();
        for (line, expected) in [
            ("npm test --silent", Some("tape t.js")),
            ("pnpm run test", Some("tape t.js")),
            ("npm run ci", None),
            ("npm test -- a.js", None),
            ("npm run other", None),
        ] {
            let words = words(line);
            let script = sole_package_script(&words, &package);
            assert_eq!(script.map(|script| script.text), expected, "{line}");
        }
    }
}
