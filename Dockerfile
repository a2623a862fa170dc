FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/sentinel UV_COMPILE_BYTECODE=1
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY . .
RUN uv sync --locked --no-dev --no-editable

FROM python:3.11-slim
RUN apt-get update && apt-get install -y --no-install-recommends chromium && rm -rf /var/lib/apt/lists/*
RUN useradd --system sentinel && install -d -o sentinel -m 700 /data
COPY --from=build /opt/sentinel /opt/sentinel
ENV PATH=/opt/sentinel/bin:$PATH SENTINEL_HOME=/data
USER sentinel
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["sentinel"]
CMD ["process", "web", "--host", "0.0.0.0"]
