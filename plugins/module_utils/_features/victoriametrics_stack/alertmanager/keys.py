"""The keys of Alertmanager's file, from 0.28 to 0.34, in the notation of names.py."""

from __future__ import annotations

KEYS = {
    "File": (
        "global:Global route:Route inhibit_rules:[InhibitRule] receivers:[Receiver] templates:[text] "
        "mute_time_intervals:[TimeInterval] time_intervals:[TimeInterval] tracing:Tracing@30- "
        "event_recorder:Recorder@33-"
    ),
    "Global": (
        "resolve_timeout:period http_config:Client jira_api_url:url smtp_from smtp_hello smtp_smarthost:address "
        "smtp_auth_username smtp_auth_password smtp_auth_password_file smtp_auth_secret smtp_auth_identity "
        "smtp_require_tls:bool smtp_tls_config:TLS slack_api_url:url slack_api_url_file pagerduty_url:url "
        "opsgenie_api_url:url opsgenie_api_key opsgenie_api_key_file wechat_api_url:url wechat_api_secret "
        "wechat_api_corp_id victorops_api_url:url victorops_api_key victorops_api_key_file telegram_api_url:url "
        "webex_api_url:url rocketchat_api_url:url rocketchat_token rocketchat_token_file rocketchat_token_id "
        "rocketchat_token_id_file slack_app_token@30- slack_app_token_file@30- slack_app_url:url@30- "
        "smtp_auth_secret_file@31- smtp_force_implicit_tls:bool@31- wechat_api_secret_file@31- telegram_bot_token@31- "
        "telegram_bot_token_file@31- mattermost_webhook_url:url@32- mattermost_webhook_url_file@32-"
    ),
    "Client": (
        "basic_auth:BasicAuth authorization:Authorization oauth2:OAuth2 bearer_token bearer_token_file tls_config:TLS "
        "follow_redirects:bool enable_http2:bool +Proxy http_headers:{Header}"
    ),
    "BasicAuth": ("username username_file username_ref password password_file password_ref"),
    "Authorization": ("type credentials credentials_file credentials_ref"),
    "OAuth2": (
        "client_id client_secret client_secret_file client_secret_ref scopes:[text] token_url endpoint_params:{text} "
        "tls_config:TLS +Proxy client_certificate_key_id@30- client_certificate_key@30- "
        "client_certificate_key_file@30- client_certificate_key_ref@30- grant_type@30- signature_algorithm@30- "
        "iss@30- audience@30- claims:{any}@30-"
    ),
    "TLS": (
        "ca cert key ca_file cert_file key_file ca_ref cert_ref key_ref server_name insecure_skip_verify:bool "
        "min_version:tls-version max_version:tls-version"
    ),
    "Proxy": ("proxy_url:any-url no_proxy proxy_from_environment:bool proxy_connect_header:{[text]}"),
    "Route": (
        "receiver group_by:[text] match:{text} match_re:{regex} matchers:[matchers] mute_time_intervals:[text] "
        "active_time_intervals:[text] continue:bool routes:[Route] group_wait:period group_interval:period "
        "repeat_interval:period labels:{text}@34-"
    ),
    "InhibitRule": (
        "source_match:{text} source_match_re:{regex} source_matchers:[matchers] target_match:{text} "
        "target_match_re:{regex} target_matchers:[matchers] equal:[text] name@30-"
    ),
    "Receiver": (
        "name discord_configs:[Discord] email_configs:[Email] pagerduty_configs:[Pagerduty] slack_configs:[Slack] "
        "webhook_configs:[Webhook] opsgenie_configs:[OpsGenie] wechat_configs:[Wechat] pushover_configs:[Pushover] "
        "victorops_configs:[VictorOps] sns_configs:[SNS] telegram_configs:[Telegram] webex_configs:[Webex] "
        "msteams_configs:[MSTeams] msteamsv2_configs:[MSTeamsV2] jira_configs:[Jira] rocketchat_configs:[Rocketchat] "
        "incidentio_configs:[Incidentio]@29- mattermost_configs:[Mattermost]@30- labels:{text}@33-"
    ),
    "Discord": (
        "+Delivery http_config:Client webhook_url:url webhook_url_file content title message username avatar_url"
    ),
    "Delivery": ("send_resolved:bool"),
    "Email": (
        "+Delivery to from hello smarthost:address auth_username auth_password auth_password_file auth_secret "
        "auth_identity headers:{text} html text require_tls:bool tls_config:TLS threading:Threading@30- "
        "auth_secret_file@31- force_implicit_tls:bool@31-"
    ),
    "Pagerduty": (
        "+Delivery http_config:Client service_key service_key_file routing_key routing_key_file url:url client "
        "client_url description details:{text}@-29 images:[PagerdutyImage] links:[PagerdutyLink] source severity "
        "class component group details:{any}@30- timeout:go-duration@30-"
    ),
    "PagerdutyImage": ("src alt href"),
    "PagerdutyLink": ("href text"),
    "Slack": (
        "+Delivery http_config:Client api_url:url api_url_file channel username color title title_link pretext text "
        "fields:[SlackField] short_fields:bool footer fallback callback_id icon_emoji icon_url image_url thumb_url "
        "link_names:bool mrkdwn_in:[text] actions:[SlackAction] app_token@30- app_token_file@30- app_url:url@30- "
        "timeout:go-duration@30- message_text@31- update_message:bool@32-"
    ),
    "SlackField": ("title value short:bool"),
    "SlackAction": ("type text url style name value confirm:SlackConfirmation"),
    "SlackConfirmation": ("text title ok_text dismiss_text"),
    "Webhook": (
        "+Delivery http_config:Client url:url@-30 url_file max_alerts:count timeout:go-duration url:url-template@31- "
        "payload:any@32-"
    ),
    "OpsGenie": (
        "+Delivery http_config:Client api_key api_key_file api_url:url message description source details:{text} "
        "entity responders:[Responder] actions tags note priority update_alerts:bool"
    ),
    "Responder": ("id name username type"),
    "Wechat": (
        "+Delivery http_config:Client api_secret corp_id message api_url:url to_user to_party to_tag agent_id "
        "message_type api_secret_file@31-"
    ),
    "Pushover": (
        "+Delivery http_config:Client user_key user_key_file token token_file title message url url_title device "
        "sound priority retry:go-duration-text expire:go-duration-text ttl:go-duration-text html:bool "
        "monospace:bool@29-"
    ),
    "VictorOps": (
        "+Delivery http_config:Client api_key api_key_file api_url:url routing_key message_type state_message "
        "entity_display_name monitoring_tool custom_fields:{text}"
    ),
    "SNS": (
        "+Delivery http_config:Client api_url sigv4:SigV4 topic_arn phone_number target_arn subject message "
        "attributes:{text} use_aws_http_client:bool@33-"
    ),
    "SigV4": (
        "region access_key secret_key profile role_arn use_fips_sts_endpoint:bool external_id@29- service_name@29-"
    ),
    "Telegram": (
        "+Delivery http_config:Client api_url:url bot_token bot_token_file chat_id:int message_thread_id:int message "
        "disable_notifications:bool parse_mode chat_id_file@31-"
    ),
    "Webex": ("+Delivery http_config:Client api_url:url message room_id"),
    "MSTeams": ("+Delivery http_config:Client webhook_url:url webhook_url_file title summary text"),
    "MSTeamsV2": ("+Delivery http_config:Client webhook_url:url webhook_url_file title text"),
    "Jira": (
        "+Delivery http_config:Client api_url:url project summary@-29 description@-29 labels:[text] priority "
        "issue_type reopen_transition resolve_transition wont_fix_resolution reopen_duration:period fields:{any} "
        "api_type@29- summary:any@30- description:any@30-"
    ),
    "Rocketchat": (
        "+Delivery http_config:Client api_url:url token_id token_id_file token token_file channel color title "
        "title_link text fields:[RocketchatAttachmentField] short_fields:bool emoji icon_url image_url thumb_url "
        "link_names:bool actions:[RocketchatAttachmentAction]"
    ),
    "RocketchatAttachmentField": ("short:bool title value"),
    "RocketchatAttachmentAction": (
        "type text url imageurl iswebview:bool webviewheightratio msg msginchatwindow:bool msgprocessingtype"
    ),
    "TimeInterval": ("name time_intervals:[span]"),
    "Incidentio": (
        "+Delivery http_config:Client url:url url_file alert_source_token alert_source_token_file max_alerts:count "
        "timeout:go-duration"
    ),
    "Threading": ("enabled:bool thread_by_date"),
    "Mattermost": (
        "+Delivery http_config:Client webhook_url:url webhook_url_file channel username text icon_url icon_emoji "
        "attachments:[MattermostAttachment] type props:MattermostProps priority:MattermostPriority fallback@32- "
        "color@32- pretext@32- author_name@32- author_link@32- author_icon@32- title@32- title_link@32- "
        "fields:[MattermostField]@32- thumb_url@32- footer@32- footer_icon@32- image_url@32-"
    ),
    "MattermostAttachment": (
        "fallback color pretext text author_name author_link author_icon title title_link fields:[MattermostField] "
        "thumb_url footer footer_icon image_url"
    ),
    "MattermostField": ("title value short:bool"),
    "MattermostProps": ("card"),
    "MattermostPriority": ("priority requested_ack:bool persistent_notifications:bool"),
    "Tracing": (
        "client_type endpoint sampling_fraction:float insecure:bool tls_config:TLS headers:{Header} compression "
        "timeout:period"
    ),
    "Recorder": (
        "file_outputs:[FileOutput] webhook_outputs:[WebhookOutput] kafka_outputs:[KafkaOutput] stdout_outputs:[any]@34-"
    ),
    "FileOutput": ("path"),
    "WebhookOutput": (
        "url:url http_config:Client timeout:period workers:int max_retries:int retry_backoff:period batch:bool@34- "
        "batch_max_events:int@34- batch_max_bytes:int@34- batch_flush_interval:period@34-"
    ),
    "KafkaOutput": ("brokers:[text] topic client_id format acks compression buffer_size:int tls_config:TLS"),
    "Header": ("values:[text] secrets:[text] files:[text]"),
}
