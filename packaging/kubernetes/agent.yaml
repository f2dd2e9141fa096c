apiVersion: apps/v1
kind: Deployment
metadata:
  name: sexton-agent
  labels: {app.kubernetes.io/name: sexton, app.kubernetes.io/component: agent}
spec:
  # Further replicas stand by.
  replicas: 1
  # An old agent must have stopped before `install` upgrades Sexton's tables.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: sexton, app.kubernetes.io/component: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sexton, app.kubernetes.io/component: agent}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The agent finishes its batch and releases its lease.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      # Remove this if your own migrations apply `sexton install --print`.
      initContainers:
        - name: install
          image: sexton
          args: [install, --yes, --log-json, --operator, kubernetes]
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
      containers:
        - name: agent
          image: sexton
          args: [agent, --log-json]
          envFrom:
            - secretRef: {name: sexton}
          ports:
            - {name: http, containerPort: 8417}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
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
---
apiVersion: v1
kind: Service
metadata:
  name: sexton
  labels: {app.kubernetes.io/name: sexton, app.kubernetes.io/component: agent}
spec:
  selector: {app.kubernetes.io/name: sexton, app.kubernetes.io/component: agent}
  ports:
    - {name: http, port: 8417, targetPort: http}
