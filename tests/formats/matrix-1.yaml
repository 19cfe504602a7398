version: 1
rows:
  - { score: ..3, risk: LOW..MEDIUM, privileged: false, route: hitl-light, reason: it is simple }
  - { route: hitl-full }
labels:
  hitl-full: [needs-owner]
