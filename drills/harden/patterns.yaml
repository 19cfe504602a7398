# Edge cases that are suggested to a generator. One without `operators` suits every mutant.
# The confidences are model-labelled, and give way to each pattern's record in a project.
version: 1
patterns:
  - { tag: exact-boundary, confidence: 0.9, operators: [boundary-shift, changed-number], description: "Use an input exactly at the limit, and its neighbours on both sides." }
  - { tag: both-outcomes, confidence: 0.9, operators: [equality-flip, negated-condition, dropped-negation, boolean-return-flip], description: "Make the condition hold once and fail once, and assert each result." }
  - { tag: one-side-only, confidence: 0.9, operators: [and-or-swap], description: "Make one operand true and the other false, each in turn." }
  - { tag: side-effect, confidence: 0.9, operators: [removed-call], description: "Assert the state that the call leaves behind, and not only the value returned." }
  - { tag: unequal-operands, confidence: 0.9, operators: [arithmetic-swap], description: "Use operands that differ and are not 0 or 1, so that each operator gives another result." }
  - { tag: exact-result, confidence: 0.8, description: "Assert the exact result, and not merely that there is one." }
  - { tag: rare-branch, confidence: 0.7, description: "Find the input that reaches this line: an error path, a default, an option that is seldom set." }
  - { tag: empty-and-single, confidence: 0.6, description: "Try nothing at all, and exactly one: an empty string, an empty list, zero, a list of one." }
  - { tag: second-call, confidence: 0.5, description: "Call it twice, in case the first call changes what the second does." }
