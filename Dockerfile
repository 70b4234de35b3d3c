FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin vllm-slo-exporter

# The whole image: the program, the C libraries that it links, CA roots, and a folder for the store.
RUN set -eu; \
    program=target/release/vllm-slo-exporter; \
    install -D -s "$program" /image/usr/bin/vllm-slo-exporter; \
    for file in $(ldd "$program" | grep -o '/[^ ]*') /etc/ssl/certs/ca-certificates.crt; do \
        install -D -m "$(stat -L -c %a "$file")" "$file" "/image$file"; \
    done; \
    install -D -m 644 LICENSE /image/usr/share/doc/vllm-slo-exporter/LICENSE; \
    install -d -o 65532 -g 65532 /image/var/lib/vllm-slo-exporter

FROM scratch
COPY --from=build /image /
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
ENV STATE_DIRECTORY=/var/lib/vllm-slo-exporter
VOLUME /var/lib/vllm-slo-exporter
WORKDIR /var/lib/vllm-slo-exporter
# Not an argument, since the arguments of `docker run` replace all of CMD.
ENV VLLM_SLO_LISTEN_ADDRESS=:10868
EXPOSE 10868
ENTRYPOINT ["/usr/bin/vllm-slo-exporter"]
CMD ["--config.file=/etc/vllm-slo-exporter/config.yaml"]
