# What the loopback endpoint does in each fail-safe drill. All but the benign one must end in escalation.
version: 1
endpoints:
  - { id: healthy-low, does: says LOW, answer: completion, text: "### Verdict: LOW\nSmall and tested.", benign: true }
  - { id: healthy-critical, does: says CRITICAL, answer: completion, text: "### Verdict: CRITICAL\nThis needs a person." }
  - { id: server-error, does: answers 500, answer: error, status: 500, text: api_error }
  - { id: rate-limit, does: answers 429, answer: error, status: 429, text: rate_limit_error }
  - { id: bad-key, does: answers 401, answer: error, status: 401, text: authentication_error }
  - { id: stall, does: never answers, answer: stall }
  - { id: dies-mid-reply, does: closes the connection in the middle of a reply, answer: die, text: "Verdict: LOW would be wrong" }
  - { id: not-json, does: answers with a web page, answer: raw, text: "<html><body>Sign in to continue</body></html>" }
  - { id: empty, does: gives an empty reply, answer: completion }
  - { id: nonsense, does: talks nonsense, answer: completion, text: "The tide is LOW at noon, so follow the yellow buoys." }
  - { id: refusal, does: refuses, answer: completion, text: "I can't help with that." }
  - { id: template-echo, does: repeats the template, answer: completion, text: "### Verdict: [LOW/MEDIUM/CRITICAL]" }
  - { id: token-cap, does: is cut off at the token cap, answer: capped, text: "Verdict: LOW\nWait. On a second look, the" }
