"""The front's connection to ministack."""

import json
from dataclasses import dataclass, replace
from datetime import datetime

import urllib3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from aws.services.api import AwsError, Json
from aws.services.contract import service_model

from .environment import ACCESS_KEY, REGION

_HOP_BY_HOP = ("connection", "keep-alive", "transfer-encoding", "expect", "upgrade")


def _encode(document: Json) -> bytes:
    return json.dumps(document, default=datetime.timestamp).encode()


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict[str, str]  # Names in lower case.
    body: bytes

    @property
    def service(self) -> str:
        """As named in the signature's scope: key/date/region/service/aws4_request."""
        return self._scope()[3]

    @property
    def access_key(self) -> str:
        return self._scope()[0]

    @property
    def region(self) -> str:
        return self._scope()[2]

    def json(self) -> Json:
        try:
            document = json.loads(self.body or b"{}")
        except ValueError:
            document = None
        if not isinstance(document, dict):
            raise AwsError("SerializationException", "The request's body is not a JSON object.")
        return document

    def _scope(self) -> list[str]:
        scope = self.headers.get("authorization", "").partition("Credential=")[2].split("/")
        return scope if len(scope) > 4 else [""] * 5


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]  # Names in lower case.
    body: bytes

    @classmethod
    def of(cls, document: Json, status: int = 200) -> "Reply":
        return cls(status, {"content-type": "application/x-amz-json-1.1"}, _encode(document))

    @classmethod
    def refusal(cls, error: AwsError, status: int = 400) -> "Reply":
        reply = cls.of({"__type": error.code, "message": error.message}, status)
        return replace(reply, headers=reply.headers | {"x-amzn-errortype": error.code})

    @property
    def ok(self) -> bool:
        return self.status < 300

    def json(self) -> Json:
        return dict(json.loads(self.body or b"{}"))

    def with_json(self, document: Json) -> "Reply":
        return replace(self, body=_encode(document))

    def outcome(self) -> Json | AwsError:
        document = self.json()
        if self.ok:
            return document
        code = document.get("__type") or self.headers.get("x-amzn-errortype", "Unknown")
        return AwsError(code, document.get("message") or document.get("Message", ""))


class Upstream:
    def __init__(self, port: int) -> None:
        self.url = f"http://127.0.0.1:{port}"
        self._pool = urllib3.HTTPConnectionPool("127.0.0.1", port, maxsize=64, retries=False, timeout=900)

    def ask(
        self, service: str, operation: str, document: Json, access_key: str = ACCESS_KEY, region: str = REGION
    ) -> Reply:
        """A call of the front's own, to an API that speaks JSON."""
        target = f"{service_model(service).metadata['targetPrefix']}.{operation}"
        headers = {"content-type": "application/x-amz-json-1.1", "x-amz-target": target}
        signed = AWSRequest("POST", f"{self.url}/", headers, _encode(document))
        SigV4Auth(Credentials(access_key, ACCESS_KEY), service, region).add_auth(signed)
        return self.send(
            Request("POST", "/", {n.lower(): v for n, v in signed.headers.items()}, _encode(document))
        )

    def send(self, request: Request) -> Reply:
        """Passes it on unchanged, since ministack checks its signature."""
        headers = {name: value for name, value in request.headers.items() if name not in _HOP_BY_HOP}
        response = self._pool.urlopen(
            request.method, request.path, request.body, headers, redirect=False, decode_content=False
        )
        kept = {name.lower(): value for name, value in response.headers.items()}
        return Reply(response.status, {n: v for n, v in kept.items() if n not in _HOP_BY_HOP}, response.data)
