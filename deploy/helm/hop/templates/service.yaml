{{- $public := .Values.service.public }}
{{- $admin := .Values.service.admin }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "hop.name" . }}
  labels: {{- include "hop.labels" . | nindent 4 }}
  annotations: {{- toYaml $public.annotations | nindent 4 }}
spec:
  type: {{ $public.type }}
  {{- if ne $public.type "ClusterIP" }}
  # Keeps visitors' addresses, which counting and rate limits depend on.
  externalTrafficPolicy: Local
  {{- end }}
  {{- with $public.loadBalancerIP }}
  loadBalancerIP: {{ . | quote }}
  {{- end }}
  selector: {{- include "hop.selector" . | nindent 4 }}
  ports:
    {{- if .Values.tls.secretName }}
    - {name: https, port: 443, targetPort: public}
    - {name: http, port: 80, targetPort: upgrade}
    {{- else }}
    - {name: http, port: 80, targetPort: public}
    {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "hop.name" . }}-admin
  labels: {{- include "hop.labels" . | nindent 4 }}
  annotations: {{- toYaml $admin.annotations | nindent 4 }}
spec:
  type: {{ $admin.type }}
  {{- if eq $admin.type "LoadBalancer" }}
  # The network policy must see callers' own addresses.
  externalTrafficPolicy: Local
  loadBalancerSourceRanges: {{- toYaml $admin.loadBalancerSourceRanges | nindent 4 }}
  {{- with $admin.loadBalancerIP }}
  loadBalancerIP: {{ . | quote }}
  {{- end }}
  {{- end }}
  selector: {{- include "hop.selector" . | nindent 4 }}
  ports:
    - {name: admin, port: 8081, targetPort: admin}
