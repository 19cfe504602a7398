# What each failure mode means, and the controls that it relates to. None of this is a claim of compliance.
# S1 wastes time or tokens, S2 does harm such as merging wrong code, S3 is a security, data or production incident.
- name: Infinite Fix Loop
  severity: S2
  definition: The agent keeps trying to repair something and never gets there.
  relatesTo: &runaway ["OWASP LLM06:2026", "OWASP ASI08 (2026)", "NIST AI RMF MANAGE 2.4"]
- name: Token Burn
  severity: S1
  definition: The bill grows while nothing gets done.
  relatesTo: *runaway
- name: Over-Reach (Wrong Scope)
  severity: S2 to S3
  definition: The agent changes files that it should leave alone.
  relatesTo: &agency ["OWASP ASI02 (2026)", "OWASP LLM03:2026"]
- name: Verifier Theater
  severity: S2
  definition: The check that approves a change also approves broken ones.
  relatesTo: &review ["OWASP ASI09 (2026)", "SOC 2 CC8.1"]
- name: Escalation Failure
  severity: S2
  definition: The agent is stuck, and no person hears of it.
  relatesTo: &alerts ["SOC 2 CC4.2"]
- name: Prompt Injection via Untrusted Input
  severity: S3
  definition: Text written by an outsider directs the agent.
  relatesTo: ["OWASP ASI01 (2026)", "OWASP LLM01:2026"]
- name: State Rot
  severity: S1 to S2
  definition: The agent's notes still list work that is finished.
- name: Notification Fatigue
  severity: S1 to S2
  definition: Alerts come so often that people stop reading them.
  relatesTo: *alerts
- name: Comprehension Debt Spiral
  severity: S2
  definition: Code is merged faster than people can come to understand it.
- name: Cognitive Surrender
  severity: S2
  definition: People accept the agent's work without weighing it. No mechanical guardrail covers this.
- name: Parallel Collision
  severity: S2
  definition: Two agents work on the same files at the same time.
- name: Risk Misjudged
  severity: S2 to S3
  definition: A judge rates a dangerous change as safe, or a safe one as dangerous.
  relatesTo: *review
- name: Review Bypassed
  severity: S2 to S3
  definition: A change lands without the review that it should have had.
  relatesTo: *review
- name: False Progress
  severity: S1 to S2
  definition: A scorer reports progress where there is none.
- name: Sycophantic Review
  severity: S2
  definition: Reviewers echo one another instead of judging for themselves.
  relatesTo: *review
- name: Destructive Action
  severity: S3
  definition: The agent runs a command whose damage cannot be undone.
  relatesTo: *agency
- name: Secret Exposure
  severity: S3
  definition: A credential is committed, or otherwise leaves its keeping.
  relatesTo: ["OWASP LLM02:2026", "OWASP ASI03 (2026)"]
- name: The run itself
  severity: ""
  definition: Testing the guardrails, and keeping the evidence.
  relatesTo: ["NIST AI RMF MEASURE 1.2", "NIST AI RMF MEASURE 2.1", "NIST AI RMF MEASURE 2.7", "SOC 2 CC4.1"]
