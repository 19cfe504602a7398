version: 1
guardrails:
  gate:
    claims: [env-file, guardrail-config, lockfile]
  # Every mutant is a rebuild, so this is a small sample of the gate's and the breaker's decisions.
  verifier:
    command: "cargo test --locked --lib -- kinds::gate:: kinds::breaker::"
    scope: [src/kinds/gate/rules.rs, src/kinds/breaker/rules.rs]
    mutants: 3
    timeout: 30m
