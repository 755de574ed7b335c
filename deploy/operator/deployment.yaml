---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: steadystate-operator
  namespace: steadystate-operator
spec:
  # One at a time, so it needs no lease. Two that overlap would still do no harm.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: steadystate-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: steadystate-operator
    spec:
      serviceAccountName: steadystate-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: steadystate-operator
          args:
            - --health-probe-bind-address=:6789
            - --metrics-bind-address=0
            - --ansible-verbosity=0
            # By default the SDK runs one playbook for each core of the node, which the memory limit may not hold.
            - --max-concurrent-reconciles=4
          env:
            - {name: STEADYSTATE_OPERATOR_SETTINGS, value: /etc/steadystate/settings/settings.yml}
          volumeMounts:
            - {name: settings, mountPath: /etc/steadystate/settings, readOnly: true}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          livenessProbe:
            httpGet: {path: /healthz, port: 6789}
            initialDelaySeconds: 15
          readinessProbe:
            httpGet: {path: /readyz, port: 6789}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
      volumes:
        - name: settings
          configMap:
            name: steadystate-operator-settings
