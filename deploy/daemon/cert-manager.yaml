# The webhook's certificate, for clusters with cert-manager. It is its own authority, so a renewal changes the
# caBundle at once and the pods' files a little later. A long life makes that rare; your own CA issuer avoids it.
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: steadystate-daemon
  namespace: steadystate-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: steadystate-daemon
  namespace: steadystate-system
spec:
  secretName: steadystate-daemon-tls
  commonName: steadystate-daemon
  dnsNames: [steadystate-daemon.steadystate-system.svc]
  duration: 87600h
  issuerRef:
    name: steadystate-daemon
