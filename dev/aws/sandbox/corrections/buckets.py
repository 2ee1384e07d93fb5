"""Lets a stack in another account take its template and code from one of the sandbox's own buckets.

ministack looks only in the stack's account. The bucket must have a policy, which is not evaluated.
"""

import os
from contextvars import copy_context
from importlib import import_module
from typing import Any


def install() -> None:
    s3: Any = import_module("ministack.services.s3")
    read, act_as = s3._get_object_data, import_module("ministack.core.responses").set_request_account_id

    def shared(bucket: str, key: str, version_id: str | None) -> Any:
        act_as(os.environ["MINISTACK_ACCOUNT_ID"])
        return read(bucket, key, version_id) if bucket in s3._bucket_policies else None

    def read_anywhere(bucket: str, key: str, version_id: str | None = None) -> Any:
        own = read(bucket, key, version_id)
        return copy_context().run(shared, bucket, key, version_id) if own is None else own

    s3._get_object_data = read_anywhere
