ARG BUILD_IMAGE=docker.io/library/golang:1.26-alpine
ARG RUNTIME_IMAGE=docker.io/library/alpine:3.23

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -buildvcs=false -o /out/synclint \
    -ldflags "-s -w -X github.com/synclint/synclint/internal/cli.version=${VERSION}" ./cmd/synclint

# Git reads the base revision and fetches sources, and most CI systems need a
# shell. The user stays root, as GitHub requires of a container action, so a
# mounted checkout has another owner, which Git would otherwise refuse.
FROM ${RUNTIME_IMAGE}
RUN apk add --no-cache ca-certificates git && git config --system --add safe.directory '*'
COPY --from=build /out/synclint /usr/local/bin/synclint
WORKDIR /repo
# No shell in between: it could drop variables such as INPUT_FAIL-ON.
ENTRYPOINT ["synclint"]
CMD ["lint"]
