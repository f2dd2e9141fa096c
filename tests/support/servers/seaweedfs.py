"""SeaweedFS from conda-forge, as an S3 server that checks signatures."""

import hashlib
import hmac
import http.client
import json
import shutil
import signal
import time
from pathlib import Path
from typing import Self
from urllib.parse import quote
from xml.etree import ElementTree

from servers import process
from servers.programs import conda_bin

PACKAGE = "seaweedfs=4.18"


class S3Error(Exception):
    pass


class SeaweedFS:
    access_key_id = "ID-OF-THE-TESTS"
    secret_access_key = "secret/of+the:tests"
    reader = "ID-OF-A-READER"  # has the same secret, and may not delete

    def __init__(self) -> None:
        self.folder = process.make_folder(durable=False)
        self.port = process.free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        rights = {self.access_key_id: ["Admin"], self.reader: ["Read", "List"]}
        identities = [
            {
                "name": name,
                "credentials": [{"accessKey": name, "secretKey": self.secret_access_key}],
                "actions": actions,
            }
            for name, actions in rights.items()
        ]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        parts = ("master", "volume", "filer")
        ports = {f"{part}.port": process.free_port() for part in parts}
        self._grpc_ports = {part: process.free_port() for part in (*parts, "s3")}
        ports |= {f"{part}.port.grpc": port for part, port in self._grpc_ports.items()}
        command: process.Command = [
            conda_bin(PACKAGE) / "weed",
            "server",
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *(f"-dir={self.folder}", "-master.volumeSizeLimitMB=8", "-volume.max=500"),
            *("-master.peers=none", "-master.electionTimeout=500ms"),
            *("-s3", f"-s3.port={self.port}", "-s3.port.iceberg=0", "-s3.config=s3.json"),
            f"-s3.localSocket={self.folder}/s3.sock",
            f"-filer.localSocket={self.folder}/filer.sock",
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        self._daemon = process.Daemon(command, self.folder, signal.SIGKILL)
        self._daemon.wait_until(self._answers)

    def make_bucket(self, bucket: str) -> None:
        self.call("PUT", bucket)

    def set_versioning(self, bucket: str, status: str) -> None:
        body = f"<VersioningConfiguration><Status>{status}</Status></VersioningConfiguration>"
        self.call("PUT", bucket, "versioning=", body.encode())

    def versions(self, bucket: str) -> list[str]:
        """The key of each version and each delete marker, in order."""
        listing = ElementTree.fromstring(self.call("GET", bucket, "versions="))
        keys = (each.findtext("{*}Key") for each in listing)
        return sorted(key for key in keys if key and not key.endswith("/"))

    def call(self, method: str, path: str, query: str = "", body: bytes = b"") -> bytes:
        """`query` must be sorted and encoded, as a signature needs it."""
        path = "/" + quote(path)
        headers = {
            "host": f"127.0.0.1:{self.port}",
            "x-amz-content-sha256": hashlib.sha256(body).hexdigest(),
            "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()),
        }
        headers["authorization"] = self._sign(f"{method}\n{path}\n{query}", headers)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, f"{path}?{query}", body, headers)
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        if response.status >= 300:
            raise S3Error(f"{method} {path}: {answer!r}")
        return answer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._daemon.end()
        shutil.rmtree(self.folder, ignore_errors=True)
        # No option moves these sockets into its folder.
        for part, port in self._grpc_ports.items():
            Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)

    def _sign(self, start: str, headers: dict[str, str]) -> str:
        names = ";".join(headers)
        lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
        request = f"{start}\n{lines}\n{names}\n{headers['x-amz-content-sha256']}"
        now = headers["x-amz-date"]
        scope = f"{now[:8]}/us-east-1/s3/aws4_request"
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
        digest = f"AWS4{self.secret_access_key}".encode()
        for part in (*scope.split("/"), text):
            digest = hmac.digest(digest, part.encode(), "sha256")
        return (
            f"AWS4-HMAC-SHA256 Credential={self.access_key_id}/{scope},"
            f" SignedHeaders={names}, Signature={digest.hex()}"
        )

    def _answers(self) -> bool:
        try:
            return b"ListAllMyBucketsResult" in self.call("GET", "")
        except (ConnectionError, S3Error):
            return False
