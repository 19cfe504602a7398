version: 1
guardrails:
  gate:
    claims: [env-file, guardrail-config, lockfile]
  # Every mutant is a rebuild, so CI takes a small sample of the gate's and the breaker's decisions.
  verifier:
    command: "cargo test --locked --lib rules::"
    scope: [src/rules/gate.rs, src/rules/breaker.rs]
    mutants: 3
    timeout: 30m
