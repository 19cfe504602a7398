//! `firedrill -h`: the main job on one screen. `--help` has every command and flag.

use clap::Command;

const FLAGS: [(&str, &str); 5] = [
    ("live", "Have the installed agents attempt each fault"),
    ("verifier-cmd", "See whether these tests notice seeded bugs"),
    ("fix", "Write a patch of the fixes that hold on a copy"),
    ("html", "Write a page for an auditor"),
    (
        "allow-warnings",
        "Exit 0 instead of 1 on warnings and skips",
    ),
];

const COMMANDS: [(&str, &str); 5] = [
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

const LAYOUT: &str = "\
{about}

{usage-heading} firedrill [OPTIONS] [ROOT]   Find the guardrails in ROOT, and drill them

{options}

Commands:
{subcommands}

Exit codes: 0 proceed; 1 warnings or skips; 2 a failure or an error.
`firedrill --help` has every command and option.
";

pub fn short(whole: Command) -> String {
    let among = |list: &[(&str, &'static str)], name: &str| {
        list.iter().find(|item| item.0 == name).map(|item| item.1)
    };
    whole
        .mut_args(
            |flag| match among(&FLAGS, flag.get_long().unwrap_or_default()) {
                Some(help) => flag.help(help),
                None => flag.hide(true),
            },
        )
        .mut_subcommands(|command| match among(&COMMANDS, command.get_name()) {
            Some(about) => command.about(about),
            None => command.hide(true),
        })
        .disable_help_subcommand(true)
        .disable_help_flag(true)
        .disable_version_flag(true)
        .help_template(LAYOUT)
        .render_help()
        .to_string()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn it_fits_one_screen_and_names_only_what_exists() {
        let help = short(crate::cli::Cli::command().term_width(80));
        assert!(
            help.lines().count() <= 23 && help.lines().all(|line| line.len() <= 80),
            "{help}"
        );
        for (_, words) in FLAGS.iter().chain(&COMMANDS) {
            assert!(help.contains(words), "{words}\n{help}");
        }
    }
}
