apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "hop.serviceAccount" . }}
  labels: {{- include "hop.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
