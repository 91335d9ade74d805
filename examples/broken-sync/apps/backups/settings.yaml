apiVersion: v1
kind: ConfigMap
metadata:
  name: backups
data:
  endpoint: https://s3.${DOMAIN}
