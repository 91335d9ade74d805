apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: payments
  namespace: flux-system
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/payments
      sourceRef:
        kind: GitRepository
        name: flux-system
  targetNamespace: payments
  install:
    createNamespace: true
