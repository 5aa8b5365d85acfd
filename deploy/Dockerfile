# From the repository's root: docker build -f deploy/Dockerfile -t shaped .
#                             docker run --rm -p 127.0.0.1:8080:8080 shaped
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
# The packages are installed before the sources are copied, so that an edit reuses that layer.
COPY Makefile ./
COPY src/web/web.mk src/web/
COPY mk mk
COPY include include
RUN make setup TEST_PACKAGES=
COPY . .
RUN make -j"$(nproc)" && strip build/shaped

FROM ${BASE}
RUN apt-get update && apt-get install -y --no-install-recommends libmicrohttpd12 libjansson4 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/build/shaped /usr/local/bin/shaped
USER 65532:65532
# Inside a container loopback cannot be reached, so the port mapping decides who can call.
ENV SHAPED_HOST=0.0.0.0 SHAPED_PORT=8080
EXPOSE 8080
# bash can speak TCP, which spares the image an HTTP client.
HEALTHCHECK --interval=15s --timeout=3s CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$SHAPED_PORT && printf 'GET /healthz HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q ' 200 ' <&3"]
ENTRYPOINT ["shaped"]
