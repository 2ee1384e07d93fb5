"""App Runner services that run an image."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from botocore.exceptions import ClientError

from asdeployed.aws.clients import pages_without_paginator
from asdeployed.aws.errors import error_code, is_transient
from asdeployed.model.arns import parse_arn
from asdeployed.model.documents import strings_at, text_at
from asdeployed.model.events import Event, EventSource, NotUnderstood
from asdeployed.model.ids import Scope, Workload
from asdeployed.model.records import Record
from asdeployed.model.releases import NoImages, Observation, Phase, Release, StaleRead
from asdeployed.model.requests import ReconcileRequest
from asdeployed.platforms.base import (
    MAIN,
    Actions,
    Attributes,
    DeclaredImages,
    Fingerprints,
    NotOffered,
    Platform,
    Rates,
    ResourceType,
)

if TYPE_CHECKING:
    from mypy_boto3_apprunner.type_defs import OperationSummaryTypeDef

# App Runner is closed to new customers and will reach no more regions.
REGIONS = (
    *("us-east-1", "us-east-2", "us-west-2", "eu-central-1", "eu-west-1", "eu-west-2", "eu-west-3"),
    *("ap-south-1", "ap-southeast-1", "ap-southeast-2", "ap-northeast-1"),
)
DEPLOYS = ("CREATE_SERVICE", "UPDATE_SERVICE", "START_DEPLOYMENT")
OPEN = ("PENDING", "IN_PROGRESS", "ROLLBACK_IN_PROGRESS")


def _service(attributes: Attributes) -> DeclaredImages:
    image = text_at(attributes, "source_configuration", 0, "image_repository", 0, "image_identifier")
    workload = AppRunner.workload(attributes.get("service_name"))
    return DeclaredImages(workload, text_at(attributes, "arn"), {MAIN: image} if image else {})


SERVICE = ResourceType(
    "aws_apprunner_service",
    _service,
    argument="image_identifier",
    named_by=("service_name",),
    paths=lambda _: {MAIN: ("source_configuration", "image_repository", "image_identifier")},
    block="source_configuration",
    variables=(
        *("source_configuration", 0, "image_repository", 0),
        *("image_configuration", 0, "runtime_environment_variables"),
    ),
    sends_image=frozenset({"source_configuration"}),
    redeploys=frozenset(
        {
            "auto_scaling_configuration_arn",
            "health_check_configuration",
            "instance_configuration",
            "network_configuration",
            "observability_configuration",
        }
    ),
)
_READS = ("apprunner:ListServices", "apprunner:DescribeService", "apprunner:ListOperations")


class AppRunner(Platform):
    kind = "apprunner"
    id_parts = ("service",)
    arn_forms = (r"apprunner:service/(?P<service>[^/]+)(/[^/]+)?",)
    events = (
        EventSource(
            "aws.apprunner",
            detail_types=("AppRunner Service Status Change", "AppRunner Service Operation Status Change"),
            calls=("CreateService", "UpdateService", "DeleteService", "StartDeployment"),
        ),
    )
    actions = Actions(observe=_READS, survey=_READS)
    rates = {"apprunner": Rates(sweep=4, command_line=5)}
    announces_deploys = True
    resources = (SERVICE,)

    def requests(self, event: Event) -> list[ReconcileRequest]:
        # The detail's fields have been spelt in two ways, so the ARN is the safer source.
        arn = parse_arn(
            event.resource or event.request("serviceArn") or event.response("service", "serviceArn")
        )
        name = arn.resource.split("/")[1:2] if arn else [event.request("serviceName")]
        if not any(name):
            raise NotUnderstood("it names no service")
        return [ReconcileRequest(self.workload(*name), by=event.caller(event.response("operationId")))]

    def observe(self, workload: Workload, known: Record | None) -> Observation | NoImages:
        seen = self._observe(known.arn, known) if known and known.arn else NoImages.ABSENT
        # A service that is created again has a new ARN.
        if seen is NoImages.ABSENT and (arn := self._arns().get(workload)):
            seen = self._observe(arn, None)
        if isinstance(seen, Observation) and not (known and known.release == seen.release):
            self._require_same_image(seen)
        return seen

    def variables_of(self, workload: Workload, arn: str) -> Mapping[str, str] | None:
        try:
            source = self.aws.apprunner.describe_service(ServiceArn=arn)["Service"]["SourceConfiguration"]
        except ClientError as error:
            if error_code(error) == "ResourceNotFoundException":
                return None
            raise
        return strings_at(source, "ImageRepository", "ImageConfiguration", "RuntimeEnvironmentVariables")

    def survey(self, scope: Scope) -> Fingerprints:
        survey: Fingerprints = {}
        for workload, arn in self._arns().items():
            try:
                seen = self._observe(arn, None)
            except StaleRead:
                seen = NoImages.BUSY
            survey[workload] = seen if isinstance(seen, NoImages) else seen.fingerprint
        return survey

    def _require_same_image(self, seen: Observation) -> None:
        """The image was read before the operations, and a whole update may have fallen in between."""
        service = self.aws.apprunner.describe_service(ServiceArn=seen.arn)["Service"]
        image = text_at(service, "SourceConfiguration", "ImageRepository", "ImageIdentifier")
        if image != seen.release.images[MAIN]:
            raise StaleRead("App Runner's image changed while we read it")

    def _arns(self) -> dict[Workload, str]:
        if self.account_region.region not in REGIONS:
            raise NotOffered(f"App Runner is not offered in {self.account_region.region}")
        try:
            return {
                self.workload(service["ServiceName"]): service["ServiceArn"]
                for page in pages_without_paginator(self.aws.apprunner.list_services, MaxResults=20)
                for service in page["ServiceSummaryList"]
                if service["Status"] != "DELETED"
            }
        except ClientError as error:
            if is_transient(error):
                raise
            # AWS does not document which error an account without App Runner gets.
            raise NotOffered(f"App Runner refuses to list its services ({error_code(error)})") from error

    def _observe(self, arn: str, known: Record | None) -> Observation | NoImages:
        try:
            service = self.aws.apprunner.describe_service(ServiceArn=arn)["Service"]
            if service["Status"] == "DELETED":
                return NoImages.ABSENT
            if "ImageRepository" not in service["SourceConfiguration"]:
                return NoImages.NOT_AN_IMAGE
            reply = self.aws.apprunner.list_operations(ServiceArn=arn, MaxResults=20)
        except ClientError as error:
            if error_code(error) == "ResourceNotFoundException":
                return NoImages.ABSENT
            raise

        operations = reply["OperationSummaryList"]
        if _is_busy(service["Status"], operations):
            return NoImages.BUSY

        images = {MAIN: service["SourceConfiguration"]["ImageRepository"]["ImageIdentifier"]}
        deploys = [operation for operation in operations if operation["Type"] in DEPLOYS]
        standing = next(
            (d for d in deploys if d["Status"] == "SUCCEEDED" or d["Type"] == "CREATE_SERVICE"), None
        )
        last = deploys[0] if deploys else None
        failed = service["Status"] == "CREATE_FAILED" or (last and last["Status"] == "ROLLBACK_FAILED")
        if standing:
            release = _release(standing, images)
        elif known and known.images == images:
            release = known.release
        else:
            release = Release(service["ServiceId"], images)
        return Observation(
            arn=arn,
            release=release,
            phase=Phase.FAILED if failed else Phase.RUNNING,
            fingerprint=f"{service['ServiceId']} {last and last['Id']} {images[MAIN]}",
            # No API tells which image an update that was undone had asked for.
            undone=_release(last, {}) if last and last is not standing and not failed else None,
            as_of=max((operation["StartedAt"].timestamp() for operation in operations), default=0),
        )


def _is_busy(status: str, operations: list[OperationSummaryTypeDef]) -> bool:
    """Which image a service shows during an operation is not documented, so none is taken."""
    if operations and operations[0]["Status"] in OPEN:
        return True
    if status == "OPERATION_IN_PROGRESS":
        raise StaleRead("App Runner shows an operation in progress but lists none")
    if operations and (operations[0]["Type"], operations[0]["Status"]) == ("DELETE_SERVICE", "SUCCEEDED"):
        raise StaleRead("App Runner deleted the service while we read it")
    return False


def _release(operation: OperationSummaryTypeDef, images: dict[str, str]) -> Release:
    return Release(operation["Id"], images, started_at=operation["StartedAt"].timestamp())
