# Put DOMAIN and POSTGRES_PASSWORD in deploy/.env. docs/deployment.md has the steps.
name: phenotate

x-phenotate: &phenotate
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    PHENOTATE_URL: https://${DOMAIN:?set DOMAIN in deploy/.env}
    DATABASE_URL: postgres://phenotate:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}@database/phenotate
    REDIS_URL: redis://redis/0
  volumes: ["files:/data"]
  depends_on:
    database: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *phenotate
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]
      start_period: 60s
  light-worker:
    <<: *phenotate
    command: [worker, --queue, light]
  heavy-worker:
    <<: *phenotate
    command: [worker, --queue, heavy]
  proxy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${DOMAIN}", --to, "web:8000"]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: phenotate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, phenotate]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  files:
  database:
  certificates:
