"""An agent that serves HTTP, and a client that holds each answer against the OpenAPI file."""

import hashlib
import http.client
import json
import ssl
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.message import Message
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

import jsonschema  # type: ignore[import-untyped]

from program import ROOT, TIMEOUT_S, Program
from watching import log_of

OPENAPI = json.loads((ROOT / "src/http/openapi.json").read_text())

WRITER = "the-secret-of-support"
READER = "the-secret-of-grafana"


def settings(more: str = "") -> str:
    """For a config. The writer is "support", and the reader "grafana"."""
    digest = hashlib.sha256(READER.encode()).hexdigest()
    return f"""agent: {{poll: 50ms}}
http:
  listen: 127.0.0.1:0
  tokens:
    - {{name: support, secret: {WRITER}, access: write}}
    - {{name: grafana, sha256: {digest}}}
  {more}
"""


def eventually(condition: Callable[[], object]) -> None:
    end = time.monotonic() + TIMEOUT_S / 3
    while not condition():
        assert time.monotonic() < end, "it never came true"
        time.sleep(0.05)


def _validate(value: object, schema: Mapping[str, object]) -> None:
    jsonschema.Draft202012Validator({**schema, "components": OPENAPI["components"]}).validate(value)


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def json(self) -> Any:
        return json.loads(self.text)

    def expect(self, status: int, message: str = "") -> Self:
        assert self.status == status, self.text
        assert not message or message in self.json["error"]["message"], self.text
        return self


class Api:
    """Starts the agent. Its Program ends it."""

    def __init__(self, sexton: Program, *options: str, tls: ssl.SSLContext | None = None) -> None:
        self.process = sexton.start("agent", *options)
        self.log = log_of(self.process)
        self.tls = tls
        self.follow()

    def follow(self) -> None:
        """To the next address in the log."""
        self.url = self.log.expect(r'https?://127\.0\.0\.1:\d+(?=["\n])')

    def connect(self) -> http.client.HTTPConnection:
        host = urlsplit(self.url).netloc
        if self.tls:
            return http.client.HTTPSConnection(host, timeout=TIMEOUT_S, context=self.tls)
        return http.client.HTTPConnection(host, timeout=TIMEOUT_S)

    def send(
        self,
        method: str,
        target: str,
        body: Any = None,
        token: str | None = WRITER,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        usual = {"Content-Type": "application/json"}
        if token:
            usual["Authorization"] = f"Bearer {token}"
        connection = self.connect()
        try:
            connection.request(method, target, body, {**usual, **(headers or {})})
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read())
        finally:
            connection.close()
        operation = OPENAPI["paths"].get(urlsplit(target).path, {}).get(method.lower())
        if operation:
            responses = operation["responses"]
            assert answer.status >= 400 or str(answer.status) in responses
            described = responses.get(
                str(answer.status), OPENAPI["components"]["responses"]["Failure"]
            )
            content = described["content"][answer.headers.get_content_type()]
            is_json = answer.headers.get_content_type() == "application/json"
            _validate(answer.json if is_json else answer.text, content["schema"])
        return answer

    def get(self, path: str, **query: object) -> Answer:
        return self.send("GET", f"{path}?{urlencode(query)}", token=READER)

    def post(self, path: str, key: str | None = None, **body: object) -> Answer:
        headers = {"Idempotency-Key": key} if key else {}
        answer = self.send("POST", path, json.dumps(body), headers=headers)
        if answer.status < 300:
            described = OPENAPI["paths"][path]["post"]["requestBody"]
            _validate(body, described["content"]["application/json"]["schema"])
        return answer

    def state(self, user: object) -> str:
        return str(self.get("/v1/entity", entity="user", id=user).expect(200).json["state"])
