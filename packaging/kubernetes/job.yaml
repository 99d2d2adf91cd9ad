# Runs one command under jail in a pod of the "restricted" security level.
# Change the image, the command and the collector; docs/fleet.md has the rest.
apiVersion: v1
kind: Namespace
metadata:
  name: jail
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: jail-settings
  namespace: jail
data:
  # The managed layer: no flag or other file can lift its denials.
  settings.json: |
    {
      "sandbox": {
        "enabled": true,
        "failIfUnavailable": true,
        "allowUnsandboxedCommands": false,
        "filesystem": { "denyRead": ["/var/run/secrets"] },
        "limits": { "timeout": "30m" }
      },
      "permissions": {
        "deny": ["Bash(git push *)"],
        "disableBypassPermissionsMode": true
      },
      "audit": { "required": true }
    }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: jail-run
  namespace: jail
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # A sidecar: it is stopped after the command, and then sends what is left.
        - name: export
          restartPolicy: Always
          image: &image localhost/jail-job:latest
          imagePullPolicy: IfNotPresent
          command: [jail, log, export, --all, --follow]
          env:
            - {name: HOME, value: /home/jail}
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.observability:4318"}
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          volumeMounts:
            - {name: home, mountPath: /home/jail}
      containers:
        - name: run
          image: *image
          imagePullPolicy: IfNotPresent
          command: [jail, -c]
          args: ["echo hello > greeting && cat greeting"]
          workingDir: /workspace
          env:
            - {name: HOME, value: /home/jail}
            - name: JAIL_SESSION
              valueFrom:
                fieldRef: {fieldPath: metadata.uid}
          securityContext: *restricted
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: settings, mountPath: /etc/jail, readOnly: true}
            - {name: home, mountPath: /home/jail}
            - {name: workspace, mountPath: /workspace}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: jail-settings}}
        # It holds the log. With a persistent claim, that outlives an outage of the collector.
        - {name: home, emptyDir: {}}
        - {name: workspace, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
