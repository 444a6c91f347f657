apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local-pv}
provisioner: rancher.io/local-path
volumeBindingMode: WaitForFirstConsumer
