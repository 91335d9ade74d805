apiVersion: awx.ansible.com/v1beta1
kind: AWX
metadata:
  name: awx
  labels:
    azure.workload.identity/use: "true"
spec:
  service_type: ClusterIP
  additional_labels:
    - azure.workload.identity/use
