apiVersion: batch/v1
kind: CronJob
metadata:
  name: sexton-retention
  labels: {app.kubernetes.io/name: sexton, app.kubernetes.io/component: retention}
spec:
  schedule: 17 3 * * *
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      backoffLimit: 3
      # Trying again cannot mend a wrong config (2) or a refusal (3).
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [2, 3]}
      template:
        metadata:
          labels: {app.kubernetes.io/name: sexton, app.kubernetes.io/component: retention}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 60
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: retain
              image: sexton
              # The next run continues what this one has no time for.
              args: [retain, --yes, --json, --log-json, --max-time, 2h]
              envFrom:
                - secretRef: {name: sexton}
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/sexton, readOnly: true}
                - {name: scratch, mountPath: /tmp}
          volumes:
            - {name: config, configMap: {name: sexton}}
            - {name: scratch, emptyDir: {}}
