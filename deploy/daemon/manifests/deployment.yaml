---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: steadystate-daemon
  namespace: steadystate-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: steadystate-daemon
  template:
    metadata:
      labels:
        app.kubernetes.io/name: steadystate-daemon
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: steadystate-daemon
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: steadystate-daemon
      containers:
        - name: daemon
          image: example/steadystate-daemon:0.3.0
          args:
            - --webhook-address=:9443
            - --webhook-cert=/etc/steadystate/tls/tls.crt
            - --webhook-key=/etc/steadystate/tls/tls.key
            - --metrics-address=:8080
            - --probe-address=:8081
            # To count Spark's jobs. If the Spark operator's own metrics are scraped too, add a --spark-prefix.
            # - --spark-ledger=steadystate-system/spark-executor-metrics
            # - --spark-labels=app_type,namespace
            # - --spark-applications
            # To run controllers, name them here, and apply their files of deploy/daemon/rbac.
            # - --controllers=victoriametrics_convert,victoriametrics_stack
            # - --settings=/etc/steadystate/settings/settings.yml
            - --leader-elect
            - --leader-lease=steadystate-system/steadystate-daemon
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          startupProbe:
            httpGet: {path: /health, port: probes}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /health, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /ready, port: probes}
            timeoutSeconds: 11
          lifecycle:
            # The Service goes on sending requests for a moment after a pod is told to stop.
            preStop:
              exec:
                command: [python3, -c, "import time; time.sleep(5)"]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tls
              mountPath: /etc/steadystate/tls
              readOnly: true
            - name: settings
              mountPath: /etc/steadystate/settings
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: steadystate-daemon-tls
        - name: settings
          configMap:
            name: steadystate-daemon-settings
