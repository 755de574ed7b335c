apiVersion: v1
kind: ConfigMap
metadata:
  name: storefront-settings
data:
  colour: {{ .Values.colour | quote }}
