apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: cache
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://github.com/acme/gitops.git
    path: charts/cache
    helm:
      valuesObject:
        maxMemroy: 2gb
  destination:
    name: in-cluster
    namespace: shop
  syncPolicy:
    automated:
      prune: true
    syncOptions:
      - CreateNamespace=true
