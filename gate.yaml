# Paths that an unattended change may not touch.
version: 1
denylist:
  - "**/.env"
  - "**/.env.*"
  - "{gate,firedrill}.yaml"
  - ".ci/**"
  - "action.yml"
  - "Cargo.lock"
  # What users have stored, and what the real tools answered.
  - "tests/{formats,vectors}/**"
maxFiles: 30
autoMergeAllowlist:
  - "docs/*.md"
