"""The keys of the files of vmagent, vmauth and vmalert, from 1.112 to 1.150, in the notation of names.py."""

from __future__ import annotations

KEYS = {
    "Job": (
        "job_name scrape_interval:duration scrape_timeout:duration max_scrape_size metrics_path honor_labels:bool "
        "honor_timestamps:bool scheme params:{[text]} +Client proxy_url:proxy relabel_configs:[Relabel] "
        "metric_relabel_configs:[Relabel] sample_limit:int enable_compression:bool azure_sd_configs:[azure] "
        "consul_sd_configs:[consul] consulagent_sd_configs:[consulagent] digitalocean_sd_configs:[digitalocean] "
        "dns_sd_configs:[dns] docker_sd_configs:[docker] dockerswarm_sd_configs:[dockerswarm] ec2_sd_configs:[ec2] "
        "eureka_sd_configs:[eureka] file_sd_configs:[file] gce_sd_configs:[gce] hetzner_sd_configs:[hetzner] "
        "http_sd_configs:[http] kubernetes_sd_configs:[kubernetes] kuma_sd_configs:[kuma] "
        "marathon_sd_configs:[marathon] nomad_sd_configs:[nomad] openstack_sd_configs:[openstack] "
        "ovhcloud_sd_configs:[ovhcloud] puppetdb_sd_configs:[puppetdb] static_configs:[static] vultr_configs:[vultr] "
        "yandexcloud_sd_configs:[yandexcloud] disable_compression:bool disable_keepalive:bool stream_parse:bool "
        "scrape_align_interval:duration scrape_offset:duration series_limit:int no_stale_markers:bool +ProxyClient "
        "label_limit:int@121- linode_sd_configs:[linode]@150-"
    ),
    "Client": (
        "authorization:Authorization basic_auth:BasicAuth bearer_token:secret bearer_token_file oauth2:OAuth2 "
        "tls_config:TLS headers:[text] follow_redirects:bool"
    ),
    "Authorization": ("type credentials:secret credentials_file"),
    "BasicAuth": ("username username_file password:secret password_file"),
    "OAuth2": (
        "client_id client_secret:secret client_secret_file scopes:[text] token_url endpoint_params:{text} "
        "tls_config:TLS proxy_url headers:[text]@138-"
    ),
    "TLS": ("ca ca_file cert cert_file key key_file server_name insecure_skip_verify:bool min_version"),
    "Relabel": (
        "if:selectors action source_labels:[text] separator target_label regex:regexes modulus:count replacement "
        "match labels:{text}"
    ),
    "azure": (
        "environment authentication_method subscription_id tenant_id client_id client_secret:secret resource_group "
        "port:int +Client proxy_url:proxy +ProxyClient"
    ),
    "ProxyClient": (
        "proxy_authorization:Authorization proxy_basic_auth:BasicAuth proxy_bearer_token:secret "
        "proxy_bearer_token_file proxy_oauth2:OAuth2 proxy_tls_config:TLS proxy_headers:[text]"
    ),
    "consul": (
        "server token:secret datacenter namespace partition scheme username password:secret +Client proxy_url:proxy "
        "+ProxyClient services:[text] tags:[text] node_meta:{text} tag_separator allow_stale:bool filter"
    ),
    "consulagent": (
        "server token:secret datacenter namespace scheme username password:secret +Client proxy_url:proxy "
        "+ProxyClient services:[text] tag_separator filter"
    ),
    "digitalocean": ("server +Client proxy_url:proxy +ProxyClient port:int"),
    "dns": ("names:[text] type port:int"),
    "docker": (
        "host port:int filters:[Filter] host_networking_host match_first_network:bool +Client proxy_url:proxy "
        "+ProxyClient"
    ),
    "Filter": ("name values:[text]"),
    "dockerswarm": ("host role port:int filters:[Filter] +Client proxy_url:proxy +ProxyClient"),
    "ec2": (
        "region endpoint sts_endpoint access_key secret_key:secret role_arn port:int filters:[Filter] "
        "az_filters:[Filter] profile@140-"
    ),
    "eureka": ("server +Client proxy_url:proxy +ProxyClient"),
    "file": ("files:[text]"),
    "gce": ("project zone:zones filter port:int tag_separator"),
    "hetzner": ("role port:int +Client +ProxyClient proxy_url:proxy"),
    "http": ("url +Client proxy_url:proxy +ProxyClient"),
    "kubernetes": (
        "api_server role kubeconfig_file +Client proxy_url:proxy namespaces:Namespaces selectors:[Selector] "
        "attach_metadata:AttachMetadata"
    ),
    "Namespaces": ("own_namespace:bool names:[text]"),
    "Selector": ("role label field"),
    "AttachMetadata": ("node:bool namespace:bool@130-"),
    "kuma": ("server client_id +Client proxy_url:proxy +ProxyClient"),
    "marathon": ("servers:[text] +Client proxy_url:proxy +ProxyClient"),
    "nomad": ("server namespace region tag_separator allow_stale:bool +Client proxy_url:proxy +ProxyClient"),
    "openstack": (
        "identity_endpoint username userid password:secret project_name project_id domain_name domain_id "
        "application_credential_name application_credential_id application_credential_secret:secret role region "
        "port:int all_tenants:bool tls_config:TLS availability"
    ),
    "ovhcloud": (
        "endpoint application_key application_secret:secret consumer_key:secret service +Client proxy_url:proxy "
        "+ProxyClient"
    ),
    "puppetdb": ("url query include_parameters:bool port:int +Client proxy_url:proxy +ProxyClient"),
    "static": ("targets:[text] labels:{text}"),
    "vultr": ("label main_ip region firewall_group_id hostname port:int +Client proxy_url:proxy +ProxyClient"),
    "yandexcloud": ("service yandex_passport_oauth_token:secret api_endpoint tls_config:TLS folder_ids:[text]@139-"),
    "Aggregation": (
        "name match:selectors interval no_align_flush_to_interval:bool flush_on_shutdown:bool dedup_interval "
        "staleness_interval ignore_first_sample_interval outputs:[text] keep_metric_names:bool "
        "ignore_old_samples:bool ignore_first_intervals:int by:[text] without:[text] drop_input_labels:[text] "
        "input_relabel_configs:[Relabel] output_relabel_configs:[Relabel] enable_windows:bool"
    ),
    "Users": ("users:[User] unauthorized_user:User"),
    "User": (
        "name bearer_token auth_token username password url_prefix:backends discover_backend_ips:bool url_map:[Route] "
        "dump_request_on_errors:bool +Headers max_concurrent_requests:int default_url:backends "
        "retry_status_codes:[int] load_balancing_policy drop_src_path_prefix_parts:int tls_ca_file tls_cert_file "
        "tls_key_file tls_server_name tls_insecure_skip_verify:bool metric_labels:{text} merge_query_args:[text]@126- "
        "jwt:JWT@137- access_log:AccessLog@138-"
    ),
    "Route": (
        "src_paths:[regex] src_hosts:[regex] src_query_args:[query] src_headers:[header] url_prefix:backends "
        "discover_backend_ips:bool +Headers retry_status_codes:[int] load_balancing_policy "
        "drop_src_path_prefix_parts:int merge_query_args:[text]@126-"
    ),
    "Headers": ("headers:[header] response_headers:[header] keep_original_host:bool"),
    "Notifiers": (
        "scheme path_prefix consul_sd_configs:[consul]@-128 dns_sd_configs:[dns]@-128 "
        "static_configs:[StaticNotifiers] +Client relabel_configs:[Relabel] alert_relabel_configs:[Relabel] "
        "timeout:duration checksum consul_sd_configs:[ConsulNotifiers]@129- dns_sd_configs:[DNSNotifiers]@129-"
    ),
    "StaticNotifiers": ("targets:[text] +Client alert_relabel_configs:[Relabel]@129-"),
    "ConsulNotifiers": ("+consul alert_relabel_configs:[Relabel]"),
    "DNSNotifiers": ("+dns alert_relabel_configs:[Relabel]"),
    "JWT": (
        "public_keys:[text] public_key_files:[text] skip_verify:bool oidc:OIDC@138- match_claims:{claim}@138- "
        "default_vm_access_claim:Access@147-"
    ),
    "OIDC": ("issuer"),
    "AccessLog": ("filters:AccessLogFilters"),
    "AccessLogFilters": ("skip_status_codes:[int]"),
    "Access": (
        "metrics_extra_filters:[text] metrics_extra_labels:[text] logs_extra_filters:[text] "
        "logs_extra_stream_filters:[text] metrics_account_id:count32 metrics_project_id:count32 "
        "logs_account_id:count32 logs_project_id:count32"
    ),
    "linode": ("server port:int tag_separator region +Client proxy_url:proxy +ProxyClient"),
}
