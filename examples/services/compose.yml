# The five services, each with a database, a `sexton install` and an agent. See README.md.
# No port is published, so the passwords guard nothing.
name: sexton-services

x-postgres: &postgres
  image: postgres:17
  environment: {POSTGRES_USER: app, POSTGRES_PASSWORD: example, POSTGRES_DB: app}
  # Both databases listen on TCP only once their first tables are loaded.
  healthcheck: {test: pg_isready --host 127.0.0.1, interval: 2s, retries: 60}

x-mysql: &mysql
  image: mysql:8.4
  # With a binary log, only this lets a plain account create triggers.
  command: [--log-bin-trust-function-creators]
  environment:
    MYSQL_USER: app
    MYSQL_PASSWORD: example
    MYSQL_DATABASE: app
    MYSQL_RANDOM_ROOT_PASSWORD: "yes"
  healthcheck: {test: mysqladmin ping --host 127.0.0.1, interval: 2s, retries: 90}

x-sexton: &sexton
  image: sexton
  pull_policy: never
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]

services:
  kafka:
    image: apache/kafka:4.0.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:9092 --list
      interval: 10s
      retries: 12

  users-db:
    <<: *postgres
    volumes: ["./users.sql:/docker-entrypoint-initdb.d/users.sql:ro"]
  users-install:
    <<: &users
      <<: *sexton
      environment:
        DATABASE_URL: postgres://app:example@users-db/app
        STREAM_URL: kafka://kafka:9092
      volumes: ["./users.yaml:/etc/sexton/sexton.yaml:ro"]
    command: [install, --yes]
    depends_on: {users-db: {condition: service_healthy}, kafka: {condition: service_healthy}}
  users:
    <<: *users
    restart: on-failure
    depends_on: {users-install: {condition: service_completed_successfully}}

  orders-db:
    <<: *postgres
    volumes: ["./orders.sql:/docker-entrypoint-initdb.d/orders.sql:ro"]
  orders-install:
    <<: &orders
      <<: *sexton
      environment:
        DATABASE_URL: postgres://app:example@orders-db/app
        STREAM_URL: kafka://kafka:9092
      volumes: ["./orders.yaml:/etc/sexton/sexton.yaml:ro"]
    command: [install, --yes]
    depends_on: {orders-db: {condition: service_healthy}, kafka: {condition: service_healthy}}
  orders:
    <<: *orders
    restart: on-failure
    depends_on: {orders-install: {condition: service_completed_successfully}}

  points-db:
    <<: *mysql
    volumes: ["./points.sql:/docker-entrypoint-initdb.d/points.sql:ro"]
  points-install:
    <<: &points
      <<: *sexton
      environment:
        DATABASE_URL: mysql://app:example@points-db/app
        STREAM_URL: kafka://kafka:9092
      volumes: ["./points.yaml:/etc/sexton/sexton.yaml:ro"]
    command: [install, --yes]
    depends_on: {points-db: {condition: service_healthy}, kafka: {condition: service_healthy}}
  points:
    <<: *points
    restart: on-failure
    depends_on: {points-install: {condition: service_completed_successfully}}

  messages-db:
    <<: *mysql
    volumes: ["./messages.sql:/docker-entrypoint-initdb.d/messages.sql:ro"]
  messages-install:
    <<: &messages
      <<: *sexton
      environment:
        DATABASE_URL: mysql://app:example@messages-db/app
        STREAM_URL: kafka://kafka:9092
      volumes: ["./messages.yaml:/etc/sexton/sexton.yaml:ro"]
    command: [install, --yes]
    depends_on: {messages-db: {condition: service_healthy}, kafka: {condition: service_healthy}}
  messages:
    <<: *messages
    restart: on-failure
    depends_on: {messages-install: {condition: service_completed_successfully}}

  marketing-db:
    <<: *postgres
    volumes: ["./marketing.sql:/docker-entrypoint-initdb.d/marketing.sql:ro"]
  marketing-install:
    <<: &marketing
      <<: *sexton
      environment:
        DATABASE_URL: postgres://app:example@marketing-db/app
        STREAM_URL: kafka://kafka:9092
      volumes: ["./marketing.yaml:/etc/sexton/sexton.yaml:ro"]
    command: [install, --yes]
    depends_on: {marketing-db: {condition: service_healthy}, kafka: {condition: service_healthy}}
  marketing:
    <<: *marketing
    restart: on-failure
    depends_on: {marketing-install: {condition: service_completed_successfully}}
