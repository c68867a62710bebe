# One machine's whole stack. docs/production.md says how to start it, and what of it is tested.
name: tastedrift

x-tastedrift: &tastedrift
  build: {context: ., dockerfile: deploy/Dockerfile}
  init: true
  cap_drop: [ALL]
  depends_on:
    kafka: {condition: service_healthy}

x-worker: &worker
  <<: *tastedrift
  command: [tastedrift, worker]
  restart: unless-stopped
  stop_grace_period: 30s

x-worker-settings: &worker-settings
  TASTEDRIFT_BROKERS: kafka:19092
  TASTEDRIFT_HOST: 0.0.0.0
  TASTEDRIFT_STATE: /var/lib/tastedrift
  TASTEDRIFT_TOKEN: ${TASTEDRIFT_TOKEN:?put 16 or more random letters in .env; see docs/production.md}

services:
  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://0.0.0.0:19092,OUTSIDE://0.0.0.0:9092,CONTROLLER://localhost:19093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:19093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 4
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 4
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 20s
      timeout: 15s
      start_period: 60s

  worker-1:
    <<: *worker
    environment:
      <<: *worker-settings
      TASTEDRIFT_ADVERTISED_HOST: worker-1
      TASTEDRIFT_PORT: 6066
    ports: ["127.0.0.1:6066:6066"]
    volumes: ["worker-1:/var/lib/tastedrift"]
    healthcheck: &worker-health
      test:
        - CMD
        - python
        - -c
        - "import os, urllib.request as u; u.urlopen('http://127.0.0.1:%s/health' % os.environ['TASTEDRIFT_PORT'])"
      interval: 10s
      timeout: 5s
      start_period: 90s

  worker-2:
    <<: *worker
    environment:
      <<: *worker-settings
      TASTEDRIFT_ADVERTISED_HOST: worker-2
      TASTEDRIFT_PORT: 6067
    ports: ["127.0.0.1:6067:6067"]
    volumes: ["worker-2:/var/lib/tastedrift"]
    healthcheck: *worker-health

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 10s

  grafana:
    image: grafana/grafana:12.3.3
    restart: unless-stopped
    depends_on:
      prometheus: {condition: service_healthy}
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put a password in .env; see docs/production.md}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/operations.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 60s

  feed:
    <<: *tastedrift
    profiles: [demo]
    command: [python, -m, tastedrift.demo.feed, --users, "${DEMO_USERS:-1000}", --rate, "${DEMO_RATE:-50}"]
    environment:
      TASTEDRIFT_BROKERS: kafka:19092

volumes:
  kafka:
  worker-1:
  worker-2:
  prometheus:
  grafana:
