name: sentinel

x-sentinel: &sentinel
  build: .
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    SENTINEL_HOME: /data
    SENTINEL_ALLOWED_HOSTS: web,${SENTINEL_ALLOWED_HOSTS:-}
    # The database listens on a socket in a volume and on no network, so there is no password to publish.
    DATABASE_URL: postgresql://sentinel@%2Fvar%2Frun%2Fpostgresql/sentinel
    REDIS_URL: redis://valkey:6379/0
  volumes:
    - data:/data
    - postgres-socket:/var/run/postgresql
  depends_on:
    migrate: {condition: service_completed_successfully}
    valkey: {condition: service_healthy}

x-health: &health
  interval: 30s
  timeout: 15s
  start_period: 40s

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    network_mode: none
    environment:
      POSTGRES_USER: sentinel
      POSTGRES_HOST_AUTH_METHOD: trust
    command: [postgres, -c, max_connections=200]
    volumes:
      - postgres:/var/lib/postgresql
      - postgres-socket:/var/run/postgresql
    healthcheck:
      # Over loopback, where the image's set-up server does not listen.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sentinel]
      interval: 5s
      start_period: 30s

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, ""]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s

  migrate:
    <<: *sentinel
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *sentinel
    command: [process, web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health/')"]

  reroute:
    <<: *sentinel
    command: [process, reroute]
    healthcheck: {<<: *health, test: [CMD, sentinel, process, reroute, --check]}

  triage:
    <<: *sentinel
    command: [process, triage]
    healthcheck: {<<: *health, test: [CMD, sentinel, process, triage, --check]}

  remediation:
    <<: *sentinel
    command: [process, remediation]
    env_file:
      - {path: .env, required: false}
      # The SENTINEL_WRITE_ credentials go here, so that no other container has them.
      - {path: .env.write, required: false}
    healthcheck: {<<: *health, test: [CMD, sentinel, process, remediation, --check]}

  housekeeping:
    <<: *sentinel
    command: [process, housekeeping]
    healthcheck: {<<: *health, test: [CMD, sentinel, process, housekeeping, --check]}

  beat:
    <<: *sentinel
    command: [process, beat]
    healthcheck: {<<: *health, test: [CMD, sentinel, process, beat, --check]}

  grafana:
    image: grafana/grafana:12.0.0
    profiles: [grafana]
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["grafana:/var/lib/grafana"]
    healthcheck:
      <<: *health
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:3000/api/health"]

volumes:
  grafana:
  data:
  postgres:
  postgres-socket:
