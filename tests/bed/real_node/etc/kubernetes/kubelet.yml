---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
# Only the box's own network reaches it.
authentication:
  anonymous:
    enabled: true
  webhook:
    enabled: false
authorization:
  mode: AlwaysAllow

# It neither changes the machine nor judges it.
protectKernelDefaults: true
oomScoreAdj: 0
failSwapOn: false
cgroupsPerQOS: false
enforceNodeAllocatable: []
makeIPTablesUtilChains: false
evictionHard:
  memory.available: 0%
# An image that it deleted could not be pulled again.
imageGCHighThresholdPercent: 100

# So that tests need not wait.
volumeStatsAggPeriod: 2s
kubeAPIQPS: 200
kubeAPIBurst: 400
featureGates:
  KubeletCrashLoopBackOffMax: true
crashLoopBackOff:
  maxContainerRestartPeriod: 2s
