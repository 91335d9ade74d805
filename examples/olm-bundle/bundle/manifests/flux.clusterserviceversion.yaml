apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: flux.v2.4.0
  annotations:
    operatorframework.io/suggested-namespace: flux-system
spec:
  displayName: Flux
  version: 2.4.0
  installModes:
    - type: AllNamespaces
      supported: true
  install:
    strategy: deployment
    spec:
      deployments:
        - name: source-controller
          spec:
            selector:
              matchLabels:
                app: source-controller
            template:
              metadata:
                labels:
                  app: source-controller
              spec:
                containers:
                  - name: source-controller
                    image: ghcr.io/fluxcd/source-controller:v1.4.1
