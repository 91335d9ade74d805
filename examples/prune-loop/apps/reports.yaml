apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: reports
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://github.com/acme/gitops.git
    targetRevision: main
    path: reports
  destination:
    server: https://kubernetes.default.svc
    namespace: reports
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
