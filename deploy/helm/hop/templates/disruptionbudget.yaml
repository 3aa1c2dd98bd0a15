apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "hop.name" . }}
  labels: {{- include "hop.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "hop.selector" . | nindent 6 }}
