# Drills every merge request, and everything on a pipeline schedule, keeping the evidence for a year.
.firedrill:
  image: rust:1
  variables:
    GIT_DEPTH: "0"
  before_script:
    - cargo install --locked --git https://github.com/OWNER/firedrill
  allow_failure:
    exit_codes: 1
  artifacts:
    when: always
    expire_in: 1 year
    paths: [evidence]
    reports:
      junit: evidence/junit.xml

firedrill-changed:
  extends: .firedrill
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - firedrill --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --junit evidence/junit.xml

firedrill-scheduled:
  extends: .firedrill
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - firedrill --junit evidence/junit.xml --html evidence/report.html --attest evidence/statement.json
