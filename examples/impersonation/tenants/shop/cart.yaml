apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cart
  namespace: shop
spec:
  interval: 10m
  serviceAccountName: deployer
  chart:
    spec:
      chart: ./charts/cart
      sourceRef:
        kind: GitRepository
        name: flux-system
        namespace: flux-system
