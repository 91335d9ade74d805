# A hook, so that the namespace is there before the rest of the chart.
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: pre-install
