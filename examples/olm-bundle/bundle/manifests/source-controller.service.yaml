apiVersion: v1
kind: Service
metadata:
  name: source-controller
spec:
  selector:
    app: source-controller
  ports:
    - port: 80
      targetPort: 9090
