# Build from the repository's root: docker build -f deploy/Dockerfile -t tastedrift .
FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY streams streams
RUN python -m venv /opt/tastedrift \
    && /opt/tastedrift/bin/pip install --no-cache-dir --constraint constraints.txt . \
    && /opt/tastedrift/bin/pip uninstall --yes pip

FROM base
RUN useradd --uid 10001 --no-create-home tastedrift \
    && install -d -o tastedrift /var/lib/tastedrift /var/cache/tastedrift
COPY --from=build /opt/tastedrift /opt/tastedrift
ENV PATH=/opt/tastedrift/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/tastedrift \
    TASTEDRIFT_STATE=/var/lib/tastedrift
USER 10001
WORKDIR /var/lib/tastedrift
# Compiled for this machine's kind of CPU. On another, a worker compiles them again as it starts.
RUN python -c "from tastedrift.kafka.worker import Settings, load_kernels; load_kernels(Settings())"
EXPOSE 6066
CMD ["tastedrift", "worker"]
