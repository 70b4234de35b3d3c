{{- /* A StatefulSet gives each replica its own claim, and never runs two pods on one store. */ -}}
{{- $selector := include "vllm-slo-exporter.selectorLabels" . -}}
apiVersion: apps/v1
kind: StatefulSet
{{ include "vllm-slo-exporter.metadata" (dict "root" .) }}
spec:
  replicas: {{ .Values.replicaCount }}
  serviceName: {{ include "vllm-slo-exporter.fullname" . }}
  # One replica that cannot start must not hold the other back. Updates still go one at a time.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "vllm-slo-exporter.labels" . | fromYaml) (default dict .Values.podLabels) | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/configmap.yaml") . | fromYaml | dig "data" dict | toYaml | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "vllm-slo-exporter.serviceAccountName" . | quote }}
      automountServiceAccountToken: {{ include "vllm-slo-exporter.watchedNamespaces" . | empty | not }}
      enableServiceLinks: false
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and (gt (int .Values.replicaCount) 1) (not .Values.affinity) }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- $selector | nindent 20 }}
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: exporter
          image: {{ include "vllm-slo-exporter.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --config.file=/etc/vllm-slo-exporter/config.yaml
            - --storage.path=/var/lib/vllm-slo-exporter
            - --web.listen-address=:10868
            {{- if (.Values.otlp).enabled }}
            - --otlp.listen-address=:4317
            {{- end }}
            {{- with .Values.prometheusUrl }}
            - {{ printf "--prometheus.url=%s" . | quote }}
            {{- end }}
            {{- if .Values.webConfigSecret }}
            - --web.config.file=/etc/vllm-slo-exporter-web/web.yaml
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: http
              containerPort: 10868
            {{- if (.Values.otlp).enabled }}
            - name: otlp
              containerPort: 4317
            {{- end }}
          startupProbe:
            {{- include "vllm-slo-exporter.probe" (dict "root" . "path" "/-/healthy") | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            {{- include "vllm-slo-exporter.probe" (dict "root" . "path" "/-/healthy") | nindent 12 }}
            failureThreshold: 6
          readinessProbe:
            {{- include "vllm-slo-exporter.probe" (dict "root" . "path" "/-/ready") | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/vllm-slo-exporter, readOnly: true}
            - {name: data, mountPath: /var/lib/vllm-slo-exporter}
            {{- if .Values.webConfigSecret }}
            - {name: web-config, mountPath: /etc/vllm-slo-exporter-web, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "vllm-slo-exporter.fullname" . }}
        {{- if not .Values.persistence.enabled }}
        - name: data
          emptyDir: {}
        {{- end }}
        {{- with .Values.webConfigSecret }}
        - name: web-config
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: {{ toJson .Values.persistence.accessModes }}
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ eq . "-" | ternary "" . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size }}
  {{- end }}
