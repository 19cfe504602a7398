# Four shards as an Indexed Job, and a Job that merges them. The image holds firedrill, git and the
# project at /project. Start with an empty volume, and create the second Job once the first is complete:
#   kubectl apply -f kubernetes.yml -l stage=shards && kubectl wait --for=condition=complete --timeout=2h job/firedrill-shards
#   kubectl apply -f kubernetes.yml -l stage=merge
apiVersion: batch/v1
kind: Job
metadata:
  name: firedrill-shards
  labels: { stage: shards }
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: your-project:latest
          workingDir: /project
          command: [sh, -c]
          # A shard with findings still counts as done. One that wrote no report is tried again.
          args:
            - report=/reports/$JOB_COMPLETION_INDEX.json;
              firedrill --mutants 200 --shard "$JOB_COMPLETION_INDEX/4" --json > "$report" || test -s "$report"
          volumeMounts: [{ name: reports, mountPath: /reports }]
      volumes: [{ name: reports, persistentVolumeClaim: { claimName: firedrill-reports } }]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: firedrill-merge
  labels: { stage: merge }
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: your-project:latest
          command: [firedrill, report, /reports, --allow-warnings, --html, /reports/report.html]
          volumeMounts: [{ name: reports, mountPath: /reports }]
      volumes: [{ name: reports, persistentVolumeClaim: { claimName: firedrill-reports } }]
