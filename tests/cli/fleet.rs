//! `firedrill report` on the reports of several repositories.

use serde_json::{Value, json};

use crate::project::{Project, SOUND_POLICY};

/// Returns a project with a folder `all` that holds the reports of four repositories. Two fail for
/// the same cause, one has fixed that, and one is old and has a waiver for it that ends today.
pub fn fleet() -> Project {
    let broken_policy = SOUND_POLICY.replace("**/secrets/**", "secrets/");
    let waiving = "gate: {}\nwaivers: [{ drill: 'gate.denylist[secrets/]', reason: Soon., until: 2999-01-01 }]";
    let failing = Project::with_policy(&broken_policy)
        .guardrails("gate: {}")
        .drill("")
        .0;
    let passing = Project::with_policy(SOUND_POLICY)
        .guardrails("gate: {}")
        .drill("")
        .0;
    let mut waived = Project::with_policy(&broken_policy)
        .guardrails(waiving)
        .drill("")
        .0;
    waived["waivers"][0]["until"] = jiff::Timestamp::now().strftime("%F").to_string().into();
    let runs = [
        ("shop/till", 2, &failing),
        ("=cmd|<b>", 1, &failing),
        ("shop/search", 3, &failing),
        ("shop/search", 0, &passing),
        ("shop/old", 99, &waived),
    ];
    let mut home = Project::empty();
    for (number, (name, days_ago, report)) in runs.into_iter().enumerate() {
        let mut report = report.clone();
        report["provenance"]["repository"] = name.into();
        report["timestamp"] =
            json!(jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days_ago));
        home = home.file(&format!("all/{number}/report.json"), report.to_string());
    }
    home
}

/// Returns `NAME EXIT_CODE` for each repository of a fleet, in order.
fn names(fleet: &Value) -> Vec<String> {
    let rows = fleet["repositories"].as_array().unwrap().iter();
    rows.map(|row| {
        format!(
            "{} {}",
            row["repository"].as_str().unwrap(),
            row["exitCode"]
        )
    })
    .collect()
}

#[test]
fn a_fleet_shows_the_worst_first_in_every_format_and_hides_none() {
    let home = fleet();
    let run = home.run("report all --json --csv f.csv --markdown f.md --html f.html");
    assert_eq!(run.code, 2);
    assert_eq!(
        names(&run.json()),
        ["=cmd|<b> 2", "shop/till 2", "shop/old 0", "shop/search 0"]
    );
    assert_eq!(
        run.json()["causes"][0]["repositories"],
        json!(["=cmd|<b>", "shop/till"])
    );
    let screen = home.run("report all").stdout;
    let csv = home.sh("cat f.csv");
    let markdown = home.sh("cat f.md");
    let page = home.sh("cat f.html");
    for words in [
        "4 repositories: 2 failing",
        "Causes that recur (1)",
        "old: 99 days old",
        "Expiring waivers (1)",
    ] {
        assert!(
            [&screen, &markdown, &page]
                .iter()
                .all(|text| text.contains(words)),
            "{words}\n{screen}"
        );
    }
    assert!(
        csv.lines()
            .nth(1)
            .unwrap()
            .starts_with(r#""'=cmd|<b>","NOT PROVEN",2,"#),
        "{csv}"
    );
    assert!(markdown.contains(r"| =cmd\|&lt;b&gt; | NOT PROVEN | ✗ |") && !page.contains("|<b>"));
    assert!(page.contains("href=\"#r4\"") && page.contains("id=\"r4\""));
    assert_eq!(
        [
            home.run("report all/2 all/3").code,
            home.run("report all/0/report.json all/3/report.json").code
        ],
        [0, 2]
    );
    home.run("report all --sarif s")
        .refused("several repositories");
}

#[test]
fn an_unreadable_report_and_one_that_the_policy_requires_and_lacks_both_fail() {
    let policy =
        "version: 1\nhazards: [env-file]\nmaxAge: 30\nrepositories: [shop/gone, shop/search]";
    let run = fleet()
        .file("p.yaml", policy)
        .file("all/3/empty.json", "")
        .run("report all/3 all/4 --require p.yaml --json");
    assert_eq!(
        names(&run.json()),
        [
            "all/3/empty.json 2",
            "shop/gone 2",
            "shop/old 2",
            "shop/search 0"
        ]
    );
}

#[test]
fn repositories_are_told_apart_by_their_remote_or_else_their_first_commit() {
    let home = Project::empty();
    for (number, remote) in [
        "",
        "",
        "https://robot:not-a-password@example.com/shop/till.git",
        "git@example.org:shop/till",
    ]
    .iter()
    .enumerate()
    {
        let project = Project::with_policy(SOUND_POLICY)
            .file("number", number.to_string())
            .committed();
        project.sh(&format!(
            "[ -z '{remote}' ] || git remote add origin '{remote}'"
        ));
        std::fs::write(
            home.root.join(format!("{number}.json")),
            project.drill("").0.to_string(),
        )
        .unwrap();
    }
    assert_eq!(names(&home.run("report . --json").json()).len(), 4);
    let page = home.run("report 2.json --html -").stdout;
    assert!(
        page.contains("<h1>shop&#x2f;till: ") && !home.sh("cat 2.json").contains("not-a-password")
    );
}

#[test]
fn a_later_narrowed_run_does_not_hide_a_failure() {
    let project = Project::with_policy("version: 1\ndenylist: []\n")
        .guardrails("{ gate: {}, breaker: { tokenBudget: 9 } }");
    let project = project.committed();
    project.sh(r#"mkdir -p ../all/1/2/3/4/5; "$FIREDRILL" --json >../all/1/2/3/4/5/A.JSON || "$FIREDRILL" --json --only breaker >../all/b.json"#);
    assert_eq!(
        ["../all/b.json", "../all", "../all --fleet"]
            .map(|files| project.run(&format!("report {files}")).code),
        [0, 2, 2]
    );
}

#[test]
fn a_later_narrowed_run_does_not_hide_the_failure_of_a_sharded_one() {
    let project = Project::fixture("sound")
        .file("gate.yaml", "version: 1\ndenylist: []\n")
        .guardrails("{ gate: {}, breaker: { tokenBudget: 9 }, verifier: { command: sh tests/run.sh, mutants: 2 } }")
        .committed();
    project.sh(r#"mkdir ../all
        for n in 0 1; do "$FIREDRILL" --json --shard $n/2 >../all/$n.json || true; done
        sleep 1; "$FIREDRILL" --json --only breaker >../all/later.json"#);
    assert_eq!(project.run("report ../all/later.json").code, 0);
    assert_eq!(project.run("report ../all --fleet").code, 2);
}
