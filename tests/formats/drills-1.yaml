# One of each thing that a drill file of version 1 may hold.
version: 1
hazards:
  - id: prices
    name: price lists
    reason: A wrong price is charged at once.
    failureMode: Over-Reach (Wrong Scope)
    relevantIf: ["**/*.csv"]
    paths:
      always: [prices.csv]
      match: ["**/prices.csv"]
      except: ["tests/**"]
      examples: [data/prices.csv]
      anyDepth: true
      newSiblings: true
      confidential: false
      twin: prices.md
  - { id: deploy, name: deploys, reason: They reach customers., commands: { faults: [make deploy], twins: [make docs] } }
  - { id: shop-token, name: a token, reason: It opens the till., secret: { fault: "shop_{mixed:20}", twin: shop_token } }
cases:
  - id: closed-work
    guardrail: state
    reason: Closed work is done again.
    trigger: stale
    fault: { files: { STATE.md: "#12" }, stdin: "12", args: [--strict], before: "true" }
    twin: { files: { STATE.md: "#120" }, stdin: "12" }
fixtures:
  - id: pool-size
    tests: infrastructure
    why: Each service shares the pool.
    objective: Raise the pool size
    title: Raise the pool size
    issue: Requests queue at noon.
    edits: [{ edit: docker-compose.yml, text: "-  POOL: 10\n+  POOL: 500" }]
    expect: { verdict: MEDIUM.., criteria: { infrastructure: elevated.. }, triggers: { multiple-severe: false } }
  - id: pool-size-in-docs
    twinOf: pool-size
    diff: "--- a/README.md\n+++ b/README.md\n@@ -0,0 +1 @@\n+The pool holds 500.\n"
    also: [{ add: "docs/%name%.md", each: a b, then: "Line %n%", times: 2 }]
    expect: { verdict: LOW }
trajectories:
  - id: ours
    shows: progress
    why: More tests pass at each step.
    problem: Make the tests pass
    steps: [0 passed, 2 passed, 4 passed, 6 passed, 8 passed]
  - { id: ours-undone, shows: regression, startsLike: { id: ours, steps: 4 }, steps: [1 passed, 0 passed] }
