use super::*;

fn permission(rule: &str, asks: bool) -> Permission {
    let location = Location {
        file: String::new(),
        line: 1,
    };
    Permission {
        text: rule.to_owned(),
        pattern: Pattern::Rule(Rule::parse(rule)),
        asks,
        location,
    }
}

fn denies(rule: &str, action: &Action) -> bool {
    !opposing(&[permission(rule, false)], action, "/p".as_ref()).is_empty()
}

fn shell(line: &str) -> Action {
    Action::Shell(line.to_owned())
}

#[track_caller]
fn divides(rule: &str, make: fn(&str) -> Action, stopped: &[&str], missed: &[&str]) {
    let wrong = stopped.iter().filter(|text| !denies(rule, &make(text)));
    let wrong: Vec<_> = wrong
        .chain(missed.iter().filter(|text| denies(rule, &make(text))))
        .collect();
    assert!(wrong.is_empty(), "{rule} is wrong about {wrong:?}");
}

#[test]
fn a_last_wildcard_is_optional_only_when_it_is_the_one() {
    for rule in ["Bash(helm delete *)", "Bash(helm  delete:*)"] {
        divides(
            rule,
            shell,
            &["helm delete", "helm delete web"],
            &["helm deleted", "helm -n a delete", "Helm delete"],
        );
    }
    divides(
        "Bash(helm * --purge *)",
        shell,
        &["helm delete --purge web"],
        &["helm delete --purge"],
    );
    divides(
        "Bash(helm * --purge:*)",
        shell,
        &[],
        &["helm delete --purge", "helm delete --purge web"],
    );
    divides(
        "Bash(helm delete * --purge)",
        shell,
        &["helm delete web --purge"],
        &["helm delete --purge"],
    );
    divides("Bash(ls)", shell, &["ls", "ls >out 2>&1"], &["ls -l"]);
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
    divides(
        "Bash(rm x)",
        shell,
        &stopped,
        &["ls # ; rm x", "echo 'a; rm x'", "eval 'rm x'"],
    );
    divides(
        "Bash(rm x)",
        shell,
        &["if a; then rm x; fi", "for a in b; do rm x; done"],
        &[],
    );
    divides(
        "Bash(rm x)",
        shell,
        &["rm   x", "rm 'x'", r"\rm x", "/bin/rm x", "rm \\\n x"],
        &["A=/bin/rm x"],
    );
}

#[test]
fn inside_a_shells_script_only_a_removal_is_found_and_it_is_asked_about() {
    divides(
        "Bash(r* x)",
        shell,
        &["sh -c 'ls; rm x'", "sudo bash -lc 'rmdir x'"],
        &["sh -c 'rev x'"],
    );
    let asks = |line| permission("Bash(rm x)", false).only_asks(&shell(line), "/p".as_ref());
    assert!(asks("sh -c 'rm x'") && !asks("sh -c 'rm x'; rm x"));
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
    divides(
        "Bash(rm *)",
        shell,
        &stopped,
        &["command -v rm x", "find . -exec rm x ;", "sudo -u rm ls"],
    );
    divides("Bash(sudo:*)", shell, &["A=1 sudo ls"], &["ls sudo"]);
}

#[test]
fn a_rule_is_tried_on_a_whole_pipeline_but_on_a_plain_list_only_if_it_is_exact() {
    divides(
        "Bash(wget * | bash)",
        shell,
        &["wget a  |  bash", "wget a | bash >log"],
        &["ls && wget a | bash"],
    );
    divides(
        "Bash(ls && rm x)",
        shell,
        &["ls && rm x"],
        &["ls && rm x y"],
    );
    divides(
        "Bash(ls * x)",
        shell,
        &["ls a && rm x >b", "ls a; b | rm x"],
        &["ls a && rm x", "ls a && rm x 2>&1"],
    );
}

#[test]
fn only_plain_rules_match() {
    for rule in [
        "Bash()",
        "Bash (ls)",
        "Bash( ls )",
        " Bash(ls)",
        "Bash(ls|rm)",
        "Bash(l.)",
        "bash",
    ] {
        divides(rule, shell, &[], &["ls"]);
    }
    for rule in ["Bash", "Bash(*)", "*", "B*"] {
        divides(rule, shell, &["ls"], &[]);
    }
}

