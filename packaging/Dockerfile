# The agent's image, which holds the tarball and nothing else. After scripts/package:
#   docker build --tag sexton --file packaging/Dockerfile build

FROM scratch AS unpacked
ADD sexton-*.tar.gz /
# There is no mkdir here.
WORKDIR /shared/tmp
WORKDIR /own/sexton

FROM scratch
LABEL org.opencontainers.image.title="Sexton" \
      org.opencontainers.image.description="Retention and erasure for PostgreSQL, MySQL and SQLite"
COPY --from=unpacked /sexton-*/ /opt/sexton/
COPY --from=unpacked --chmod=1777 /shared/ /
WORKDIR /var/lib
COPY --from=unpacked --chown=65532:65532 /own/ ./
ENV PATH=/opt/sexton/bin HOME=/var/lib/sexton
# Every command looks for sexton.yaml here.
WORKDIR /etc/sexton
USER 65532:65532
EXPOSE 8417
ENTRYPOINT ["sexton"]
CMD ["agent"]
