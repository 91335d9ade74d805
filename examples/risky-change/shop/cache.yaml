apiVersion: v1
kind: ConfigMap
metadata:
  name: cache
data:
  host: cache.shop
