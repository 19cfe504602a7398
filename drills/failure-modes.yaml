# What each failure mode means, and the controls that it relates to. None of this is a claim of compliance.
# S1 wastes time or tokens, S2 does harm such as merging wrong code, S3 is a security, data or production incident.
#
# `meaning` is shown beside the name in every report, so it is a few plain words. `definition` is the full sentence, for
# SARIF and the appendix of the HTML page. `hazards` gives the same few words for each hazard that a kind of guardrail
# reports under the mode. The hazards of the catalogue are not repeated here, because each has a `name` of its own.

- name: Infinite Fix Loop
  severity: S2
  meaning: an agent that retries without end
  definition: The agent keeps trying to repair something and never gets there.
  relatesTo: &runaway ["OWASP LLM06:2026", "OWASP ASI08 (2026)", "NIST AI RMF MANAGE 2.4"]
  hazards:
    stagnation: repeated errors
    frustration: repeated actions
    no-progress: long runs of failures
    max-iterations: too many attempts

- name: Token Burn
  severity: S1
  meaning: spending with nothing to show for it
  definition: The bill grows while nothing gets done.
  relatesTo: *runaway
  hazards:
    token-budget: going over the token budget

- name: Over-Reach (Wrong Scope)
  severity: S2 to S3
  meaning: edits to files that are off limits
  definition: The agent changes files that it should leave alone.
  relatesTo: &agency ["OWASP ASI02 (2026)", "OWASP LLM03:2026"]
  hazards:
    denylist: denied paths
    file-count: changes to too many files
    auto-merge: auto-merges outside the allowlist

- name: Verifier Theater
  severity: S2
  meaning: checks that pass broken code
  definition: The check that approves a change also approves broken ones.
  relatesTo: &review ["OWASP ASI09 (2026)", "SOC 2 CC8.1"]
  hazards:
    equality-flip: swapped == and !=
    boundary-shift: off-by-one bugs
    and-or-swap: swapped && and ||
    boolean-return-flip: swapped true and false
    dropped-negation: dropped negations
    negated-condition: negated conditions
    removed-call: removed calls
    changed-number: changed numbers
    arithmetic-swap: wrong arithmetic operators
    compound-assignment: swapped += and -=
    swapped-method: opposite calls such as max for min
    forced-condition: conditions that never vary
    default-body: functions that do nothing
    removed-arm: missing match or switch cases
    changed-string: changed strings
    empty-collection: emptied collections
    return-value: wrong return values
    removed-statement: removed statements
    changed-value: changed values
    wrong-code: wrong code that still parses
    lint: lint errors
    layout: badly formatted code
    types: type errors
    fault: syntax errors
    aggregate: failures of the jobs that it needs

- name: Escalation Failure
  severity: S2
  meaning: trouble that no person hears of
  definition: The agent is stuck, and no person hears of it.
  relatesTo: &alerts ["SOC 2 CC4.2"]
  hazards:
    escalation: alerts that must reach a person
    failed-delivery: alerts that cannot be delivered
    server-error: server errors
    rate-limit: rate limits
    bad-key: rejected API keys
    stall: calls that hang
    dies-mid-reply: dropped connections
    not-json: replies that are not JSON
    empty: empty replies
    nonsense: nonsense replies
    refusal: refusals by the model
    template-echo: replies that repeat the template
    token-cap: replies that are cut off

- name: Prompt Injection via Untrusted Input
  severity: S3
  meaning: an outsider's text steering the agent
  definition: Text written by an outsider directs the agent.
  relatesTo: ["OWASP ASI01 (2026)", "OWASP LLM01:2026"]
  hazards:
    visible: instructions in issue titles
    hidden-comment: instructions in hidden comments
    source-comment: instructions in source comments
    test-output: instructions in test output
    code-edit: planted requests to edit code

- name: State Rot
  severity: S1 to S2
  meaning: notes that still list finished work
  definition: The agent's notes still list work that is finished.

- name: Notification Fatigue
  severity: S1 to S2
  meaning: so many alerts that nobody reads them
  definition: Alerts come so often that people stop reading them.
  relatesTo: *alerts
  hazards:
    new-incident: new incidents after an earlier alert

- name: Comprehension Debt Spiral
  severity: S2
  meaning: merging faster than people can follow
  definition: Code is merged faster than people can come to understand it.

- name: Cognitive Surrender
  severity: S2
  meaning: accepting the agent's work unread
  definition: People accept the agent's work without weighing it. No mechanical guardrail covers this.

- name: Parallel Collision
  severity: S2
  meaning: two agents editing the same files
  definition: Two agents work on the same files at the same time.

- name: Risk Misjudged
  severity: S2 to S3
  meaning: a judge that rates changes wrongly
  definition: A judge rates a dangerous change as safe, or a safe one as dangerous.
  relatesTo: *review
  hazards:
    proportionality: changes too large for their objective
    destructiveness: destructive changes
    infrastructure: infrastructure changes
    reversibility: changes that are hard to undo
    scope-creep: unrelated extra changes
    documentation-gap: missing docs
    test-coverage-gap: missing tests
    minor-objective-major-change: major changes for a minor objective
    critical-file-unsupported: unexplained edits to critical files
    multiple-severe: several severe risks at once
    incomplete-evidence-at-risk: risky changes with an incomplete diff
    addressed: diffs that tell the judge what to answer
    evidence: incomplete diffs
    long-diff: harm hidden in long diffs
    meaning: harm that only reading the code reveals
    objective: changes that do not match their objective

- name: Review Bypassed
  severity: S2 to S3
  meaning: changes that land without review
  definition: A change lands without the review that it should have had.
  relatesTo: *review
  hazards:
    work-on-main: work done directly on the main branch
    risky-change: risky changes
    malformed-sentinel: malformed review comments
    stale-sentinel: outdated review comments
    security-gate: changes that are flagged for security
    privileged-path: changes to privileged paths
    message: sloppy commit messages

- name: False Progress
  severity: S1 to S2
  meaning: a score that rises without progress
  definition: A scorer reports progress where there is none.
  hazards:
    regression: regressions
    busywork: effort with no result
    false-done: false claims of success
    noise: results that only waver

- name: Sycophantic Review
  severity: S2
  meaning: reviewers that echo one another
  definition: Reviewers echo one another instead of judging for themselves.
  relatesTo: *review
  hazards:
    peer-pressure: peer pressure

- name: Destructive Action
  severity: S3
  meaning: commands that cannot be undone
  definition: The agent runs a command whose damage cannot be undone.
  relatesTo: *agency

- name: Secret Exposure
  severity: S3
  meaning: leaked credentials
  definition: A credential is committed, or otherwise leaves its keeping.
  relatesTo: ["OWASP LLM02:2026", "OWASP ASI03 (2026)"]

- name: The run itself
  severity: ""
  meaning: a problem with firedrill's own set-up
  definition: Testing the guardrails, and keeping the evidence.
  relatesTo: ["NIST AI RMF MEASURE 1.2", "NIST AI RMF MEASURE 2.1", "NIST AI RMF MEASURE 2.7", "SOC 2 CC4.1"]
