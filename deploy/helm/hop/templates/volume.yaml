{{- if include "hop.sqlite" . }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "hop.name" . }}
  labels: {{- include "hop.labels" . | nindent 4 }}
  annotations:
    # Links that were sent out must survive an uninstall.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClassName }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.persistence.size }}
{{- end }}
