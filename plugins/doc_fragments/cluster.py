"""Documentation that the modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements:
  - kubernetes >= 31
  - PyYAML >= 6
  - PySocks, for a SOCKS proxy
options:
  kubeconfig:
    description:
      - Path of a kubeconfig (several are joined with C(:)), or its content as a mapping. Also E(K8S_AUTH_KUBECONFIG).
      - On a local connection the file may be encrypted with Ansible Vault, and a relative path is also looked for in C(files/).
      - Without it, O(host) with credentials is used, else E(KUBECONFIG), else the pod's service account, else C(~/.kube/config).
    type: raw
  context:
    description: The kubeconfig's context, if not its current one. Also E(K8S_AUTH_CONTEXT).
    type: str
  host:
    description: URL of the API server. Also E(K8S_AUTH_HOST).
    type: str
  api_key:
    description: A bearer token. Credentials given as options replace the kubeconfig's. Also E(K8S_AUTH_API_KEY).
    type: str
  username:
    description: User name for basic authentication. Also E(K8S_AUTH_USERNAME).
    type: str
  password:
    description: Password for basic authentication. Also E(K8S_AUTH_PASSWORD).
    type: str
  validate_certs:
    description: Whether to verify the server's certificate. Also E(K8S_AUTH_VERIFY_SSL).
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description:
      - Path of the certificate authority that signed the server's certificate. Also E(K8S_AUTH_SSL_CA_CERT).
      - It is enforced even if the kubeconfig has C(insecure-skip-tls-verify). Only O(validate_certs=false) turns the check off.
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: Path of a client certificate. Also E(K8S_AUTH_CERT_FILE).
    type: path
    aliases: [cert_file]
  client_key:
    description: Path of the client certificate's key. Also E(K8S_AUTH_KEY_FILE).
    type: path
    aliases: [key_file]
  proxy:
    description: URL of an HTTP, HTTPS or SOCKS5 proxy. Also E(K8S_AUTH_PROXY), the kubeconfig's C(proxy-url), or E(HTTPS_PROXY).
    type: str
  no_proxy:
    description:
      - Comma-separated hosts, domains and networks to reach without the proxy. Also E(K8S_AUTH_NO_PROXY) or E(NO_PROXY).
      - As under kubectl, E(NO_PROXY) does not apply to the kubeconfig's C(proxy-url).
    type: str
  impersonate_user:
    description: User to act as. Also E(K8S_AUTH_IMPERSONATE_USER).
    type: str
  impersonate_groups:
    description: Groups to act as. Also E(K8S_AUTH_IMPERSONATE_GROUPS), comma-separated.
    type: list
    elements: str
  qps:
    description: Most requests a second. Unset or 0, only the server's 429 answers slow the task. Also E(STEADYSTATE_QPS).
    type: float
  burst:
    description: Requests that may go at once before O(qps) holds them back. Unset, it equals O(qps). Also E(STEADYSTATE_BURST).
    type: int
  request_timeout:
    description: Seconds of silence after which a request is given up; 30 if unset. Also E(STEADYSTATE_REQUEST_TIMEOUT).
    type: float
  credential_timeout:
    description: Seconds after which the kubeconfig's credential plugin is stopped; 300 if unset. Also E(STEADYSTATE_CREDENTIAL_TIMEOUT).
    type: float
attributes:
  check_mode:
    description: Predicts the real run, and writes nothing.
    support: full
  diff_mode:
    description: Shows each object that changes.
    support: full
  action_group:
    description: Use C(group/steadystate.k8s.cluster) in C(module_defaults) to set the connection once.
    support: full
    membership:
      - steadystate.k8s.cluster
"""

    MISSING_CRDS = r"""
options:
  missing_crds:
    description: Whether the task fails or is skipped when the cluster lacks a CustomResourceDefinition that it needs.
    type: str
    choices: [fail, skip]
    default: fail
"""
