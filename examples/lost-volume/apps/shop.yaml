apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://github.com/acme/gitops.git
    path: shop
  destination:
    name: in-cluster
    namespace: shop
  syncPolicy:
    automated:
      prune: true
    syncOptions:
      - CreateNamespace=true
