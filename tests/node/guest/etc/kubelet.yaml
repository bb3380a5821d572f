apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
# The API server must never dial the guest, so there is nothing to dial.
enableServer: false
# The tests read its figures of use from inside the guest.
address: 127.0.0.1
readOnlyPort: 10255
# A full emptyDir is otherwise noticed only after a minute or two.
volumeStatsAggPeriod: 10s
