# From the repository's root: docker build -f deploy/container/Dockerfile -t evobook .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package evobook \
    && strip target/release/evobook \
    && mkdir /data

# No shell, git or compiler: its workers play the built-in engine and programs that you mount.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/evobook /usr/local/bin/evobook
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV EVOBOOK_DATA=/data
VOLUME /data
EXPOSE 7070
ENTRYPOINT ["evobook"]
CMD ["--help"]
