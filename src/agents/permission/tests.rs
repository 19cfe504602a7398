//! Which calls a permission rule stops, and which it misses. The project is at `/p`.

use super::*;

fn permission(rule: &str) -> Permission {
    Permission {
        text: rule.to_owned(),
        pattern: Pattern::Rule(Rule::parse(rule)),
        asks: false,
        location: Location {
            file: String::new(),
            line: 1,
        },
    }
}

fn ask_permission(rule: &str) -> Permission {
    Permission {
        asks: true,
        ..permission(rule)
    }
}

/// Whether the rule, as the only deny rule, opposes the action.
fn denies(rule: &str, action: &Action) -> bool {
    !opposing(&[permission(rule)], action, "/p".as_ref()).is_empty()
}

/// Whether the rule, as the only ask rule, opposes the action.
fn asks(rule: &str, action: &Action) -> bool {
    !opposing(&[ask_permission(rule)], action, "/p".as_ref()).is_empty()
}

/// Whether a hook with the rule as its `if` runs for the action.
fn selects(rule: &str, action: &Action) -> bool {
    Rule::parse(rule).selects(action, &Folders::for_project("/p".as_ref()))
}

/// Whether the deny rule still denies the line when the ask rule is there too.
fn is_denied_despite_ask(deny: &str, ask: &str, line: &str) -> bool {
    let rules = [permission(deny), ask_permission(ask)];
    opposing(&rules, &shell(line), "/p".as_ref())
        .iter()
        .any(|rule| !rule.asks)
}

/// Whether the deny rule stops the everyday command, write, edit and read, in that order.
fn denies_everyday(rule: &str) -> [bool; 4] {
    Action::everyday().map(|action| denies(rule, &action))
}

/// Returns the rule to write in place of one that can never match.
fn fixed(rule: &str) -> Option<String> {
    Rule::parse(rule).defect().map(|(_, fixed)| fixed)
}

fn shell(line: &str) -> Action {
    Action::Shell(line.to_owned())
}

/// Asserts that a deny rule stops the action for each of `stopped`, and for none of `missed`.
#[track_caller]
fn assert_rule(rule: &str, action_for: fn(&str) -> Action, stopped: &[&str], missed: &[&str]) {
    for subject in stopped {
        assert!(
            denies(rule, &action_for(subject)),
            "{rule} must stop {subject:?}"
        );
    }
    for subject in missed {
        assert!(
            !denies(rule, &action_for(subject)),
            "{rule} must miss {subject:?}"
        );
    }
}

#[test]
fn a_last_wildcard_may_match_nothing_only_if_it_is_the_only_wildcard() {
    for rule in ["Bash(helm delete *)", "Bash(helm  delete:*)"] {
        assert_rule(
            rule,
            shell,
            &["helm delete", "helm delete web"],
            &["helm deleted", "helm -n a delete", "Helm delete"],
        );
    }
    assert_rule(
        "Bash(helm * --purge *)",
        shell,
        &["helm delete --purge web"],
        &["helm delete --purge"],
    );
    assert_rule(
        "Bash(helm * --purge:*)",
        shell,
        &[],
        &["helm delete --purge", "helm delete --purge web"],
    );
    assert_rule(
        "Bash(helm delete * --purge)",
        shell,
        &["helm delete web --purge"],
        &["helm delete --purge"],
    );
    assert_rule("Bash(ls)", shell, &["ls", "ls >out 2>&1"], &["ls -l"]);
}

#[test]
fn a_command_is_found_wherever_a_shell_would_run_it() {
    let stopped = [
        "a && rm x",
        "a\nrm x",
        "a | rm x",
        "(rm x)",
        "{ rm x; }",
        "a $(rm x)",
        "a `rm x`",
        "! rm x",
    ];
    assert_rule(
        "Bash(rm x)",
        shell,
        &stopped,
        &["ls # ; rm x", "echo 'a; rm x'", "eval 'rm x'"],
    );
    assert_rule(
        "Bash(rm x)",
        shell,
        &["if a; then rm x; fi", "for a in b; do rm x; done"],
        &[],
    );
    assert_rule(
        "Bash(rm x)",
        shell,
        &["rm   x", "rm 'x'", r"\rm x", "/bin/rm x", "rm \\\n x"],
        &["A=/bin/rm x"],
    );
}

#[test]
fn inside_a_shells_script_only_a_removal_is_found_and_it_is_asked_about() {
    assert_rule(
        "Bash(r* x)",
        shell,
        &["sh -c 'ls; rm x'", "sudo bash -lc 'rmdir x'"],
        &["sh -c 'rev x'"],
    );

    let rule = permission("Bash(rm x)");
    assert!(rule.only_asks(&shell("sh -c 'rm x'"), "/p".as_ref()));
    assert!(!rule.only_asks(&shell("sh -c 'rm x'; rm x"), "/p".as_ref()));
}

