# A fleet on one machine, for trying out. docs/team.md says how to use it.
name: kater

x-check: &check {interval: 3s, timeout: 5s, retries: 40}

x-worker: &worker
  build: .
  # Docker publishes the port on loopback only, which stands in for a proxy here.
  command: [--listen, ":8440", --behind-proxy]
  restart: unless-stopped
  stop_grace_period: 20s
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    KATER_ACCESS_FILE: /project/access.yaml
    KATER_STORE: s3://kater/store
    AWS_ENDPOINT_URL_S3: http://s3:7070
    AWS_ACCESS_KEY_ID: kater
    AWS_SECRET_ACCESS_KEY: &s3-secret ${KATER_S3_SECRET:?set KATER_S3_SECRET to a password for the S3 server}
    AWS_EC2_METADATA_DISABLED: "true"
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://jaeger:4318/v1/traces
  env_file:
    - {path: "${KATER_ROOT:-./demo}/worker.env", required: false}
  volumes:
    - ${KATER_ROOT:-./demo}:/project:ro
  depends_on:
    temporal-namespace: {condition: service_completed_successfully}
    s3: {condition: service_healthy}

services:
  postgres:
    image: postgres:17.6
    environment: {POSTGRES_USER: temporal, POSTGRES_PASSWORD: temporal}
    volumes: [temporal:/var/lib/postgresql/data]
    healthcheck: {<<: *check, test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]}

  # Each step here leaves what an earlier start made.
  temporal-schema:
    image: &temporal-tools temporalio/admin-tools:1.30.1
    environment: {SQL_PLUGIN: postgres12, SQL_HOST: postgres, SQL_PORT: "5432", SQL_USER: temporal, SQL_PASSWORD: temporal}
    entrypoint: [sh, -ec]
    command:
      - |
        for pair in temporal:temporal temporal_visibility:visibility; do
          export SQL_DATABASE=$${pair%:*}
          temporal-sql-tool create
          temporal-sql-tool setup-schema -v 0.0
          temporal-sql-tool update-schema -d /etc/temporal/schema/postgresql/v12/$${pair#*:}/versioned
        done
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.30.1
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: temporal
      BIND_ON_IP: 0.0.0.0
    configs:
      - {source: temporal-settings, target: /etc/temporal/config/dynamicconfig/docker.yaml}
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}
    healthcheck: {<<: *check, test: [CMD, nc, -z, 127.0.0.1, "7233"]}

  temporal-namespace:
    image: *temporal-tools
    environment: {TEMPORAL_ADDRESS: "temporal:7233"}
    entrypoint: [sh, -ec]
    command:
      - until temporal operator namespace describe -n default; do temporal operator namespace create -n default --retention 720h || sleep 1; done
    depends_on:
      temporal: {condition: service_healthy}

  temporal-ui:
    image: temporalio/ui:2.34.0
    environment: {TEMPORAL_ADDRESS: "temporal:7233"}
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: {condition: service_healthy}
    healthcheck: {<<: *check, test: [CMD, nc, -z, 127.0.0.1, "8080"]}

  s3:
    image: versity/versitygw:v1.8.0
    command: [posix, /data]
    environment: {ROOT_ACCESS_KEY_ID: kater, ROOT_SECRET_ACCESS_KEY: *s3-secret}
    # Each folder in /data is a bucket.
    volumes: [store:/data/kater]
    healthcheck: {<<: *check, test: [CMD, nc, -z, 127.0.0.1, "7070"]}

  jaeger:
    image: jaegertracing/jaeger:2.20.0
    ports: ["127.0.0.1:16686:16686", "127.0.0.1:4318:4318"]
    healthcheck: {<<: *check, test: [CMD, wget, -qO-, "http://127.0.0.1:13133/status"]}

  worker-1: {<<: *worker, ports: ["127.0.0.1:8440:8440"]}
  worker-2: {<<: *worker, ports: ["127.0.0.1:8441:8440"]}

configs:
  # The server does not start without this file, which its image lacks.
  temporal-settings:
    content: "frontend.enableServerVersionCheck: [{value: false}]"

volumes:
  temporal:
  store:
