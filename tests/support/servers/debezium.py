"""Debezium's connector for PostgreSQL, in a Kafka Connect worker of its own."""

import shutil
import signal
from typing import Self

from servers import process
from servers.kafka import Kafka
from servers.postgres import Postgres
from servers.programs import debezium_classpath
from servers.server import Database


class Debezium:
    """Streams the changes of `db`, whose server needs `wal_level = logical`, to topics named
    `PREFIX.public.TABLE`. `connectors` has the settings of each connector, by its prefix."""

    JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter"

    def __init__(
        self, kafka: Kafka, server: Postgres, db: Database, connectors: dict[str, dict[str, str]]
    ) -> None:
        self.folder = process.make_folder(durable=False)
        self._server = server
        self._prefixes = list(connectors)
        self._daemon: process.Daemon | None = None
        try:
            self._write("worker", self._worker_settings(kafka))
            for prefix, settings in connectors.items():
                self._write(prefix, {**self._connector_settings(db, prefix), **settings})
            self.start()
        except BaseException:
            self.close()
            raise

    def start(self) -> None:
        """Returns when every connector has taken its snapshot, and follows the log."""
        java = ["java", "-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        worker = ["-cp", debezium_classpath(), "org.apache.kafka.connect.cli.ConnectStandalone"]
        files = [f"{name}.properties" for name in ("worker", *self._prefixes)]
        self._daemon = process.Daemon([*java, quiet, *worker, *files], self.folder, signal.SIGKILL)
        self._daemon.wait_until(lambda: self._streaming() == len(self._prefixes))

    def stop(self) -> None:
        """Commits the connectors' offsets, which nothing else does."""
        self._end(signal.SIGTERM)

    def crash(self) -> None:
        """After `start`, the connectors send again every change since the last `stop`."""
        self._end(signal.SIGKILL)

    def _end(self, how: signal.Signals) -> None:
        if self._daemon is not None:
            self._daemon.end(how)
            self._daemon = None
            process.wait_until(lambda: self._streaming() == 0, "the connectors have gone")

    def close(self) -> None:
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)
        with self._server.admin() as admin:
            admin.query("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _streaming(self) -> int:
        with self._server.admin() as admin:
            return int(
                admin.value("SELECT count(*) FROM pg_stat_replication WHERE state <> 'startup'")
            )

    def _write(self, name: str, settings: dict[str, str]) -> None:
        lines = "".join(f"{key}={value}\n" for key, value in settings.items())
        (self.folder / f"{name}.properties").write_text(lines)

    def _worker_settings(self, kafka: Kafka) -> dict[str, str]:
        return {
            "bootstrap.servers": kafka.address,
            "listeners": f"http://{kafka.host}:{process.free_port()}",
            "key.converter": self.JSON_CONVERTER,
            "value.converter": self.JSON_CONVERTER,
            "offset.storage.file.filename": "offsets",
            "offset.flush.interval.ms": "3600000",
            # Scanning every jar for plugins would take most of the start.
            "plugin.discovery": "service_load",
        }

    def _connector_settings(self, db: Database, prefix: str) -> dict[str, str]:
        return {
            "name": prefix,
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": self._server.host,
            "database.port": str(self._server.port),
            "database.user": self._server.superuser.user,
            "database.dbname": db.name,
            "plugin.name": "pgoutput",
            "slot.name": prefix,
            "publication.name": prefix,
            "topic.prefix": prefix,
            "poll.interval.ms": "50",
            "topic.creation.default.partitions": "2",
            "topic.creation.default.replication.factor": "1",
            "topic.creation.default.cleanup.policy": "compact",
        }
