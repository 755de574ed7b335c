# A stand-in for the output of: kubectl get deployment vm-operator -n monitoring -o yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: vm-operator, namespace: monitoring}
spec:
  selector:
    matchLabels: {app: vm-operator}
  template:
    metadata:
      labels: {app: vm-operator}
    spec:
      containers:
        - name: operator
          image: victoriametrics/operator:v0.74.1
          env:
            - {name: VM_VMSERVICESCRAPEDEFAULT_ENFORCEENDPOINTSLICES, value: "true"}
            - {name: VM_VMAGENTDEFAULT_USEDEFAULTRESOURCES, value: "false"}
            - {name: VM_VMBACKUP_VERSION, value: v1.150.0-enterprise}
