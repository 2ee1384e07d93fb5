"""Container-image Lambda functions, at `$LATEST`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from botocore.exceptions import ClientError

from asdeployed.aws.clients import Aws
from asdeployed.aws.errors import error_code
from asdeployed.model.documents import dig, list_at, strings_at, text_at
from asdeployed.model.events import Event, EventSource, NotUnderstood
from asdeployed.model.ids import Scope, Workload
from asdeployed.model.images import pinned_digest
from asdeployed.model.records import Record
from asdeployed.model.releases import Code, NoImages, Observation, Phase, Release, StaleRead
from asdeployed.model.requests import ReconcileRequest
from asdeployed.model.times import parse_time
from asdeployed.platforms import lambda_versions
from asdeployed.platforms.base import (
    MAIN,
    UNKNOWN,
    Actions,
    Attributes,
    DeclaredCode,
    DeclaredImages,
    Fingerprints,
    Platform,
    Rates,
    ResourceType,
)

if TYPE_CHECKING:
    from mypy_boto3_lambda.type_defs import FunctionConfigurationTypeDef


_TRANSITIONS = (
    *("Activating", "Activated", "Activation Failed", "Active Non Invocable"),
    *("Updating", "Updated", "Update Failed"),
    *("Deactivating", "Deactivated", "Deleting", "Deleted"),
)
STATE_EVENTS = EventSource("aws.lambda", tuple(f"Event Function Version {each}" for each in _TRANSITIONS))


def function_name(name_or_arn: str) -> str:
    """Lambda takes a name, a full ARN or a partial one, each with or without a qualifier."""
    return name_or_arn.split(":function:")[-1].partition(":")[0]


@lru_cache(maxsize=1)
def list_functions(aws: Aws) -> dict[str, str | None]:
    """By name, the fingerprint of each function, or None for a zip function.

    Each sweep has clients of its own, so this lists once a sweep, for both functions and aliases.
    """
    return {
        function["FunctionName"]: _fingerprint(function) if function.get("PackageType") == "Image" else None
        for page in aws.lambda_.get_paginator("list_functions").paginate()
        for function in page["Functions"]
    }


def _workload(name_or_arn: str) -> Workload:
    return LambdaFunctions.workload(function_name(name_or_arn))


def _function(attributes: Attributes) -> DeclaredImages:
    image = text_at(attributes, "image_uri")
    workload = _workload(text_at(attributes, "function_name"))
    return DeclaredImages(
        workload, text_at(attributes, "arn"), {MAIN: image} if image else {}, code=_code(attributes)
    )


def _code(attributes: Attributes) -> DeclaredCode:
    layers = [UNKNOWN] if attributes.get("layers") == UNKNOWN else list_at(attributes, "layers")
    deployed, given = text_at(attributes, "code_sha256"), text_at(attributes, "source_code_hash")
    # Before version 5.51, the provider had only source_code_hash, and refreshed that.
    return DeclaredCode(
        deployed=Code(deployed or given, tuple(map(str, layers))),
        package=tuple(filter(None, (text_at(attributes, name) for name in _PACKAGE))),
        package_checksum=given if deployed else "",
        version=text_at(attributes, "version"),
    )


_PACKAGE = ("filename", "s3_bucket", "s3_key", "s3_object_version")
FUNCTION = ResourceType(
    "aws_lambda_function",
    _function,
    argument="image_uri",
    named_by=("function_name",),
    image_if=("package_type", "Image"),
    variables=("environment", 0, "variables"),
    sends_image=frozenset({"image_uri", "architectures", "source_code_hash", "code_sha256", *_PACKAGE}),
)


class LambdaFunctions(Platform):
    kind = "lambda"
    id_parts = ("function",)
    arn_forms = (r"lambda:function:(?P<function>[^:]+)(:[0-9]+|:\$.*)?",)
    # The names of Lambda's calls end in a date, such as 20150331v2.
    events = (
        EventSource("aws.lambda", calls=("CreateFunction2*", "UpdateFunctionCode*", "DeleteFunction2*")),
        STATE_EVENTS,
    )
    actions = Actions(
        observe=("lambda:GetFunction",),
        survey=("lambda:ListFunctions",),
        module=("lambda:GetFunctionConfiguration",),
    )
    rates = {"lambda": Rates(sweep=3, command_line=5)}
    resources = (FUNCTION,)

    def requests(self, event: Event) -> list[ReconcileRequest]:
        if not event.call:
            if ":function:" not in event.resource or not self.account_region.holds(event.resource):
                raise NotUnderstood("it names no function")
            return [ReconcileRequest(_workload(event.resource))]
        if event.response("packageType") == "Zip":
            return []
        image = event.request("imageUri") or event.request("code", "imageUri")
        by = None if event.call.startswith("Delete") else event.caller(image)
        workload = _workload(event.request("functionName") or event.response("functionName"))
        return [ReconcileRequest(workload, by=by)]

    def observe(self, workload: Workload, known: Record | None) -> Observation | NoImages:
        try:
            reply = self.aws.lambda_.get_function(FunctionName=workload.names[0])
        except ClientError as error:
            if error_code(error) == "ResourceNotFoundException":
                return NoImages.ABSENT
            raise
        function, code = reply["Configuration"], reply.get("Code", {})
        if function.get("PackageType") != "Image":
            return NoImages.NOT_AN_IMAGE
        if not code.get("ImageUri"):
            raise StaleRead("Lambda does not say which image the function has")

        states = {function.get("State"), function.get("LastUpdateStatus")}
        phase = Phase.DEPLOYING if states & {"Pending", "InProgress"} else Phase.RUNNING
        modified_at = parse_time(function.get("LastModified"))
        digest = pinned_digest(code.get("ResolvedImageUri", ""))
        return Observation(
            arn=function["FunctionArn"],
            release=Release("", {MAIN: code["ImageUri"]}, started_at=modified_at),
            phase=Phase.FAILED if "Failed" in states else phase,
            # No event and no listing tells when an update has finished.
            fingerprint="" if phase is Phase.DEPLOYING else _fingerprint(function),
            digests={MAIN: digest} if digest else {},
            as_of=modified_at or 0,
        )

    def variables_of(self, workload: Workload, arn: str) -> Mapping[str, str] | None:
        try:
            function = self.aws.lambda_.get_function_configuration(FunctionName=workload.names[0])
        except ClientError as error:
            if error_code(error) == "ResourceNotFoundException":
                return None
            raise
        return (
            None
            if dig(function, "Environment", "Error")
            else strings_at(function, "Environment", "Variables")
        )

    def code_of(self, workload: Workload, version: str | None = None) -> Code | None:
        found = lambda_versions.read_if_any(self.aws, workload.names[0], version or lambda_versions.LATEST)
        return Code(found.code[0], found.code[1:]) if found else None

    def survey(self, scope: Scope) -> Fingerprints:
        return {_workload(name): found for name, found in list_functions(self.aws).items() if found}


def _fingerprint(function: FunctionConfigurationTypeDef) -> str:
    return f"{function.get('CodeSha256')} {function.get('LastModified')}"
