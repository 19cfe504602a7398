- id: firedrill
  name: firedrill
  description: Drills the guardrails whenever one of their files changes.
  entry: scripts/launch --allow-warnings
  language: script
  pass_filenames: false
  files: (^|/)(firedrill\.ya?ml|gate\.yaml|CODEOWNERS)$|^\.(claude|codex|cursor|gemini|github/hooks)/
