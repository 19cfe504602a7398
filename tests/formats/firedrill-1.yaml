# Every key of version 1.
version: 1
setup: "true"
copy: [deps]
timeout: 2m
drills: []
guardrails:
  paths:
    kind: gate
    file: gate.yaml
    command: [npx, loop-gate]
    claims: [env-file, ci-workflow]
    benignPath: docs/README.md
    timeout: 30000
  breaker:
    command: npx loop-context
    stagnationThreshold: 3
    frustrationThreshold: 3
    noProgressThreshold: 5
    tokenBudget: 200000
    maxIterations: 10
    similarityThreshold: 0.85
  verifier:
    command: sh tests/run.sh
    setup: npm ci
    build: npm run build
    copy: [node_modules]
    mutants: 10
    minScore: 0.8
    scope: [lib, billing]
    since: HEAD
    seed: 7
    jobs: 2
    maxMemory: 2GiB
waivers:
  - { drill: "paths.hazard[lockfile]", reason: Updated by a bot, until: 2027-03-31 }
