- id: firedrill
  name: firedrill
  description: Drills the guardrails whenever one of their files changes.
  entry: firedrill --allow-warnings
  language: rust
  pass_filenames: false
  files: (^|/)(firedrill\.ya?ml|gate\.yaml|CODEOWNERS)$|^\.(claude|codex|cursor|gemini|github/hooks)/
