---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509: {clientCAFile: /etc/kubernetes/ca.crt}
clusterDNS: [10.0.2.1]
clusterDomain: cluster.local
cgroupDriver: cgroupfs
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 50Mi}
runtimeRequestTimeout: 10m
# The rest saves the emulated processor's time, or the tests'.
cpuCFSQuota: false
localStorageCapacityIsolation: false
featureGates: {KubeletPSI: false}
syncFrequency: 15s
