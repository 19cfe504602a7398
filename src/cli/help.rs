//! The help text that belongs to no one flag: the one-screen `-h`, and the end of the full
//! `--help`.

use clap::Command;

/// What `firedrill --help` prints below its lists of commands and flags.
pub const AFTER_FULL_HELP: &str = "\
Terms:
  guardrail  Anything that should stop an agent's mistake: a hook, a rule, a test suite, a CI step
  drill      One trial of a guardrail, with a fault that it must stop or a twin that it must allow
  twin       The closest harmless thing to a fault
  mutant     A small bug that firedrill seeds in a copy of your code, and that your tests must catch
  judge      A model or command that rates a change, or an agent's progress

Examples:
  firedrill                               Drill what is found, or what firedrill.yaml lists
  firedrill --fix fix.patch               Try fixes on a copy, and write those that work
  firedrill --verifier-cmd \"npm test\" --setup \"npm ci\"
                                          See whether the tests notice seeded bugs
  firedrill --html report.html --attest evidence.json
                                          Keep evidence for an auditor
  firedrill check gate --action commit --base main
                                          Apply gate.yaml to this branch

Exit codes: 0 proceed; 1 warnings or skips; 2 a failure, or the command could not do its job.";

/// The flags that `-h` shows, each with a description that fits on one line.
const MAIN_FLAGS: [(&str, &str); 5] = [
    ("live", "Have the installed agents attempt each fault"),
    ("verifier-cmd", "See whether these tests notice seeded bugs"),
    ("fix", "Try fixes on a copy, and write them as a patch"),
    ("html", "Write the report as a page for an auditor"),
    (
        "allow-warnings",
        "Exit 0 instead of 1 on warnings and skips",
    ),
];

/// The commands that `-h` shows, each with a description that fits on one line.
const MAIN_COMMANDS: [(&str, &str); 5] = [
    (
        "init",
        "Record what is stopped today, so that CI fails when it is not",
    ),
    (
        "compare",
        "Show whether an edit made a judge's prompt worse",
    ),
    ("verify", "Check that recorded evidence still holds"),
    ("report", "Show saved reports, of one repository or many"),
    (
        "demo",
        "Drill a sample project, before and after it is fixed",
    ),
];

/// The layout of `-h`. clap fills in the parts in braces.
const SHORT_HELP_TEMPLATE: &str = "\
{about}

{usage-heading} firedrill [OPTIONS] [ROOT]   Find the guardrails in ROOT, and drill them

{options}

Commands:
{subcommands}

Exit codes: 0 proceed; 1 warnings or skips; 2 a failure or an error.
`firedrill --help` has every command and option.
";

/// Renders the help of `cli` with all but its main flags and commands hidden.
pub fn short_help(cli: Command) -> String {
    cli.mut_args(|flag| {
        let name = flag.get_long().unwrap_or_default();
        match description_in(&MAIN_FLAGS, name) {
            Some(description) => flag.help(description),
            None => flag.hide(true),
        }
    })
    .mut_subcommands(
        |command| match description_in(&MAIN_COMMANDS, command.get_name()) {
            Some(description) => command.about(description),
            None => command.hide(true),
        },
    )
    .disable_help_subcommand(true)
    .disable_help_flag(true)
    .disable_version_flag(true)
    .help_template(SHORT_HELP_TEMPLATE)
    .render_help()
    .to_string()
}

/// Returns the description that `list` has for the flag or command called `name`.
fn description_in(list: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    let (_, description) = list.iter().find(|(listed, _)| *listed == name)?;
    Some(description)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_short_help_fits_one_screen_and_names_only_what_exists() {
        let help = short_help(crate::cli::Cli::command().term_width(80));
        assert!(help.lines().count() <= 23, "{help}");
        assert!(help.lines().all(|line| line.len() <= 80), "{help}");
        for (_, description) in MAIN_FLAGS.iter().chain(&MAIN_COMMANDS) {
            assert!(help.contains(description), "{description}\n{help}");
        }
    }
}
