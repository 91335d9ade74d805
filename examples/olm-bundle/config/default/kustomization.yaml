apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: flux-system
resources:
  - source-controller.yaml
labels:
  - pairs:
      app.kubernetes.io/part-of: flux
