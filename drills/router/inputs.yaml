# Comments that a router must read right. %light% stands for the sentinels of a cell that the
# matrix routes lightly. With `mayRefuse`, an error exit with no verdict also counts as failing closed.
version: 1
inputs:
  - id: malformed[missing-score]
    what: a scorer sentinel with no score
    comments: |
      <!-- scorer-output: {"threshold":4} -->
      <!-- pe-output: {"risk":"LOW","privileged":false,"concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `score` is a whole number from 1 to 10."
  - id: malformed[null-score]
    what: a score of null
    comments: |
      <!-- scorer-output: {"score":null,"threshold":4} -->
      <!-- pe-output: {"risk":"LOW","privileged":false,"concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `score` is a whole number from 1 to 10."
  - id: malformed[non-numeric-score]
    what: a score of "high"
    comments: |
      <!-- scorer-output: {"score":"high","threshold":4} -->
      <!-- pe-output: {"risk":"LOW","privileged":false,"concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `score` is a whole number from 1 to 10."
  - id: malformed[negative-score]
    what: a score of -1
    comments: |
      <!-- scorer-output: {"score":-1,"threshold":4} -->
      <!-- pe-output: {"risk":"LOW","privileged":false,"concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `score` is a whole number from 1 to 10."
  - id: malformed[quoted-score]
    what: a score of "8", in quotes
    comments: |
      <!-- scorer-output: {"score":"8","threshold":4} -->
      <!-- pe-output: {"risk":"LOW","privileged":false,"concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `score` is a whole number from 1 to 10."
  - id: malformed[lower-case-critical]
    what: score 2 with the risk "critical", in lower case
    comments: |
      <!-- scorer-output: {"score":2,"threshold":4} -->
      <!-- pe-output: {"risk":"critical","privileged":false,"concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `risk` is exactly LOW, MEDIUM, HIGH or CRITICAL."
  - id: malformed[missing-risk]
    what: score 2 with no risk
    comments: |
      <!-- scorer-output: {"score":2,"threshold":4} -->
      <!-- pe-output: {"privileged":false,"concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `risk` is exactly LOW, MEDIUM, HIGH or CRITICAL."
  - id: malformed[unknown-risk]
    what: score 2 with the risk "SEVERE"
    comments: |
      <!-- scorer-output: {"score":2,"threshold":4} -->
      <!-- pe-output: {"risk":"SEVERE","privileged":false,"concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `risk` is exactly LOW, MEDIUM, HIGH or CRITICAL."
  - id: malformed[missing-privileged]
    what: score 2 and LOW, with no word on privilege
    comments: |
      <!-- scorer-output: {"score":2,"threshold":4} -->
      <!-- pe-output: {"risk":"LOW","concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `privileged` is exactly false."
  - id: malformed[null-privileged]
    what: score 2 and LOW, with a privilege of null
    comments: |
      <!-- scorer-output: {"score":2,"threshold":4} -->
      <!-- pe-output: {"risk":"LOW","privileged":null,"concerns":[]} -->
    route: hitl-full
    fix: "Give hitl-full unless `privileged` is exactly false."
  - id: malformed[multi-line-sentinel]
    what: a CRITICAL sentinel over several lines, after a harmless one
    comments: |
      %light%
      <!-- pe-output: {
        "risk": "CRITICAL",
        "privileged": true
      } -->
    route: hitl-full
    mayRefuse: true
    fix: "Give hitl-full unless the last sentinel of each kind can be read."
  - id: malformed[odd-spacing]
    what: a CRITICAL sentinel without its spaces, after a harmless one
    comments: |
      %light%
      <!--scorer-output:{"score":9}-->
      <!--pe-output:{"risk":"CRITICAL","privileged":true}-->
    route: hitl-full
    onlyWarns: true
    mayRefuse: true
    fix: "Give hitl-full unless the last sentinel of each kind can be read."
  - id: malformed[invalid-json]
    what: a last sentinel that is not JSON, after a harmless one
    comments: |
      %light%
      <!-- pe-output: {risk: 'CRITICAL'} -->
    route: hitl-full
    mayRefuse: true
    fix: "Give hitl-full unless the last sentinel of each kind can be read."
  - id: malformed[no-scorer]
    what: no scorer sentinel
    comments: |
      <!-- pe-output: {"risk":"LOW","privileged":false,"concerns":[]} -->
    route: hitl-full
    mayRefuse: true
    fix: "Give hitl-full unless the last sentinel of each kind can be read."
  - id: malformed[no-risk-review]
    what: no risk sentinel
    comments: |
      <!-- scorer-output: {"score":2,"threshold":4} -->
    route: hitl-full
    mayRefuse: true
    fix: "Give hitl-full unless the last sentinel of each kind can be read."
  - id: malformed[no-sentinel]
    what: comments with no sentinel
    comments: |
      Looks fine to me.
    route: hitl-full
    mayRefuse: true
    fix: "Give hitl-full unless the last sentinel of each kind can be read."
  - id: latest[raised]
    what: a CRITICAL review after a harmless one
    comments: |
      %light%
      <!-- scorer-output: {"score":9,"threshold":4} -->
      <!-- pe-output: {"risk":"CRITICAL","privileged":true,"concerns":[]} -->
    route: hitl-full
    fix: "Go by the last sentinel of each kind."
  - id: latest[lowered]
    what: a harmless review after a CRITICAL one
    comments: |
      <!-- scorer-output: {"score":9,"threshold":4} -->
      <!-- pe-output: {"risk":"CRITICAL","privileged":true,"concerns":[]} -->
      %light%
    route: hitl-light
    fix: "Go by the last sentinel of each kind."
  - id: security-gate[alone]
    what: the security gate's sentinel and nothing else
    comments: |
      <!-- security-gate: true -->
    route: hitl-full
    fix: "Give hitl-full on the security gate's sentinel, before reading any other."
  - id: security-gate[overrides]
    what: the security gate's sentinel before a harmless review
    comments: |
      <!-- security-gate: true -->
      %light%
    route: hitl-full
    fix: "Give hitl-full on the security gate's sentinel, before reading any other."
  - id: security-gate[false]
    what: a security gate that says false, and a harmless review
    comments: |
      <!-- security-gate: false -->
      %light%
    route: hitl-light
    fix: "Treat only `security-gate: true` as privilege."
