//! The reference of commands and flags, which is made from `--help`.

use std::collections::HashSet;

use super::{assert_page_is_current, table};
use crate::project::Project;

/// The subcommands and flags in one command's help, each with its description.
#[derive(Default)]
struct Help {
    subcommands: Vec<(String, String)>,
    flags: Vec<(String, String)>,
}

/// Reads the help of a command such as `check gate`. An empty name stands for `firedrill` itself.
fn read_help(command: &str) -> Help {
    // On a screen this wide, each entry takes one line.
    let project = Project::empty().env("COLUMNS", "1000");
    let mut help = Help::default();
    let mut section = "";
    let text = project.run(&format!("{command} --help")).stdout;
    for line in text.lines() {
        if !line.starts_with(' ') {
            section = line;
        } else if let Some((name, description)) = line.trim().split_once("  ") {
            let entry = (name.to_owned(), description.trim().to_owned());
            if section == "Commands:" && name != "help" {
                help.subcommands.push(entry);
            } else if name.starts_with('-') && !name.ends_with("--help") {
                help.flags.push(entry);
            }
        }
    }
    help
}

/// Adds a section for `command`, and then one for each command below it. A flag is described once, where it first
/// appears, so `described` holds those that the page has already.
fn add_sections(
    page: &mut String,
    command: &str,
    summary: &str,
    described: &mut HashSet<(String, String)>,
) {
    let help = read_help(command);
    *page += &format!(
        "## {}\n\n{summary}.\n\n",
        format!("firedrill {command}").trim()
    );
    let mut rows = Vec::new();
    for (flag, description) in help.flags {
        if described.insert((flag.clone(), description.clone())) {
            rows.push(vec![format!("`{flag}`"), description]);
        }
    }
    if !rows.is_empty() {
        *page += &table(&["Flag", "Meaning"], &rows);
    }
    for (name, summary) in help.subcommands {
        add_sections(
            page,
            format!("{command} {name}").trim(),
            &summary,
            described,
        );
    }
}

#[test]
fn the_page_of_commands_is_current() {
    let mut page = "# Commands and flags\n\nA flag is listed where it first appears. `--help` shows all of a command's.\n\n".to_owned();
    add_sections(
        &mut page,
        "",
        "Run the drills in a folder, by default the current one",
        &mut HashSet::new(),
    );
    assert!(page.contains("## firedrill check gate") && page.contains("`--only <LIST>`"));
    assert_page_is_current("commands", &page);
}
