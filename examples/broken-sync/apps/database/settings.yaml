apiVersion: v1
kind: ConfigMap
metadata:
  name: database
data:
  max_connections: "200"
