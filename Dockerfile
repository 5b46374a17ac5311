FROM golang:1.26.8-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

FROM debian:13.1-slim
# curl serves the health check, and git the scheduled jobs that pull and push.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/* && useradd --create-home --uid 10001 kater
COPY --from=build /src/bin/kater /src/bin/kater-worker /usr/local/bin/
USER kater
HEALTHCHECK --interval=5s --start-period=30s CMD ["curl", "-fsS", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["kater-worker", "--kater-root", "/project", "--health", ":8080"]
