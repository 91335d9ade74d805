apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: storefront
  ports:
    - port: 80
