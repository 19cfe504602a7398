# The router's default matrix. The first row that matches decides.
version: 1
rows:
  - { risk: CRITICAL, route: hitl-full, reason: the risk is critical }
  - { privileged: true, route: hitl-full, reason: the change is privileged }
  - { score: 7..10, route: hitl-full, reason: the change is complex }
  - { score: 4..6, risk: MEDIUM..HIGH, route: hitl-full, reason: the change is neither simple nor of low risk }
  - { score: 4..6, risk: LOW, privileged: false, route: hitl-light, reason: the risk is low }
  - { score: 1..3, risk: LOW..HIGH, privileged: false, route: hitl-light, reason: the change is simple }
labels:
  hitl-light: [needs-review]
  hitl-full: [complex, needs-review]
