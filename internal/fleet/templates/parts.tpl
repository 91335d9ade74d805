<<define "application" ->>
-- argocd/<<.App>>.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: <<.App>>, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: <<.App>>}
<<- end>>

<<define "flux" ->>
-- clusters/main/<<.App>>.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: <<.App>>, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: apps/<<.App>>
  sourceRef: {kind: GitRepository, name: flux-system}
-- apps/<<.App>>/namespace.yaml --
apiVersion: v1
kind: Namespace
metadata:
  name: <<.App>>
  labels:
    team: fleet
    pod-security.kubernetes.io/enforce: baseline
<<- end>>

<<define "overlay" ->>
namespace: <<.App>>
labels:
  - {pairs: {owner: <<.App>>}, includeTemplates: true}
images:
  - {name: example.com/worker, newTag: <<.App>>}
configMapGenerator:
  - {name: worker, literals: [QUEUE=<<.App>>]}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: worker}
      spec:
        template:
          spec:
            terminationGracePeriodSeconds: 60
<<- end>>
