"""Reading states from S3."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from botocore.exceptions import ClientError

from asdeployed.aws.clients import Aws
from asdeployed.aws.errors import error_code, is_transient
from asdeployed.aws.settings import Settings
from asdeployed.states.resources import Unreadable
from asdeployed.states.state import NotAState, most_bytes, too_large

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

T = TypeVar("T")

HEAD_BYTES = 4096
LIKELY = 2
ARCHIVED = "InvalidObjectState"
_NEVER_A_STATE = re.compile(r"(/|\.tflock|\.backup|\.bak|\.lock\.info)\Z")
# Beside its states, Pulumi keeps their history, backups and locks.
_PULUMIS = re.compile(r"/\.pulumi/")
_PULUMIS_STATE = re.compile(r"/\.pulumi/stacks/.+\.json(\.gz|\.zst)?\Z")
_HINTS_AT_A_STATE = re.compile(r"state|terraform|tofu|env:|(\A|/)[^/.]+\Z", re.IGNORECASE)
# Every version writes these among its first few fields, encrypted or not.
_STARTS_LIKE_A_STATE = re.compile(
    rb'\W*\{.*"(lineage|serial|encrypted_data|encryption_version)"\s*:', re.DOTALL
)


class BucketRefused(Exception):
    """S3 will not let us read. The message gives the cause and the cure."""


@dataclass(frozen=True)
class Download:
    etag: str
    written_at: float
    data: bytes = b""
    problem: Unreadable | None = None


def is_watched(location: str, sources: tuple[str, ...]) -> bool:
    """A source is a bucket, a folder in one, or a single key."""
    is_inside = any(f"{location}/".startswith(f"s3://{source.rstrip('/')}/") for source in sources)
    is_beside_a_state = _PULUMIS.search(location) and not _PULUMIS_STATE.search(location)
    return is_inside and not (is_beside_a_state or _NEVER_A_STATE.search(location))


def likelihood(location: str) -> int:
    """How much the name suggests a state, from 0 to LIKELY."""
    key = location.removeprefix("s3://").partition("/")[2]
    is_named_so = key.endswith(".tfstate") or _PULUMIS_STATE.search(location)
    return LIKELY if is_named_so else int(bool(_HINTS_AT_A_STATE.search(key)))


class Buckets:
    def __init__(self, aws: Aws, settings: Settings) -> None:
        self._aws = aws
        self._role_arn = settings.state_role_arn
        self.most_bytes = most_bytes(settings.memory_megabytes)

    def etags(self, source: str) -> dict[str, str]:
        """By location. Raises BucketRefused."""
        bucket, _, prefix = source.rstrip("/").partition("/")

        def list_objects(s3: S3Client) -> dict[str, str]:
            listing = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
            return {
                f"s3://{bucket}/{each['Key']}": each["ETag"]
                for page in listing
                for each in page.get("Contents", [])
            }

        return {name: etag for name, etag in self._try(list_objects).items() if is_watched(name, (source,))}

    def download(self, location: str, was_state: bool) -> Download | None:
        """None if it is gone. Raises BucketRefused. Of another kind of file, only the start is read."""
        bucket, _, key = location.removeprefix("s3://").partition("/")

        def get_object(s3: S3Client) -> Download | None:
            try:
                reply = s3.get_object(Bucket=bucket, Key=key)
            except ClientError as error:
                if error_code(error) == "NoSuchKey":
                    return None
                raise
            etag, written_at, body = reply["ETag"], reply["LastModified"].timestamp(), reply["Body"]
            try:
                head = body.read(HEAD_BYTES)
                looks_like_one = _STARTS_LIKE_A_STATE.match(head)
                if not (was_state or likelihood(location) == LIKELY or looks_like_one):
                    return Download(etag, written_at, problem=NotAState())
                if reply["ContentLength"] > self.most_bytes:
                    return Download(
                        etag, written_at, problem=too_large(self.most_bytes, reply["ContentLength"])
                    )
                return Download(etag, written_at, head + body.read())
            finally:
                body.close()

        return self._try(get_object)

    def is_stray(self, location: str) -> bool:
        """Whether it is plainly no state. One that we may not read could be."""
        try:
            download = None if likelihood(location) == LIKELY else self.download(location, was_state=False)
        except BucketRefused as error:
            # Terraform could not read an archived object either.
            return ARCHIVED in str(error)
        return bool(download and isinstance(download.problem, NotAState))

    def _try(self, read: Callable[[S3Client], T]) -> T:
        """With our own role first, so that the other account's is needed only for its buckets."""
        codes = []
        for use_role in (False, True) if self._role_arn else (False,):
            try:
                return read(self._with_role if use_role else self._aws.s3)
            except ClientError as error:
                if is_transient(error):
                    raise
                codes.append(error_code(error))
        raise BucketRefused(
            f"S3 refuses to read it ({codes[-1]}). Check StateSources, StateKmsKeyArns, StateRoleArn "
            "and the bucket's policy"
        )

    @cached_property
    def _with_role(self) -> S3Client:
        granted = self._aws.sts.assume_role(RoleArn=self._role_arn, RoleSessionName="asdeployed")[
            "Credentials"
        ]
        s3: S3Client = self._aws.make_client(
            "s3",
            aws_access_key_id=granted["AccessKeyId"],
            aws_secret_access_key=granted["SecretAccessKey"],
            aws_session_token=granted["SessionToken"],
        )
        return s3
