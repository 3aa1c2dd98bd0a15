{{- if .Values.networkPolicy.enabled }}
{{- $from := .Values.networkPolicy.adminFrom | default list }}
{{- range .Values.service.admin.loadBalancerSourceRanges }}
{{- $from = append $from (dict "ipBlock" (dict "cidr" .)) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "hop.name" . }}
  labels: {{- include "hop.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "hop.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: public
        {{- if .Values.tls.secretName }}
        - port: upgrade
        {{- end }}
    {{- /* A rule with an empty "from" would admit everyone. */}}
    {{- with $from }}
    - ports:
        - port: admin
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
