//! Our reading of workflows, against GitHub's own evaluator and against `act`.

use serde_json::Value;

use super::reading::{FORMS, project};
use crate::project::Project;

/// A Node script that reads the recorded expressions, and prints whether GitHub's evaluator finds each one truthy.
const EVALUATE: &str = r#"
    import { Evaluator, Lexer, Parser, data } from "@actions/expressions";
    import { readFileSync } from "node:fs";
    const { contexts, answers } = JSON.parse(readFileSync(0, "utf8"));
    const scope = JSON.parse(JSON.stringify(contexts), data.reviver);
    const truth = (text) => new Evaluator(new Parser(new Lexer(`!!(${text})`).lex().tokens, Object.keys(contexts), []).parse(), scope).evaluate().value;
    console.log(JSON.stringify(Object.fromEntries(Object.keys(answers).map((text) => [text, truth(text)]))));"#;

#[test]
#[ignore = "needs @actions/expressions"]
fn the_recorded_answers_are_those_of_githubs_evaluator() {
    let recorded = include_str!("../../vectors/expressions.json");
    let project = Project::empty()
        .file("vectors.json", recorded)
        .env("EVALUATE", EVALUATE);
    let answers = project.sh(&format!(
        r#"{{ cd '{}/target/tools' && node --input-type=module -e "$EVALUATE"; }} <vectors.json"#,
        env!("CARGO_MANIFEST_DIR")
    ));
    assert_eq!(
        serde_json::from_str::<Value>(&answers).unwrap(),
        serde_json::from_str::<Value>(recorded).unwrap()["answers"]
    );
}

#[test]
#[ignore = "needs act"]
fn act_fails_the_run_where_the_reading_says_that_it_turns_red() {
    for (jobs, finding) in FORMS {
        // act does not know `continue-on-error` on a job.
        if finding == "`continue-on-error: true` on the job" {
            continue;
        }
        let project = project("pull_request", jobs)
            .file("../bin/pytest", "#!/bin/sh\nexit 1\n")
            .committed();
        let run = project.sh(
            r#"chmod +x ../bin/pytest; export HOME="$STATE" PATH="$PWD/../bin:$PATH"
               act pull_request -W .github/workflows/ci.yml -P ubuntu-latest=-self-hosted --action-offline-mode --no-cache-server \
                   --container-daemon-socket - 2>&1 && echo green || echo red"#,
        );

        let does_act_agree = if finding.is_empty() {
            run.ends_with("Job 'a' failed\nred\n") || run.contains("exit status 1")
        } else {
            run.ends_with("green\n")
        };
        assert!(does_act_agree, "{jobs}\n{run}");
    }
}
