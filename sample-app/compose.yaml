# A Redis for the profile "redis": docker compose -f sample-app/compose.yaml up
services:
  redis:
    image: redis:7-alpine
    ports: ["127.0.0.1:6379:6379"]
