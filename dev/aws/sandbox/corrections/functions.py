"""Lambda functions: the digest of an image, provisioned concurrency, and Lambda's own events."""

from urllib.parse import parse_qsl, unquote, urlsplit

from asdeployed.model.documents import text_at
from aws.services import function_events
from aws.services.api import AwsError, Json
from aws.services.images import ECR_HOST, Reference
from aws.services.provisioned_concurrency import ProvisionedConcurrency
from aws.services.world import World

from ..environment import ACCOUNT, REGION
from ..upstream import Reply, Request, Upstream


class Corrections:
    def __init__(self, upstream: Upstream, world: World) -> None:
        self._upstream = upstream
        self._world = world
        self._digests: dict[tuple[str, str], str] = {}  # By function and version.
        self._provisioned = ProvisionedConcurrency(world, world.start)

    def create_function(self, request: Request) -> Reply:
        return self._set_code("CreateFunction", request, request.json().get("Code", {}).get("ImageUri"))

    def update_function_code(self, request: Request) -> Reply:
        return self._set_code("UpdateFunctionCode", request, request.json().get("ImageUri"))

    def publish_version(self, request: Request) -> Reply:
        reply = self._upstream.send(request)
        version = reply.json()
        if version.get("PackageType") == "Image":
            name = _unqualified(version)
            self._digests[name, version["Version"]] = self._digests.get((name, "$LATEST"), "")
        return self._announced("PublishVersion", self._with_digests(reply))

    def update_function_configuration(self, request: Request) -> Reply:
        return self._announced("UpdateFunctionConfiguration", self.get_function(request))

    def delete_function(self, request: Request) -> Reply:
        reply = self._upstream.send(request)
        if reply.ok:
            self._provisioned.forget(_function(request), _qualifier(request) or None)
            function_events.announce(self._world, "DeleteFunction", _function(request), _qualifier(request))
        return reply

    def get_function(self, request: Request) -> Reply:
        return self._with_digests(self._upstream.send(request))

    get_function_configuration = list_functions = list_versions_by_function = get_function

    def create_alias(self, request: Request) -> Reply:
        reply = self._upstream.send(request)
        if not reply.ok:
            return reply
        return reply.with_json(self._provisioned.pointed(_function(request), reply.json()))

    update_alias = create_alias

    def get_alias(self, request: Request) -> Reply:
        reply = self._upstream.send(request)
        return (
            reply.with_json(self._provisioned.shown(_function(request), reply.json())) if reply.ok else reply
        )

    def list_aliases(self, request: Request) -> Reply:
        reply = self._upstream.send(request)
        if not reply.ok:
            return reply
        aliases = [self._provisioned.shown(_function(request), each) for each in reply.json()["Aliases"]]
        return reply.with_json(reply.json() | {"Aliases": aliases})

    def delete_alias(self, request: Request) -> Reply:
        reply = self._upstream.send(request)
        if reply.ok:
            self._provisioned.forget(_function(request), _path(request)[-1])
        return reply

    def put_provisioned_concurrency_config(self, request: Request) -> Reply:
        reply, executions = self._upstream.send(request), request.json()["ProvisionedConcurrentExecutions"]
        if not reply.ok:
            return reply
        return reply.with_json(self._provisioned.put(_function(request), _qualifier(request), executions))

    def get_provisioned_concurrency_config(self, request: Request) -> Reply:
        """With no qualifier it is the listing. ministack only checks IAM, and that the function exists."""
        reply, function, qualifier = self._upstream.send(request), _function(request), _qualifier(request)
        if isinstance(outcome := reply.outcome(), AwsError) and "ProvisionedConcurrency" not in outcome.code:
            return reply
        return Reply.of(
            self._provisioned.get(function, qualifier) if qualifier else self._provisioned.listed(function)
        )

    def delete_provisioned_concurrency_config(self, request: Request) -> Reply:
        reply = self._upstream.send(request)
        if reply.ok:
            self._provisioned.delete(_function(request), _qualifier(request))
        return reply

    def _set_code(self, action: str, request: Request, image: str | None) -> Reply:
        if not image:
            return self._announced(action, self._upstream.send(request))
        digest = self._world.digest(image, about=image) or self._digest_elsewhere(image)
        if not digest:
            message = f"Source image {image} does not exist. Provide a valid source image."
            raise AwsError("InvalidParameterValueException", message)
        reply = self._upstream.send(request)
        if reply.ok and not request.json().get("DryRun"):
            for version in ("$LATEST", reply.json()["Version"]):
                self._digests[_unqualified(reply.json()), version] = digest
        return self._announced(action, self._with_digests(reply))

    def _digest_elsewhere(self, image: str) -> str:
        """In another account's or region's registry. An account's number is its root's key."""
        reference = Reference.parse(image)
        found = ECR_HOST.fullmatch(reference.host)
        if not found or reference.is_in_ecr_of(ACCOUNT, REGION):
            return ""
        asked = {"repositoryName": reference.repository, "imageIds": [{"imageTag": reference.tag}]}
        reply = self._upstream.ask("ecr", "BatchGetImage", asked, found[1], found[2])
        return text_at(reply.json(), "images", 0, "imageId", "imageDigest")

    def _announced(self, action: str, reply: Reply) -> Reply:
        if reply.ok:
            function_events.announce(
                self._world, action, reply.json()["FunctionName"], reply.json()["Version"]
            )
        return reply

    def _with_digests(self, reply: Reply) -> Reply:
        if not reply.ok:
            return reply
        document = reply.json()
        listed = document.get("Functions", document.get("Versions"))
        for configuration in [document.get("Configuration", document)] if listed is None else listed:
            if digest := self._digest(configuration):
                configuration["CodeSha256"] = digest.removeprefix("sha256:")
                if code := document.get("Code"):
                    image = Reference.parse(code["ImageUri"])
                    code["ResolvedImageUri"] = f"{image.host}/{image.repository}@{digest}"
        return reply.with_json(document)

    def _digest(self, configuration: Json) -> str | None:
        if configuration.get("PackageType") != "Image":
            return None
        return self._digests.get((_unqualified(configuration), configuration["Version"]))


def _unqualified(configuration: Json) -> str:
    return ":".join(configuration["FunctionArn"].split(":")[:7])


def _path(request: Request) -> list[str]:
    return [unquote(part) for part in urlsplit(request.path).path.strip("/").split("/")]


def _function(request: Request) -> str:
    return _path(request)[2].rpartition(":function:")[2].partition(":")[0]


def _qualifier(request: Request) -> str:
    in_name = _path(request)[2].rpartition(":function:")[2].partition(":")[2]
    return dict(parse_qsl(urlsplit(request.path).query)).get("Qualifier", in_name)
