//! Reports of several repositories, side by side.

use serde_json::{Value, json};

use crate::project::{Project, SOUND_POLICY};

/// A folder `all` with reports: two repositories fail for one cause, one has fixed it, and one is old and waives it.
pub fn fleet() -> Project {
    let broken = || Project::with_policy(&SOUND_POLICY.replace("**/secrets/**", "secrets/"));
    let waiving = "gate: {}\nwaivers: [{ drill: 'gate.denylist[secrets/]', reason: Soon., until: 2999-01-01 }]";
    let [failing, passing, mut waived] = [
        broken().guardrails("gate: {}"),
        Project::with_policy(SOUND_POLICY).guardrails("gate: {}"),
        broken().guardrails(waiving),
    ]
    .map(|project| project.drill("").0);
    waived["waivers"][0]["until"] = jiff::Timestamp::now().strftime("%F").to_string().into();
    let runs = [
        ("shop/till", 2, &failing),
        ("=cmd|<b>", 1, &failing),
        ("shop/search", 3, &failing),
        ("shop/search", 0, &passing),
        ("shop/old", 99, &waived),
    ];
    runs.into_iter()
        .enumerate()
        .fold(Project::empty(), |home, (number, (name, days, report))| {
            let mut report = report.clone();
            report["provenance"]["repository"] = name.into();
            report["timestamp"] =
                json!(jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days));
            home.file(&format!("all/{number}/report.json"), report.to_string())
        })
}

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
    assert_eq!(
        (run.code, names(&run.json())),
        (
            2,
            ["=cmd|<b> 2", "shop/till 2", "shop/old 0", "shop/search 0"]
                .map(String::from)
                .into()
        )
    );
    assert_eq!(
        run.json()["causes"][0]["repositories"],
        json!(["=cmd|<b>", "shop/till"])
    );
    let [screen, csv, markdown, page] = [
        home.run("report all").stdout,
        home.sh("cat f.csv"),
        home.sh("cat f.md"),
        home.sh("cat f.html"),
    ];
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

    let policy =
        "version: 1\nhazards: [env-file]\nmaxAge: 30\nrepositories: [shop/gone, shop/search]";
    let run = home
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
fn a_later_run_of_less_does_not_hide_a_failure() {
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
