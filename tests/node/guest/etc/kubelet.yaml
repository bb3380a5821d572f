apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
# The API server must never dial the guest, so there is nothing to dial.
enableServer: false
# A full emptyDir is otherwise noticed only after a minute or two.
volumeStatsAggPeriod: 10s
