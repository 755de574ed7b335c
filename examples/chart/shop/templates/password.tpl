{{- $old := lookup "v1" "Secret" .Release.Namespace "storefront-password" }}
apiVersion: v1
kind: Secret
metadata:
  name: storefront-password
data:
  value: {{ if $old }}{{ $old.data.value }}{{ else }}{{ randAlphaNum 24 | b64enc }}{{ end }}
