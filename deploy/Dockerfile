# Build from the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.14-slim

COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source \
    && useradd --create-home phenotate \
    && install --directory --owner phenotate --mode 700 /data

USER phenotate
ENV PHENOTATE_HOME=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["phenotate"]
CMD ["serve", "--host", "0.0.0.0"]
