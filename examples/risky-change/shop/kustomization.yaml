resources:
  - cache.yaml
  - web.yaml
