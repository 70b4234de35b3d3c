# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_vllm_slo_exporter_global_optspecs
    string join \n config.file= target= prometheus.url= otlp.listen-address= web.listen-address= web.config.file= web.enable-lifecycle storage.path= log.level= log.format= h/help V/version
end

function __fish_vllm_slo_exporter_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_vllm_slo_exporter_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_vllm_slo_exporter_using_subcommand
    set -l cmd (__fish_vllm_slo_exporter_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l config.file -d 'The configuration file, in YAML' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l target -d 'A vLLM server to watch, such as http://gpu-1:8000; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l prometheus.url -d 'A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM\'s series, such as http://prometheus:9090' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l otlp.listen-address -d 'Where to receive vLLM\'s trace spans, over gRPC and HTTP, such as 127.0.0.1:4317' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l web.listen-address -d 'Where to serve; `:port` means all interfaces; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l web.config.file -d 'TLS and passwords for what is served, in the format of Prometheus exporters' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l storage.path -d 'The folder for the SLOs\' history [default: $STATE_DIRECTORY, else data]' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l log.level -d 'The least severe messages to log' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l log.format -d 'The form of the log, which goes to stderr' -r -f -a "text\t''
json\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -l web.enable-lifecycle -d 'Allow reloading by POST /-/reload'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -s V -l version -d 'Print version'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -f -a "demo" -d 'Run the exporter on simulated vLLM servers, to see what it shows'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -f -a "check" -d 'Validate the configuration, and say what each server offers and lacks'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -f -a "report" -d 'Say how each SLO did in a month, or in any other stretch of the past'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -f -a "suggest" -d 'Suggest thresholds that the past would have met'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -f -a "record" -d 'Save each target\'s scrapes, for replay and for bug reports'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -f -a "replay" -d 'Run recordings through the exporter\'s arithmetic, and print the state at their end'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -f -a "probe" -d 'Send streamed chat requests, and measure what a client sees'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l config.file -d 'The configuration file, in YAML' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l target -d 'A vLLM server to watch, such as http://gpu-1:8000; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l prometheus.url -d 'A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM\'s series, such as http://prometheus:9090' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l storage.path -d 'The folder for the SLOs\' history [default: $STATE_DIRECTORY, else data]' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l otlp.listen-address -d 'Where to receive vLLM\'s trace spans, over gRPC and HTTP, such as 127.0.0.1:4317' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l web.listen-address -d 'Where to serve; `:port` means all interfaces; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l web.config.file -d 'TLS and passwords for what is served, in the format of Prometheus exporters' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l log.level -d 'The least severe messages to log' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l log.format -d 'The form of the log, which goes to stderr' -r -f -a "text\t''
json\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -l web.enable-lifecycle -d 'Allow reloading by POST /-/reload'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -s h -l help -d 'Print help'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand demo" -s V -l version -d 'Print version'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l storage.path -d 'The folder for the SLOs\' history [default: $STATE_DIRECTORY, else data]' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l config.file -d 'The configuration file, in YAML' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l target -d 'A vLLM server to watch, such as http://gpu-1:8000; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l prometheus.url -d 'A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM\'s series, such as http://prometheus:9090' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l otlp.listen-address -d 'Where to receive vLLM\'s trace spans, over gRPC and HTTP, such as 127.0.0.1:4317' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l web.listen-address -d 'Where to serve; `:port` means all interfaces; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l web.config.file -d 'TLS and passwords for what is served, in the format of Prometheus exporters' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l log.level -d 'The least severe messages to log' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l log.format -d 'The form of the log, which goes to stderr' -r -f -a "text\t''
json\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l config-only -d 'Validate the configuration, and contact nothing'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -l web.enable-lifecycle -d 'Allow reloading by POST /-/reload'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -s h -l help -d 'Print help'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand check" -s V -l version -d 'Print version'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l format -d 'How to print the report' -r -f -a "text\t'For a terminal'
markdown\t'For a wiki'
html\t'One file with charts, to send or print'
csv\t'One row for each pool and SLO, for a spreadsheet'
json\t'What /api/v1/history gives'"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l month -d 'A calendar month, such as 2026-11' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l from -d 'The start: a date, or a time such as 2026-11-03T22:00:00Z' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l to -d 'The end; a date means the start of that day [default: the end of the history]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l last -d 'So much time up to the end of the history, such as 7d [default: 30d]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l pool -d 'Only this pool or model; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l slo -d 'Only this SLO; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l url -d 'The exporter [default: http://127.0.0.1:10868]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l username -d 'The user to log in as' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l password-file -d 'A file that holds that user\'s password' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l ca-file -d 'The certificates to trust instead of the system\'s, in PEM' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l cert-file -d 'A client certificate to present, in PEM' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l key-file -d 'That certificate\'s key' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l target -d 'A vLLM server to watch, such as http://gpu-1:8000; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l otlp.listen-address -d 'Where to receive vLLM\'s trace spans, over gRPC and HTTP, such as 127.0.0.1:4317' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l web.listen-address -d 'Where to serve; `:port` means all interfaces; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l web.config.file -d 'TLS and passwords for what is served, in the format of Prometheus exporters' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l config.file -d 'The configuration file, in YAML' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l prometheus.url -d 'A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM\'s series, such as http://prometheus:9090' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l storage.path -d 'The folder for the SLOs\' history [default: $STATE_DIRECTORY, else data]' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l log.level -d 'The least severe messages to log' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l log.format -d 'The form of the log, which goes to stderr' -r -f -a "text\t''
json\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l fail-on-miss -d 'Exit with code 1 if an SLO was missed'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l insecure-skip-verify -d 'Accept any certificate'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -l web.enable-lifecycle -d 'Allow reloading by POST /-/reload'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand report" -s V -l version -d 'Print version'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l objective -d 'The share of requests that must meet the threshold' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l format -d 'How to print the suggestions' -r -f -a "text\t'With other candidates, and YAML to paste'
json\t'What /api/v1/suggestions gives'"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l month -d 'A calendar month, such as 2026-11' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l from -d 'The start: a date, or a time such as 2026-11-03T22:00:00Z' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l to -d 'The end; a date means the start of that day [default: the end of the history]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l last -d 'So much time up to the end of the history, such as 7d [default: 30d]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l pool -d 'Only this pool or model; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l slo -d 'Only this SLO; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l url -d 'The exporter [default: http://127.0.0.1:10868]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l username -d 'The user to log in as' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l password-file -d 'A file that holds that user\'s password' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l ca-file -d 'The certificates to trust instead of the system\'s, in PEM' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l cert-file -d 'A client certificate to present, in PEM' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l key-file -d 'That certificate\'s key' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l target -d 'A vLLM server to watch, such as http://gpu-1:8000; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l otlp.listen-address -d 'Where to receive vLLM\'s trace spans, over gRPC and HTTP, such as 127.0.0.1:4317' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l web.listen-address -d 'Where to serve; `:port` means all interfaces; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l web.config.file -d 'TLS and passwords for what is served, in the format of Prometheus exporters' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l config.file -d 'The configuration file, in YAML' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l prometheus.url -d 'A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM\'s series, such as http://prometheus:9090' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l storage.path -d 'The folder for the SLOs\' history [default: $STATE_DIRECTORY, else data]' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l log.level -d 'The least severe messages to log' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l log.format -d 'The form of the log, which goes to stderr' -r -f -a "text\t''
json\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l insecure-skip-verify -d 'Accept any certificate'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -l web.enable-lifecycle -d 'Allow reloading by POST /-/reload'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand suggest" -s V -l version -d 'Print version'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l out -d 'The folder to write to; each target gets a folder in it' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l duration -d 'How long to record, such as 90s or 1h [default: until interrupted]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l prometheus.url -d 'A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM\'s series, such as http://prometheus:9090' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l web.listen-address -d 'Where to serve; `:port` means all interfaces; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l web.config.file -d 'TLS and passwords for what is served, in the format of Prometheus exporters' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l storage.path -d 'The folder for the SLOs\' history [default: $STATE_DIRECTORY, else data]' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l config.file -d 'The configuration file, in YAML' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l target -d 'A vLLM server to watch, such as http://gpu-1:8000; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l otlp.listen-address -d 'Where to receive vLLM\'s trace spans, over gRPC and HTTP, such as 127.0.0.1:4317' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l log.level -d 'The least severe messages to log' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l log.format -d 'The form of the log, which goes to stderr' -r -f -a "text\t''
json\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -l web.enable-lifecycle -d 'Allow reloading by POST /-/reload'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -s h -l help -d 'Print help'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand record" -s V -l version -d 'Print version'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l format -d 'How to print the state at the last file' -r -f -a "text\t'What the status page says'
json\t'What /api/v1/report gives'
prometheus\t'What /metrics gives'"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l target -d 'A vLLM server to watch, such as http://gpu-1:8000; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l prometheus.url -d 'A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM\'s series, such as http://prometheus:9090' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l otlp.listen-address -d 'Where to receive vLLM\'s trace spans, over gRPC and HTTP, such as 127.0.0.1:4317' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l web.listen-address -d 'Where to serve; `:port` means all interfaces; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l web.config.file -d 'TLS and passwords for what is served, in the format of Prometheus exporters' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l storage.path -d 'The folder for the SLOs\' history [default: $STATE_DIRECTORY, else data]' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l config.file -d 'The configuration file, in YAML' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l log.level -d 'The least severe messages to log' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l log.format -d 'The form of the log, which goes to stderr' -r -f -a "text\t''
json\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -l web.enable-lifecycle -d 'Allow reloading by POST /-/reload'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand replay" -s V -l version -d 'Print version'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l request-file -d 'A Chat Completions body to send; repeat it to compare several' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l prompt-tiers -d 'Built-in prompts to send: short, medium or long [default: short, without a request file]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l model -d 'The model to ask [default: the request file\'s, else the first under /v1/models]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l max-tokens -d 'The most tokens in an answer [default: the request file\'s; 64 for a built-in prompt]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l count -d 'How many requests to send of each file and tier; ends with a table [default: 1]' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l concurrency -d 'How many of those requests are in flight at once' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l timeout -d 'The time allowed for one request, to the end of its stream' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l api-key-file -d 'A file that holds the API key [default: the key in $VLLM_API_KEY]' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l ca-file -d 'The certificates to trust instead of the system\'s, in PEM' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l format -d '`json` prints one object for each request, one to a line' -r -f -a "text\t''
json\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l config.file -d 'The configuration file, in YAML' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l target -d 'A vLLM server to watch, such as http://gpu-1:8000; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l prometheus.url -d 'A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM\'s series, such as http://prometheus:9090' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l otlp.listen-address -d 'Where to receive vLLM\'s trace spans, over gRPC and HTTP, such as 127.0.0.1:4317' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l web.listen-address -d 'Where to serve; `:port` means all interfaces; repeat it for more' -r
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l web.config.file -d 'TLS and passwords for what is served, in the format of Prometheus exporters' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l storage.path -d 'The folder for the SLOs\' history [default: $STATE_DIRECTORY, else data]' -r -F
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l log.level -d 'The least severe messages to log' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l log.format -d 'The form of the log, which goes to stderr' -r -f -a "text\t''
json\t''"
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l insecure-skip-verify -d 'Accept any certificate'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -l web.enable-lifecycle -d 'Allow reloading by POST /-/reload'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -s h -l help -d 'Print help'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand probe" -s V -l version -d 'Print version'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check report suggest record replay probe help" -f -a "demo" -d 'Run the exporter on simulated vLLM servers, to see what it shows'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check report suggest record replay probe help" -f -a "check" -d 'Validate the configuration, and say what each server offers and lacks'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check report suggest record replay probe help" -f -a "report" -d 'Say how each SLO did in a month, or in any other stretch of the past'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check report suggest record replay probe help" -f -a "suggest" -d 'Suggest thresholds that the past would have met'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check report suggest record replay probe help" -f -a "record" -d 'Save each target\'s scrapes, for replay and for bug reports'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check report suggest record replay probe help" -f -a "replay" -d 'Run recordings through the exporter\'s arithmetic, and print the state at their end'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check report suggest record replay probe help" -f -a "probe" -d 'Send streamed chat requests, and measure what a client sees'
complete -c vllm-slo-exporter -n "__fish_vllm_slo_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check report suggest record replay probe help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
