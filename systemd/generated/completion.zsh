#compdef vllm-slo-exporter

autoload -U is-at-least

_vllm-slo-exporter() {
    typeset -A opt_args
    typeset -a _arguments_options
    local ret=1

    if is-at-least 5.2; then
        _arguments_options=(-s -S -C)
    else
        _arguments_options=(-s -C)
    fi

    local context curcontext="$curcontext" state line
    _arguments "${_arguments_options[@]}" : \
'--config.file=[The configuration file, in YAML]:FILE:_files' \
'*--target=[A vLLM server to watch, such as http\://gpu-1\:8000; repeat it for more]:URL:_default' \
'--prometheus.url=[A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM'\''s series, such as http\://prometheus\:9090]:URL:_default' \
'--otlp.listen-address=[Where to receive vLLM'\''s trace spans, over gRPC and HTTP, such as 127.0.0.1\:4317]:ADDRESS:_default' \
'*--web.listen-address=[Where to serve; \`\:port\` means all interfaces; repeat it for more]:ADDRESS:_default' \
'--web.config.file=[TLS and passwords for what is served, in the format of Prometheus exporters]:FILE:_files' \
'--storage.path=[The folder for the SLOs'\'' history \[default\: \$STATE_DIRECTORY, else data\]]:DIR:_files' \
'--log.level=[The least severe messages to log]:LEVEL:(debug info warn error)' \
'--log.format=[The form of the log, which goes to stderr]:FORMAT:(text json)' \
'--web.enable-lifecycle[Allow reloading by POST /-/reload]' \
'-h[Print help (see more with '\''--help'\'')]' \
'--help[Print help (see more with '\''--help'\'')]' \
'-V[Print version]' \
'--version[Print version]' \
":: :_vllm-slo-exporter_commands" \
"*::: :->vllm-slo-exporter" \
&& ret=0
    case $state in
    (vllm-slo-exporter)
        words=($line[1] "${words[@]}")
        (( CURRENT += 1 ))
        curcontext="${curcontext%:*:*}:vllm-slo-exporter-command-$line[1]:"
        case $line[1] in
            (demo)
_arguments "${_arguments_options[@]}" : \
'--config.file=[The configuration file, in YAML]:FILE:_files' \
'*--target=[A vLLM server to watch, such as http\://gpu-1\:8000; repeat it for more]:URL:_default' \
'--prometheus.url=[A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM'\''s series, such as http\://prometheus\:9090]:URL:_default' \
'--storage.path=[The folder for the SLOs'\'' history \[default\: \$STATE_DIRECTORY, else data\]]:DIR:_files' \
'--otlp.listen-address=[Where to receive vLLM'\''s trace spans, over gRPC and HTTP, such as 127.0.0.1\:4317]:ADDRESS:_default' \
'*--web.listen-address=[Where to serve; \`\:port\` means all interfaces; repeat it for more]:ADDRESS:_default' \
'--web.config.file=[TLS and passwords for what is served, in the format of Prometheus exporters]:FILE:_files' \
'--log.level=[The least severe messages to log]:LEVEL:(debug info warn error)' \
'--log.format=[The form of the log, which goes to stderr]:FORMAT:(text json)' \
'--web.enable-lifecycle[Allow reloading by POST /-/reload]' \
'-h[Print help]' \
'--help[Print help]' \
'-V[Print version]' \
'--version[Print version]' \
&& ret=0
;;
(check)
_arguments "${_arguments_options[@]}" : \
'--storage.path=[The folder for the SLOs'\'' history \[default\: \$STATE_DIRECTORY, else data\]]:DIR:_files' \
'--config.file=[The configuration file, in YAML]:FILE:_files' \
'*--target=[A vLLM server to watch, such as http\://gpu-1\:8000; repeat it for more]:URL:_default' \
'--prometheus.url=[A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM'\''s series, such as http\://prometheus\:9090]:URL:_default' \
'--otlp.listen-address=[Where to receive vLLM'\''s trace spans, over gRPC and HTTP, such as 127.0.0.1\:4317]:ADDRESS:_default' \
'*--web.listen-address=[Where to serve; \`\:port\` means all interfaces; repeat it for more]:ADDRESS:_default' \
'--web.config.file=[TLS and passwords for what is served, in the format of Prometheus exporters]:FILE:_files' \
'--log.level=[The least severe messages to log]:LEVEL:(debug info warn error)' \
'--log.format=[The form of the log, which goes to stderr]:FORMAT:(text json)' \
'()--config-only[Validate the configuration, and contact nothing]' \
'--web.enable-lifecycle[Allow reloading by POST /-/reload]' \
'-h[Print help]' \
'--help[Print help]' \
'-V[Print version]' \
'--version[Print version]' \
'*::subjects -- A server, or a saved scrape \[default\: the configured and discovered servers\]:_default' \
&& ret=0
;;
(report)
_arguments "${_arguments_options[@]}" : \
'--format=[How to print the report]:FORMAT:((text\:"For a terminal"
markdown\:"For a wiki"
html\:"One file with charts, to send or print"
csv\:"One row for each pool and SLO, for a spreadsheet"
json\:"What /api/v1/history gives"))' \
'--month=[A calendar month, such as 2026-11]:MONTH:_default' \
'--from=[The start\: a date, or a time such as 2026-11-03T22\:00\:00Z]:TIME:_default' \
'--to=[The end; a date means the start of that day \[default\: the end of the history\]]:TIME:_default' \
'--last=[So much time up to the end of the history, such as 7d \[default\: 30d\]]:DURATION:_default' \
'*--pool=[Only this pool or model; repeat it for more]:NAME:_default' \
'*--slo=[Only this SLO; repeat it for more]:NAME:_default' \
'--url=[The exporter \[default\: http\://127.0.0.1\:10868\]]:URL:_default' \
'--username=[The user to log in as]:NAME:_default' \
'--password-file=[A file that holds that user'\''s password]:FILE:_files' \
'--ca-file=[The certificates to trust instead of the system'\''s, in PEM]:FILE:_files' \
'--cert-file=[A client certificate to present, in PEM]:FILE:_files' \
'--key-file=[That certificate'\''s key]:FILE:_files' \
'*--target=[A vLLM server to watch, such as http\://gpu-1\:8000; repeat it for more]:URL:_default' \
'--otlp.listen-address=[Where to receive vLLM'\''s trace spans, over gRPC and HTTP, such as 127.0.0.1\:4317]:ADDRESS:_default' \
'*--web.listen-address=[Where to serve; \`\:port\` means all interfaces; repeat it for more]:ADDRESS:_default' \
'--web.config.file=[TLS and passwords for what is served, in the format of Prometheus exporters]:FILE:_files' \
'--config.file=[The configuration file, in YAML]:FILE:_files' \
'--prometheus.url=[A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM'\''s series, such as http\://prometheus\:9090]:URL:_default' \
'--storage.path=[The folder for the SLOs'\'' history \[default\: \$STATE_DIRECTORY, else data\]]:DIR:_files' \
'--log.level=[The least severe messages to log]:LEVEL:(debug info warn error)' \
'--log.format=[The form of the log, which goes to stderr]:FORMAT:(text json)' \
'--fail-on-miss[Exit with code 1 if an SLO was missed]' \
'(--ca-file)--insecure-skip-verify[Accept any certificate]' \
'--web.enable-lifecycle[Allow reloading by POST /-/reload]' \
'-h[Print help (see more with '\''--help'\'')]' \
'--help[Print help (see more with '\''--help'\'')]' \
'-V[Print version]' \
'--version[Print version]' \
'*::folders -- Recordings to read, as for `replay`, in place of an exporter'\''s history:_files' \
&& ret=0
;;
(suggest)
_arguments "${_arguments_options[@]}" : \
'--objective=[The share of requests that must meet the threshold]:PERCENT:_default' \
'--format=[How to print the suggestions]:FORMAT:((text\:"With other candidates, and YAML to paste"
json\:"What /api/v1/suggestions gives"))' \
'--month=[A calendar month, such as 2026-11]:MONTH:_default' \
'--from=[The start\: a date, or a time such as 2026-11-03T22\:00\:00Z]:TIME:_default' \
'--to=[The end; a date means the start of that day \[default\: the end of the history\]]:TIME:_default' \
'--last=[So much time up to the end of the history, such as 7d \[default\: 30d\]]:DURATION:_default' \
'*--pool=[Only this pool or model; repeat it for more]:NAME:_default' \
'*--slo=[Only this SLO; repeat it for more]:NAME:_default' \
'--url=[The exporter \[default\: http\://127.0.0.1\:10868\]]:URL:_default' \
'--username=[The user to log in as]:NAME:_default' \
'--password-file=[A file that holds that user'\''s password]:FILE:_files' \
'--ca-file=[The certificates to trust instead of the system'\''s, in PEM]:FILE:_files' \
'--cert-file=[A client certificate to present, in PEM]:FILE:_files' \
'--key-file=[That certificate'\''s key]:FILE:_files' \
'*--target=[A vLLM server to watch, such as http\://gpu-1\:8000; repeat it for more]:URL:_default' \
'--otlp.listen-address=[Where to receive vLLM'\''s trace spans, over gRPC and HTTP, such as 127.0.0.1\:4317]:ADDRESS:_default' \
'*--web.listen-address=[Where to serve; \`\:port\` means all interfaces; repeat it for more]:ADDRESS:_default' \
'--web.config.file=[TLS and passwords for what is served, in the format of Prometheus exporters]:FILE:_files' \
'--config.file=[The configuration file, in YAML]:FILE:_files' \
'--prometheus.url=[A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM'\''s series, such as http\://prometheus\:9090]:URL:_default' \
'--storage.path=[The folder for the SLOs'\'' history \[default\: \$STATE_DIRECTORY, else data\]]:DIR:_files' \
'--log.level=[The least severe messages to log]:LEVEL:(debug info warn error)' \
'--log.format=[The form of the log, which goes to stderr]:FORMAT:(text json)' \
'(--ca-file)--insecure-skip-verify[Accept any certificate]' \
'--web.enable-lifecycle[Allow reloading by POST /-/reload]' \
'-h[Print help (see more with '\''--help'\'')]' \
'--help[Print help (see more with '\''--help'\'')]' \
'-V[Print version]' \
'--version[Print version]' \
'*::folders -- Recordings to read, as for `replay`, in place of an exporter'\''s history:_files' \
&& ret=0
;;
(record)
_arguments "${_arguments_options[@]}" : \
'--out=[The folder to write to; each target gets a folder in it]:DIR:_files' \
'--duration=[How long to record, such as 90s or 1h \[default\: until interrupted\]]:DURATION:_default' \
'--prometheus.url=[A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM'\''s series, such as http\://prometheus\:9090]:URL:_default' \
'*--web.listen-address=[Where to serve; \`\:port\` means all interfaces; repeat it for more]:ADDRESS:_default' \
'--web.config.file=[TLS and passwords for what is served, in the format of Prometheus exporters]:FILE:_files' \
'--storage.path=[The folder for the SLOs'\'' history \[default\: \$STATE_DIRECTORY, else data\]]:DIR:_files' \
'--config.file=[The configuration file, in YAML]:FILE:_files' \
'*--target=[A vLLM server to watch, such as http\://gpu-1\:8000; repeat it for more]:URL:_default' \
'--otlp.listen-address=[Where to receive vLLM'\''s trace spans, over gRPC and HTTP, such as 127.0.0.1\:4317]:ADDRESS:_default' \
'--log.level=[The least severe messages to log]:LEVEL:(debug info warn error)' \
'--log.format=[The form of the log, which goes to stderr]:FORMAT:(text json)' \
'--web.enable-lifecycle[Allow reloading by POST /-/reload]' \
'-h[Print help]' \
'--help[Print help]' \
'-V[Print version]' \
'--version[Print version]' \
&& ret=0
;;
(replay)
_arguments "${_arguments_options[@]}" : \
'--format=[How to print the state at the last file]:FORMAT:((text\:"What the status page says"
json\:"What /api/v1/report gives"
prometheus\:"What /metrics gives"))' \
'*--target=[A vLLM server to watch, such as http\://gpu-1\:8000; repeat it for more]:URL:_default' \
'--prometheus.url=[A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM'\''s series, such as http\://prometheus\:9090]:URL:_default' \
'--otlp.listen-address=[Where to receive vLLM'\''s trace spans, over gRPC and HTTP, such as 127.0.0.1\:4317]:ADDRESS:_default' \
'*--web.listen-address=[Where to serve; \`\:port\` means all interfaces; repeat it for more]:ADDRESS:_default' \
'--web.config.file=[TLS and passwords for what is served, in the format of Prometheus exporters]:FILE:_files' \
'--storage.path=[The folder for the SLOs'\'' history \[default\: \$STATE_DIRECTORY, else data\]]:DIR:_files' \
'--config.file=[The configuration file, in YAML]:FILE:_files' \
'--log.level=[The least severe messages to log]:LEVEL:(debug info warn error)' \
'--log.format=[The form of the log, which goes to stderr]:FORMAT:(text json)' \
'--web.enable-lifecycle[Allow reloading by POST /-/reload]' \
'-h[Print help (see more with '\''--help'\'')]' \
'--help[Print help (see more with '\''--help'\'')]' \
'-V[Print version]' \
'--version[Print version]' \
'*::folders -- A folder of <unix_ms>.prom and .error files, which is one target, or a folder of such folders:_files' \
&& ret=0
;;
(probe)
_arguments "${_arguments_options[@]}" : \
'*--request-file=[A Chat Completions body to send; repeat it to compare several]:FILE:_files' \
'*--prompt-tiers=[Built-in prompts to send\: short, medium or long \[default\: short, without a request file\]]:TIERS:_default' \
'--model=[The model to ask \[default\: the request file'\''s, else the first under /v1/models\]]:NAME:_default' \
'--max-tokens=[The most tokens in an answer \[default\: the request file'\''s; 64 for a built-in prompt\]]:N:_default' \
'--count=[How many requests to send of each file and tier; ends with a table \[default\: 1\]]:N:_default' \
'--concurrency=[How many of those requests are in flight at once]:N:_default' \
'--timeout=[The time allowed for one request, to the end of its stream]:DURATION:_default' \
'--api-key-file=[A file that holds the API key \[default\: the key in \$VLLM_API_KEY\]]:FILE:_files' \
'--ca-file=[The certificates to trust instead of the system'\''s, in PEM]:FILE:_files' \
'--format=[\`json\` prints one object for each request, one to a line]:FORMAT:(text json)' \
'--config.file=[The configuration file, in YAML]:FILE:_files' \
'*--target=[A vLLM server to watch, such as http\://gpu-1\:8000; repeat it for more]:URL:_default' \
'--prometheus.url=[A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM'\''s series, such as http\://prometheus\:9090]:URL:_default' \
'--otlp.listen-address=[Where to receive vLLM'\''s trace spans, over gRPC and HTTP, such as 127.0.0.1\:4317]:ADDRESS:_default' \
'*--web.listen-address=[Where to serve; \`\:port\` means all interfaces; repeat it for more]:ADDRESS:_default' \
'--web.config.file=[TLS and passwords for what is served, in the format of Prometheus exporters]:FILE:_files' \
'--storage.path=[The folder for the SLOs'\'' history \[default\: \$STATE_DIRECTORY, else data\]]:DIR:_files' \
'--log.level=[The least severe messages to log]:LEVEL:(debug info warn error)' \
'--log.format=[The form of the log, which goes to stderr]:FORMAT:(text json)' \
'(--ca-file)--insecure-skip-verify[Accept any certificate]' \
'--web.enable-lifecycle[Allow reloading by POST /-/reload]' \
'-h[Print help]' \
'--help[Print help]' \
'-V[Print version]' \
'--version[Print version]' \
':url -- A vLLM server or a gateway, such as http\://gpu-1\:8000:_default' \
&& ret=0
;;
(help)
_arguments "${_arguments_options[@]}" : \
":: :_vllm-slo-exporter__subcmd__help_commands" \
"*::: :->help" \
&& ret=0

    case $state in
    (help)
        words=($line[1] "${words[@]}")
        (( CURRENT += 1 ))
        curcontext="${curcontext%:*:*}:vllm-slo-exporter-help-command-$line[1]:"
        case $line[1] in
            (demo)
_arguments "${_arguments_options[@]}" : \
&& ret=0
;;
(check)
_arguments "${_arguments_options[@]}" : \
&& ret=0
;;
(report)
_arguments "${_arguments_options[@]}" : \
&& ret=0
;;
(suggest)
_arguments "${_arguments_options[@]}" : \
&& ret=0
;;
(record)
_arguments "${_arguments_options[@]}" : \
&& ret=0
;;
(replay)
_arguments "${_arguments_options[@]}" : \
&& ret=0
;;
(probe)
_arguments "${_arguments_options[@]}" : \
&& ret=0
;;
(help)
_arguments "${_arguments_options[@]}" : \
&& ret=0
;;
        esac
    ;;
esac
;;
        esac
    ;;
esac
}

(( $+functions[_vllm-slo-exporter_commands] )) ||
_vllm-slo-exporter_commands() {
    local commands; commands=(
'demo:Run the exporter on simulated vLLM servers, to see what it shows' \
'check:Validate the configuration, and say what each server offers and lacks' \
'report:Say how each SLO did in a month, or in any other stretch of the past' \
'suggest:Suggest thresholds that the past would have met' \
'record:Save each target'\''s scrapes, for replay and for bug reports' \
'replay:Run recordings through the exporter'\''s arithmetic, and print the state at their end' \
'probe:Send streamed chat requests, and measure what a client sees' \
'help:Print this message or the help of the given subcommand(s)' \
    )
    _describe -t commands 'vllm-slo-exporter commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__check_commands] )) ||
_vllm-slo-exporter__subcmd__check_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter check commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__demo_commands] )) ||
_vllm-slo-exporter__subcmd__demo_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter demo commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__help_commands] )) ||
_vllm-slo-exporter__subcmd__help_commands() {
    local commands; commands=(
'demo:Run the exporter on simulated vLLM servers, to see what it shows' \
'check:Validate the configuration, and say what each server offers and lacks' \
'report:Say how each SLO did in a month, or in any other stretch of the past' \
'suggest:Suggest thresholds that the past would have met' \
'record:Save each target'\''s scrapes, for replay and for bug reports' \
'replay:Run recordings through the exporter'\''s arithmetic, and print the state at their end' \
'probe:Send streamed chat requests, and measure what a client sees' \
'help:Print this message or the help of the given subcommand(s)' \
    )
    _describe -t commands 'vllm-slo-exporter help commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__help__subcmd__check_commands] )) ||
_vllm-slo-exporter__subcmd__help__subcmd__check_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter help check commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__help__subcmd__demo_commands] )) ||
_vllm-slo-exporter__subcmd__help__subcmd__demo_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter help demo commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__help__subcmd__help_commands] )) ||
_vllm-slo-exporter__subcmd__help__subcmd__help_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter help help commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__help__subcmd__probe_commands] )) ||
_vllm-slo-exporter__subcmd__help__subcmd__probe_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter help probe commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__help__subcmd__record_commands] )) ||
_vllm-slo-exporter__subcmd__help__subcmd__record_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter help record commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__help__subcmd__replay_commands] )) ||
_vllm-slo-exporter__subcmd__help__subcmd__replay_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter help replay commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__help__subcmd__report_commands] )) ||
_vllm-slo-exporter__subcmd__help__subcmd__report_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter help report commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__help__subcmd__suggest_commands] )) ||
_vllm-slo-exporter__subcmd__help__subcmd__suggest_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter help suggest commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__probe_commands] )) ||
_vllm-slo-exporter__subcmd__probe_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter probe commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__record_commands] )) ||
_vllm-slo-exporter__subcmd__record_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter record commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__replay_commands] )) ||
_vllm-slo-exporter__subcmd__replay_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter replay commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__report_commands] )) ||
_vllm-slo-exporter__subcmd__report_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter report commands' commands "$@"
}
(( $+functions[_vllm-slo-exporter__subcmd__suggest_commands] )) ||
_vllm-slo-exporter__subcmd__suggest_commands() {
    local commands; commands=()
    _describe -t commands 'vllm-slo-exporter suggest commands' commands "$@"
}

if [ "$funcstack[1]" = "_vllm-slo-exporter" ]; then
    _vllm-slo-exporter "$@"
else
    compdef _vllm-slo-exporter vllm-slo-exporter
fi