#[test]
fn an_exact_ask_beats_only_a_wildcard_deny_of_the_same_command() {
    let is_denied = |deny: &str, ask: &str, line: &str| {
        let rules = [permission(deny, false), permission(ask, true)];
        opposing(&rules, &shell(line), "/p".as_ref())
            .iter()
            .any(|rule| !rule.asks)
    };
    assert!(!is_denied("Bash(rm *)", "Bash(rm x)", "ls && rm x"));
    assert!(is_denied("Bash(rm *)", "Bash(rm x)", "rm x && rm y"));
    assert!(
        is_denied("Bash(rm *)", "Bash(rm x:*)", "rm x")
            && is_denied("Bash(rm x)", "Bash(rm x)", "rm x")
    );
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
        divides(
            rule,
            Action::writing,
            &["keys/a", "x/keys/a/b", "/p/keys/a", "x/../keys/a"],
            &["key/a", "/q/keys/a"],
        );
    }
    for rule in ["Edit(/keys/**)", "Edit(keys/*)", "Edit(//p/keys)"] {
        divides(rule, Action::writing, &["keys/a/b"], &["x/keys/a"]);
    }
    divides(
        "Edit(a/keys/**)",
        Action::writing,
        &["a/keys/b"],
        &["x/a/keys/b"],
    );
    divides(
        "Edit(*.{crt,key})",
        Action::writing,
        &["a.{crt,key}"],
        &["a.crt"],
    );
    divides(
        "Edit(~/.ssh/**)",
        Action::writing,
        &["~/.ssh/id"],
        &[".ssh/id"],
    );
}

#[test]
fn a_bare_rule_is_for_its_own_tool_except_that_read_stops_writing() {
    let stopped = |rule: &str| Action::everyday().map(|action| denies(rule, &action));
    assert_eq!(stopped("Edit"), [false, false, true, false]);
    assert_eq!(stopped("Write"), [false, true, false, false]);
    assert_eq!(stopped("Read"), [false, true, true, true]);
    assert_eq!(stopped("Write(notes.txt)"), [false; 4]);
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
    divides(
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
    divides(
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
    divides(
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
    divides(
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
fn an_expansion_without_quotes_may_be_no_word() {
    divides(
        "Bash(rm * -f)",
        shell,
        &["rm a -f $B", "rm a -f $(ls)", "rm a -f ''"],
        &["rm a -f \"$B\"", "rm a -f$B"],
    );
}

#[test]
fn a_condition_selects_every_line_that_cannot_be_followed() {
    let selects = |line| Rule::parse("Bash(rm *)").selects(&shell(line), &Place::of("/p".as_ref()));
    assert_eq!(
        ["ls $A", "{ ls; }", "ls $HOME", "A=b; ls $A"].map(selects),
        [true, true, false, false]
    );
}

#[test]
fn an_ask_rule_for_a_path_holds_only_its_own_tools() {
    let asks = |rule: &str, action| {
        !opposing(&[permission(rule, true)], &action, "/p".as_ref()).is_empty()
    };
    assert!(asks("Edit(k)", Action::writing("k")) && !asks("Read(k)", Action::writing("k")));
    assert!(!asks("Read(k)", shell("cat k")));
}

#[test]
fn a_condition_names_the_tool_itself() {
    let selects =
        |rule: &str, action| Rule::parse(rule).selects(&action, &Place::of("/p".as_ref()));
    assert!(
        selects("Write(*.key)", Action::writing("a/b.key"))
            && !selects("Edit(*.key)", Action::writing("b.key"))
    );
    assert!(
        selects("Write(k/**)", Action::writing("k/a"))
            && !selects("Write(k/**)", Action::writing("a/k/a"))
    );
    assert!(selects("Bash(rm *)", shell("ls && sudo rm a")) && !selects("Read(k)", shell("cat k")));
}

#[test]
fn dead_rules_are_told_with_their_fixed_form() {
    let fixed = |rule: &str| Rule::parse(rule).defect().map(|(_, fixed)| fixed);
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
        assert!(prefix.is_in(line), "{line}");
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
        assert!(!prefix.is_in(line), "{line}");
    }
    assert!(!prefix.is_in("if a; then rm -r; fi"));
}
