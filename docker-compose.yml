name: support-triage

x-triage: &triage
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  env_file:
    - path: .env
      required: false
  environment:
    TRIAGE_REDIS_URL: redis://redis:6379/0
    TRIAGE_OLLAMA_URL: http://ollama:11434 # unused if .env sets TRIAGE_OPENAI_URL
    TRIAGE_DOCS: ${ARTICLES_MOUNT-/help-articles}
  volumes:
    - ${HELP_ARTICLES:-./help-articles}:/help-articles:ro
    - triage-home:/data
    - triage-cache:/home/triage/.cache
  networks: [store, default]
  # Not on Ollama: mail is read, and people can answer it, while the model is down.
  depends_on:
    redis:
      condition: service_healthy

x-health: &health
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 60s

services:
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    networks: [store]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      retries: 24

  ollama:
    image: ollama/ollama:0.24.0
    restart: unless-stopped
    environment:
      OLLAMA_NO_CLOUD: "1"
    volumes:
      - ollama:/root/.ollama
    healthcheck:
      # Docker hands its proxy to every container, and only a loopback address goes around it.
      test: [CMD, env, OLLAMA_HOST=127.0.0.1, ollama, list]
      interval: 10s
      retries: 12

  model-pull:
    <<: *triage
    command: [pull]
    restart: on-failure:5
    depends_on:
      ollama:
        condition: service_healthy

  poller:
    <<: *triage
    command: [poll]
    healthcheck:
      <<: *health
      test: [CMD, triage, status, imap]

  worker-fast:
    <<: *triage
    command: [work, --queue, fast]
    healthcheck:
      <<: *health
      test: [CMD, triage, status, fast-workers, outside-workers, fast-queue, smtp]

  worker-model:
    <<: *triage
    command: [work, --queue, model]
    healthcheck:
      <<: *health
      test: [CMD, triage, status, model-worker, model-queue, model]

  beat:
    <<: *triage
    command: [beat]
    healthcheck:
      <<: *health
      test: [CMD, triage, status, schedule]

  web:
    <<: *triage
    command: [web, --host, 0.0.0.0, --port, "8025"]
    ports:
      - 127.0.0.1:8025:8025
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8025/login', timeout=10)"]

networks:
  store:
    internal: true

volumes:
  redis:
  ollama:
  triage-home:
  triage-cache:
