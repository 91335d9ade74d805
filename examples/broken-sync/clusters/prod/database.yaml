apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: database
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/database
  prune: true
  targetNamespace: default
  sourceRef:
    kind: GitRepository
    name: flux-system
  dependsOn:
    - name: backups