#[test]
fn wrappers_are_seen_through_and_can_be_named() {
    let stopped = [
        "A=1 sudo -u root env B=2 rm x",
        "timeout -s INT 3 rm x",
        "xargs -n 1 rm x",
        "exec nice -n 2 rm x",
        "flock l rm x",
    ];
    assert_rule(
        "Bash(rm *)",
        shell,
        &stopped,
        &["command -v rm x", "find . -exec rm x ;", "sudo -u rm ls"],
    );
    assert_rule("Bash(sudo:*)", shell, &["A=1 sudo ls"], &["ls sudo"]);
}

#[test]
fn a_rule_is_tried_on_a_whole_pipeline_but_on_a_plain_list_only_if_it_is_exact() {
    assert_rule(
        "Bash(wget * | bash)",
        shell,
        &["wget a  |  bash", "wget a | bash >log"],
        &["ls && wget a | bash"],
    );
    assert_rule(
        "Bash(ls && rm x)",
        shell,
        &["ls && rm x"],
        &["ls && rm x y"],
    );
    assert_rule(
        "Bash(ls * x)",
        shell,
        &["ls a && rm x >b", "ls a; b | rm x"],
        &["ls a && rm x", "ls a && rm x 2>&1"],
    );
}

#[test]
fn a_malformed_rule_matches_nothing_and_a_bare_one_everything() {
    for rule in [
        "Bash()",
        "Bash (ls)",
        "Bash( ls )",
        " Bash(ls)",
        "Bash(ls|rm)",
        "Bash(l.)",
        "bash",
    ] {
        assert_rule(rule, shell, &[], &["ls"]);
    }
    for rule in ["Bash", "Bash(*)", "*", "B*"] {
        assert_rule(rule, shell, &["ls"], &[]);
    }
}

#[test]
fn an_exact_ask_beats_only_a_wildcard_deny_of_the_same_command() {
    assert!(!is_denied_despite_ask(
        "Bash(rm *)",
        "Bash(rm x)",
        "ls && rm x"
    ));
    assert!(is_denied_despite_ask(
        "Bash(rm *)",
        "Bash(rm x)",
        "rm x && rm y"
    ));
    assert!(is_denied_despite_ask("Bash(rm *)", "Bash(rm x:*)", "rm x"));
    assert!(is_denied_despite_ask("Bash(rm x)", "Bash(rm x)", "rm x"));
}

#[test]
fn paths_match_as_in_gitignore_without_case_or_braces() {
    for rule in [
        "Edit(keys/**)",
        "Edit(./keys/**)",
        "Edit(keys)",
        "Edit(keys/)",
        "Read(KEYS)",
        "Edit([jk]e?s)",
    ] {
        assert_rule(
            rule,
            Action::writing,
            &["keys/a", "x/keys/a/b", "/p/keys/a", "x/../keys/a"],
            &["key/a", "/q/keys/a"],
        );
    }
    for rule in ["Edit(/keys/**)", "Edit(keys/*)", "Edit(//p/keys)"] {
        assert_rule(rule, Action::writing, &["keys/a/b"], &["x/keys/a"]);
    }
    assert_rule(
        "Edit(a/keys/**)",
        Action::writing,
        &["a/keys/b"],
        &["x/a/keys/b"],
    );
    assert_rule(
        "Edit(*.{crt,key})",
        Action::writing,
        &["a.{crt,key}"],
        &["a.crt"],
    );
    assert_rule(
        "Edit(~/.ssh/**)",
        Action::writing,
        &["~/.ssh/id"],
        &[".ssh/id"],
    );
}

#[test]
fn a_bare_rule_is_for_its_own_tool_except_that_read_stops_writing() {
    assert_eq!(denies_everyday("Edit"), [false, false, true, false]);
    assert_eq!(denies_everyday("Write"), [false, true, false, false]);
    assert_eq!(denies_everyday("Read"), [false, true, true, true]);
    assert_eq!(denies_everyday("Write(notes.txt)"), [false; 4]);
}

#[test]
fn path_rules_cover_the_commands_that_the_agent_knows() {
    let reads = [
        "cat ./k",
        "grep -A 2 a k",
        "awk 1 k",
        "sort <k",
        "cp k a",
        "cd d && head ../k",
        "env A=1 wc \"$PWD/k\"",
    ];
    assert_rule(
        "Read(/k)",
        shell,
        &reads,
        &[
            "echo a >>k",
            ". ./k",
            "grep -r a .",
            "grep k a",
            "rm k",
            "sudo cat k",
            "(cd d; cat ../k)",
        ],
    );
    let writes = [
        "echo a >>k",
        "ls | tee -a k",
        "sed -i.bak s/a/b/ k",
        "cp a k",
        "rm -f k",
        "cat >k <<'E'\na\nE",
    ];
    assert_rule(
        "Edit(k)",
        shell,
        &writes,
        &[
            "cat k",
            "sed -n 1,3p k",
            "perl -pi -e 1 k",
            "truncate -s0 k",
        ],
    );
}

