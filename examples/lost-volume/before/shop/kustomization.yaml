resources:
  - uploads.yaml
  - web.yaml
