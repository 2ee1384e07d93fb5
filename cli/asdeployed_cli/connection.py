"""The AWS account and region that a command works in, and the stack that is there."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any, Generic, TypeVar

import boto3
import botocore.session
from botocore.exceptions import ClientError
from botocore.loaders import Loader, create_loader

from asdeployed.aws.clients import Aws
from asdeployed.aws.clock import Clock
from asdeployed.aws.settings import is_tracked
from asdeployed.model.arns import AccountRegion
from asdeployed.model.ids import Workload
from asdeployed.model.records import Record
from asdeployed.platforms import connect
from asdeployed.platforms.base import Platform
from asdeployed.storage.codec import decode
from asdeployed.storage.parameters import Parameters
from asdeployed.storage.records import Records
from asdeployed.storage.states import States
from asdeployed.storage.table import Table
from asdeployed_cli.failures import NO_REGION, Failure, is_denied
from asdeployed_cli.functions import FunctionsThroughLookup

DEFAULT_PREFIX = "/asdeployed"
STACK_FORMAT = 1

T = TypeVar("T")
# Otherwise every place would parse the same API model at once.
_MAKING_CLIENT = Lock()


class NoRegion(Failure):
    """Neither an option nor the environment gives one."""


class NoStack(Failure):
    """No stack has this prefix in this account and region."""


@dataclass(frozen=True)
class Stack:
    """The parameter `<prefix>/meta/stack`."""

    format: int
    stack: str
    version: str
    tracked: str
    table: str
    queue_url: str
    lookup_function: str
    index_state_function: str
    dead_letter_queue_urls: tuple[str, ...]
    table_format: int = 1
    rollout_function: str = ""
    kms_key_arn: str = ""

    def tracks(self, workload: Workload) -> bool:
        return is_tracked(workload, self.tracked.split(","))


@cache
def _api_models() -> Loader:
    """Each place has a session of its own, and reading these is most of what one costs."""
    return create_loader(os.environ.get("AWS_DATA_PATH"))


class _Once(Generic[T]):
    """As `cached_property`, which on Python 3.11 would have each place wait for every other's call."""

    def __init__(self, read: Callable[[Any], T]) -> None:
        self._read = read

    def __get__(self, connection: object, _: object = None) -> T:
        value = vars(connection)[self._read.__name__] = self._read(connection)
        return value


class Connection:
    """Nothing is asked of AWS until it is needed."""

    def __init__(
        self,
        profile: str | None = None,
        region: str | None = None,
        endpoint_url: str | None = None,
        prefix: str | None = None,
    ) -> None:
        self.clock = Clock()
        self.endpoint_url = endpoint_url
        self.prefix = (prefix or os.environ.get("ASDEPLOYED_PREFIX") or DEFAULT_PREFIX).rstrip("/")
        self.profile = profile
        # boto3 does not read AWS_REGION, which Terraform and the AWS CLI do.
        self.given_region = region or os.environ.get("AWS_REGION") or None
        if not re.fullmatch(r"(/[\w.-]+)+", self.prefix, re.ASCII):
            raise Failure(f"--prefix must be the stack's Prefix setting, such as {DEFAULT_PREFIX}.")
        for url in filter(None, [endpoint_url, os.environ.get("AWS_ENDPOINT_URL")]):
            if not re.fullmatch(r"https?://\S+", url):
                raise Failure(f"The endpoint {url} must be an address that starts with https:// or http://.")

    def in_region(self, region: str) -> "Connection":
        if not region or region == self.session.region_name:
            return self
        return Connection(self.profile, region, self.endpoint_url, self.prefix)

    @property
    def environment(self) -> dict[str, str]:
        """What gives another program the same options."""
        given = {
            "AWS_PROFILE": self.profile,
            "AWS_REGION": self.given_region,
            "AWS_ENDPOINT_URL": self.endpoint_url,
        }
        return {name: value for name, value in given.items() if value}

    @_Once
    def session(self) -> boto3.Session:
        core = botocore.session.Session()
        core.register_component("data_loader", _api_models())
        return boto3.Session(profile_name=self.profile, region_name=self.given_region, botocore_session=core)

    @_Once
    def region(self) -> str:
        if not self.session.region_name:
            raise NoRegion(NO_REGION)
        return self.session.region_name

    @_Once
    def aws(self) -> Aws:
        plain = Aws.from_session(self.session, self.endpoint_url)

        def make_client(service: str, **options: Any) -> Any:
            with _MAKING_CLIENT:
                client = plain.make_client(service, **options)
            return FunctionsThroughLookup(client, self._lookup_function) if service == "lambda" else client

        return Aws(make_client)

    def _lookup_function(self) -> str | None:
        try:
            return self.stack.lookup_function
        except NoStack:
            return None
        except ClientError as error:
            if is_denied(error):
                return None
            raise

    @_Once
    def account_region(self) -> AccountRegion:
        region = self.region
        return AccountRegion(self.account, region)

    @_Once
    def account(self) -> str:
        return self.aws.sts.get_caller_identity()["Account"]

    @_Once
    def platforms(self) -> dict[str, Platform]:
        return connect(self.aws, self.account_region)

    @_Once
    def parameters(self) -> Parameters:
        return Parameters(self.aws, self.clock)

    @_Once
    def stack(self) -> Stack:
        name = f"{self.prefix}/meta/stack"
        value = self.parameters.read(name)
        if value is None:
            raise NoStack(
                f"No stack has the prefix {self.prefix} in {self.region} of this account. Check --prefix, "
                "--region and --profile, or install one: `asdeployed init DIR`."
            )
        try:
            stack = decode(Stack, json.loads(value))
        except ValueError:
            stack = None
        if stack is None or stack.format != STACK_FORMAT:
            raise Failure(f"This version cannot read {name}. Upgrade asdeployed, or undo any edit to it.")
        return stack

    @_Once
    def records(self) -> Records:
        return Records(Table(self.aws, self.stack.table))

    @_Once
    def states(self) -> States:
        return States(Table(self.aws, self.stack.table))

    @_Once
    def recorded(self) -> dict[Workload, Record]:
        """The records as they were when first asked for, in order."""
        records = [each.record for each in self.records.load_all().values() if each.record]
        return {record.workload: record for record in sorted(records, key=lambda each: str(each.workload))}
