apiVersion: apps/v1
kind: Deployment
metadata:
  name: source-controller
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
