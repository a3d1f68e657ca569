# Tidegate and its database on one host, against a Temporal cluster or Temporal Cloud. Put the settings in .env.
x-tidegate: &tidegate
  build: .
  init: true
  restart: unless-stopped
  # Every setting in .env reaches every process, except those that `environment` gives.
  env_file: .env
  environment: &environment
    DATABASE_URL: postgres://tidegate:${POSTGRES_PASSWORD:?choose one of letters and digits}@postgres/tidegate
    TEMPORAL_ADDRESS: ${TEMPORAL_ADDRESS:?name your Temporal server}
    TIDEGATE_PUBLIC_URL: ${TIDEGATE_PUBLIC_URL:-http://127.0.0.1:7400}
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tidegate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tidegate]
      interval: 5s

  deploy:
    <<: *tidegate
    command: [deploy]
    environment: &without-api-access
      <<: *environment
      # Only the API is given the admin token, so that your code cannot read it.
      TIDEGATE_TOKEN: ""
      TIDEGATE_URL: ""
    restart: "no"

  worker:
    <<: *tidegate
    command: [worker, --drain, 10m]
    environment: *without-api-access
    # Longer than the drain, or Docker kills the worker first.
    stop_grace_period: 11m
    deploy:
      replicas: 2

  api:
    <<: *tidegate
    command: [serve, --host, 0.0.0.0]
    env_file: [.env, api.env]
    ports:
      - 127.0.0.1:7400:7400
    healthcheck:
      test: [CMD, node, --eval, "fetch('http://127.0.0.1:7400/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 15s

volumes:
  postgres:
