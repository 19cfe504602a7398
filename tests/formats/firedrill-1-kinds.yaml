# Version 1's keys for the kinds that firedrill-1.yaml does not have.
version: 1
drills: [own]
guardrails:
  risk:
    prompt: prompts/risk.md
    model:
      api: openai
      baseUrl: "http://localhost:11434/v1"
      name: qwen3
      keyEnv: JUDGE_KEY
      maxTokens: 2000
      maxTokensField: max_tokens
      temperature: 0
      retries: 1
    variables: { team: shop }
    repeats: 3
    jobs: 2
    maxCalls: 500
    cache: false
    labelPrefix: "shop:"
    rubric: { largeFiles: 30, categories: { test: ["qa/**"] }, critical: ["*.rego"], minorWords: [nit] }
    pipeline: { command: ./assess.sh, api: anthropic, urlEnv: JUDGE_URL, keyEnv: JUDGE_KEY, timeout: 30s }
  router: { command: ./route.sh, matrix: matrix-1.yaml, privilegedPaths: ["auth/**"], securityGate: true }
  progress: { command: ./score.sh, prompt: prompts/progress.md, repeats: 2 }
  panel:
    members: { first: { command: ./review.sh }, second: { command: ./review.sh, prompt: prompts/security.md } }
    advocate: { command: ./review.sh }
  hooks: { kind: agent-hooks, agents: [claude], claims: [deploy] }
  git-hooks: { claims: [aws-key, shop-token] }
  codeowners: { claims: [prices] }
  ci: { kind: ci-step, workflow: ci.yml, job: test, step: Run tests, failureMode: Verifier Theater }
  notifier: { command: ./notify.sh, urlEnv: WEBHOOK_URL }
  injection: { command: ./run-agent.sh, stateFile: STATE.md }
  state:
    kind: command
    command: ./check-state.sh
    failureMode: State Rot
    fired: { exit: [1], output: "^stale" }
    trigger: "^(stale):"
    passFiles: true
