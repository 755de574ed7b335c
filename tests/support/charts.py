"""Small charts, and a chart repository on loopback."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import yaml

PASSWORD = """\
{{- $old := lookup "v1" "Secret" .Release.Namespace "password" }}
apiVersion: v1
kind: Secret
metadata:
  name: password
data:
  value: {{ if $old }}{{ $old.data.value }}{{ else }}{{ randAlphaNum 24 | b64enc }}{{ end }}
"""
SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  {{- range $key, $value := .Values.data }}
  {{ $key }}: {{ $value | quote }}
  {{- end }}
  text: |
    last line
"""


def write_files(folder, files):
    """A value is a text, or a manifest."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content), encoding="utf-8")
    return str(folder)


def write_chart(folder, *templates, version="0.1.0", **files):
    about = {"Chart.yaml": {"apiVersion": "v2", "name": "tiny", "version": version}}
    return write_files(folder, {**about, **{f"templates/{n}.yaml": each for n, each in enumerate(templates)}, **files})


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        """Turn off the request log."""


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def pass_as_administrator(proxy, plane):
    """Helm sends no credentials over plain HTTP, which the proxy speaks. Call this after injecting the faults."""

    def forward(exchange):
        exchange.headers["Authorization"] = f"Bearer {plane.token}"
        exchange.forward()

    proxy.inject(forward, lambda exchange: "Authorization" not in exchange.headers, times=10**9)
