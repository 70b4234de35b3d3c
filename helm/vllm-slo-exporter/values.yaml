# No image is published: build one from the Dockerfile, push it, and name it here.
image:
  repository: vllm-slo-exporter
  # Defaults to the chart's appVersion.
  tag: ""
  # Such as sha256:…; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# 1, or 2 for redundancy. Each replica watches every target and keeps its own budget.
replicaCount: 1

# The exporter's configuration file. It lands in a ConfigMap, so give credentials as `*_file` keys
# and mount them with extraVolumes. A change restarts the pods.
config:
  # Where people reach the exporter. Without it, the links in alerts use the pod's address.
  # external_url: https://slo.example.com
  discovery:
    # The chart grants access to pods in just the namespaces that these entries name: by default
    # the release's own, and every one for ["*"]. An empty list grants none.
    kubernetes:
      - selector: app=vllm
        port: 8000

# A Prometheus that already scrapes the servers, such as http://prometheus-operated.monitoring:9090. The
# exporter fills its history from there. With `config.discovery.kubernetes: []` it also follows it live,
# and needs no access to the pods. Its other keys go under `config.prometheus`.
prometheusUrl: ""

# Files of `slos` and `exclusions` by name, each as YAML or as text, so that a team can own one:
# --set-file sloFiles.chat=slos/chat.yaml. They are added to the configuration's `slo_files`.
sloFiles: {}

# One claim for each replica, which outlives upgrades and `helm uninstall`. Without it, every new
# pod starts with a full error budget. Kubernetes refuses changes to these keys after the install.
persistence:
  enabled: true
  size: 1Gi
  # Empty means the cluster's default class, and "-" a volume without a class.
  storageClass: ""
  accessModes: [ReadWriteOnce]

# The name of a Secret whose key `web.yaml` is given as --web.config.file, for TLS or basic auth.
# Its other keys lie beside that file, in /etc/vllm-slo-exporter-web.
webConfigSecret: ""

service:
  type: ClusterIP
  port: 10868
  annotations: {}

# Takes vLLM's trace spans, for goodput and SLOs by prompt size. Each replica gets a Service of its
# own inside the cluster, since each must receive every span. Other keys go under `config.otlp`.
otlp:
  enabled: false
  port: 4317

serviceAccount:
  create: true
  # Defaults to the release's full name, or to `default` when none is created.
  name: ""
  annotations: {}

rbac:
  create: true

# These two need the Prometheus Operator's CRDs. Set `labels` to what your Prometheus selects:
# under kube-prometheus-stack, `release: <its release name>`.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 15s
  scrapeTimeout: 10s
  # Further fields of the endpoint, such as relabelings, scheme, tlsConfig or basicAuth.
  endpoint: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  # Defaults to the release's namespace.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}

# These meet the `restricted` Pod Security level. Where the platform picks the ids, set
# runAsUser, runAsGroup and fsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

nameOverride: ""
fullnameOverride: ""
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# When this is empty, two replicas prefer different nodes.
affinity: {}
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