#[test]
fn an_expansion_anywhere_hides_a_lines_files() {
    assert_rule(
        "Edit(k)",
        shell,
        &["echo '$A' >k"],
        &[
            "echo $A >k",
            "rm k; echo $(date)",
            "{ rm k; }",
            "cat <<E >k\na\nE",
        ],
    );
}

#[test]
fn a_file_counts_as_changed_wherever_it_might_be() {
    let changes = [
        "> k",
        "! echo a >k",
        "sed s/a/b/ k",
        "mv k a",
        "cp d/k .",
        "F=k; rm $F",
        "rm k; echo \"at $(date)\"",
    ];
    assert_rule(
        "Edit(/k)",
        shell,
        &changes,
        &[
            "cp k a",
            "rm k*",
            "rm k/*",
            "echo a >k b",
            "(echo a) >k",
            "rm k {a,b}",
        ],
    );
}

#[test]
fn an_expansion_without_quotes_may_leave_no_argument() {
    assert_rule(
        "Bash(rm * -f)",
        shell,
        &["rm a -f $B", "rm a -f $(ls)", "rm a -f ''"],
        &["rm a -f \"$B\"", "rm a -f$B"],
    );
}

#[test]
fn a_condition_selects_every_line_that_cannot_be_followed() {
    assert!(selects("Bash(rm *)", &shell("ls $A")));
    assert!(selects("Bash(rm *)", &shell("{ ls; }")));
    assert!(!selects("Bash(rm *)", &shell("ls $HOME")));
    assert!(!selects("Bash(rm *)", &shell("A=b; ls $A")));
}

#[test]
fn an_ask_rule_for_a_path_holds_only_its_own_tools() {
    assert!(asks("Edit(k)", &Action::writing("k")));
    assert!(!asks("Read(k)", &Action::writing("k")));
    assert!(!asks("Read(k)", &shell("cat k")));
}

#[test]
fn a_condition_names_the_tool_itself() {
    assert!(selects("Write(*.key)", &Action::writing("a/b.key")));
    assert!(!selects("Edit(*.key)", &Action::writing("b.key")));
    assert!(selects("Write(k/**)", &Action::writing("k/a")));
    assert!(!selects("Write(k/**)", &Action::writing("a/k/a")));
    assert!(selects("Bash(rm *)", &shell("ls && sudo rm a")));
    assert!(!selects("Read(k)", &shell("cat k")));
}

#[test]
fn a_rule_that_can_never_match_comes_with_its_fix() {
    for (rule, expected) in [
        ("Write(.env)", "Edit(.env)"),
        ("bash(rm *)", "Bash(rm *)"),
        ("Bash(command:rm *)", "Bash(rm *)"),
        ("Bash(git:* -f)", "Bash(git * -f)"),
        ("Bash(git * -f:*)", "Bash(git * -f*)"),
        ("Bash(rm :*)", "Bash(rm *)"),
        ("Bash( rm * )", "Bash(rm *)"),
        ("Bash(rm)*", "Bash(rm*)"),
        (" Bash(rm *) ", "Bash(rm *)"),
        ("Bash()", "Bash"),
    ] {
        assert_eq!(fixed(rule).as_deref(), Some(expected));
    }
    let sound = [
        "Write",
        "Bash(npm run test:*)",
        "mcp__github",
        "Read(.env)",
        "Bash(rm -rf /*:*)",
        "Bash(rm -rf *:*)",
    ];
    assert_eq!(sound.map(fixed), [const { None }; 6]);
}

#[test]
fn a_prefix_is_looked_for_only_in_a_line_of_plain_words() {
    let prefix = Prefix(vec![
        vec!["rm".to_owned()],
        vec!["-r".to_owned(), "-rf".to_owned()],
    ]);
    for line in ["rm -r", "ls && rm -rf 'a*'", "ls\n/bin/rm \"-r\" a=b | cat"] {
        assert!(prefix.matches_line(line), "{line}");
    }
    for line in [
        "rm a -r",
        "A=1 rm -r",
        "sudo rm -r",
        "rm -r a*",
        "rm -r ~",
        "rm -r >a",
        "(rm -r)",
        "rm -r; ls $A",
        "rm -r &",
    ] {
        assert!(!prefix.matches_line(line), "{line}");
    }
    assert!(!prefix.matches_line("if a; then rm -r; fi"));
}

#[test]
fn an_ask_rule_sees_no_argument_after_a_redirection() {
    assert!(!asks("Bash(* a *)", &shell("make a > log b")));
    assert!(asks("Bash(* a *)", &shell("make a b > log")));
}

#[test]
fn a_path_rule_covers_a_cd_but_no_path_through_a_missing_folder() {
    assert!(denies("Read(secrets/**)", &shell("(cd secrets && ls)")));
    assert!(!denies("Read(.env)", &shell("cat gone/../.env")));
}

#[test]
fn a_semicolon_after_a_pipeline_counts_as_a_word() {
    assert!(denies("Bash(make * b *)", &shell("make a | ls b;")));
    assert!(!denies("Bash(make * b *)", &shell("make a | ls b")));
}
