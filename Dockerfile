# The full image has a compiler, which pycld2 needs on ARM, where it has no wheel.
FROM python:3.12 AS build

COPY . /src
RUN python -m venv /opt/support-triage && /opt/support-triage/bin/pip install --no-cache-dir /src

FROM python:3.12-slim

COPY --from=build /opt/support-triage /opt/support-triage
ENV PATH=/opt/support-triage/bin:$PATH
RUN useradd --uid 10001 --create-home triage \
    && install -d -o triage -g triage /data /home/triage/.cache

USER triage
WORKDIR /data
ENV TRIAGE_HOME=/data
ENTRYPOINT ["triage"]
CMD ["run"]
