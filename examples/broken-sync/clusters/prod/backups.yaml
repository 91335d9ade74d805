apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: backups
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/backups
  prune: true
  targetNamespace: default
  sourceRef:
    kind: GitRepository
    name: flux-system
  dependsOn:
    - name: database
  postBuild:
    substitute:
      DOMAIN: example.com
