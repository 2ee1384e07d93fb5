"""Stands in for Pulumi's `aws` plugin. The Terraform provider, which that one wraps too, makes every diff
and every call. Only the names, the generated names and `ignoreChanges` are ours.
"""

import json
import os
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

from .provider import UNKNOWN, Block, TerraformProvider, fields_of, packed, unpacked
from .translation import Values, is_alike, property_name, proposed, to_provider, to_pulumi

TYPES = {
    "aws:apprunner/service:Service": "aws_apprunner_service",
    "aws:codedeploy/application:Application": "aws_codedeploy_app",
    "aws:codedeploy/deploymentGroup:DeploymentGroup": "aws_codedeploy_deployment_group",
    "aws:ecs/service:Service": "aws_ecs_service",
    "aws:ecs/taskDefinition:TaskDefinition": "aws_ecs_task_definition",
    "aws:lambda/alias:Alias": "aws_lambda_alias",
    "aws:lambda/function:Function": "aws_lambda_function",
    "aws:lambda/getInvocation:getInvocation": "data.aws_lambda_invocation",
    "aws:lambda/invocation:Invocation": "aws_lambda_invocation",
    "aws:lb/listener:Listener": "aws_lb_listener",
    "aws:ssm/getParametersByPath:getParametersByPath": "data.aws_ssm_parameters_by_path",
    "aws:ssm/parameter:Parameter": "aws_ssm_parameter",
}
_NAMED_BY_PULUMI = ("aws_codedeploy_app", "aws_ecs_service", "aws_lambda_function", "aws_ssm_parameter")


def _type_of(urn: str) -> str:
    return TYPES[urn.split("::")[2].rpartition("$")[2]]


def _struct(values: Values) -> Struct:
    return ParseDict(values, Struct())


def _ignoring(paths: list[str], olds: Values, news: Values) -> Values:
    """The engine has put the old inputs there. The real plugin takes the old outputs."""
    for *steps, name in (path.split(".") for path in paths):
        old, new = olds, news
        for step in steps:
            old, new = old.get(step) or {}, new.get(step) or {}
        new[name] = old.get(name)
    return news


def _refreshed(inputs: Any, outputs: Any) -> Any:
    """A refresh also copies what is live into those inputs that were given."""
    if not (isinstance(inputs, dict) and isinstance(outputs, dict)):
        return outputs
    return {k: v if k == "__defaults" else _refreshed(v, outputs.get(k)) for k, v in inputs.items()}


class Change:
    def __init__(self, plugin: "Plugin", urn: str, olds: Values | None, news: Values | None) -> None:
        self._call, self._type = plugin.provider.call, _type_of(urn).encode()
        self.block = plugin.schemas[_type_of(urn)]
        self.prior = None if olds is None else to_provider(self.block, olds)
        self.configured = None if news is None else to_provider(self.block, plugin.defaults | news)
        self._private = b64decode((olds or {}).get("__meta", ""))
        self.planned: Any = None
        self.forcing: set[str] = set()
        if self.configured:
            wanted = proposed(self.block, self.prior, self.configured)
            reply = self._call("PlanResourceChange", 4, *self._request(wanted))
            self.planned, self._private = unpacked(reply[1]), b"".join(reply[3])
            self.forcing = {fields_of(fields_of(path)[1][0])[1][0].decode() for path in reply[2]}

    def made(self, is_preview: bool) -> Values:
        if is_preview:
            return self._outputs(self.planned, b"")
        reply = self._call("ApplyResourceChange", 3, *self._request(self.planned))
        return self._outputs(unpacked(reply[1]), b"".join(reply[2]))

    def read(self) -> Values:
        reply = self._call("ReadResource", 2, self._type, packed(self.prior), self._private)
        return self._outputs(unpacked(reply[1]), b"".join(reply[3]))

    def _request(self, new: Values | None) -> list[bytes]:
        return [self._type, packed(self.prior), packed(new), packed(self.configured), self._private]

    def _outputs(self, state: Values | None, private: bytes) -> Values:
        return to_pulumi(self.block, state) | {"__meta": b64encode(private).decode()} if state else {}


class Plugin(provider_pb2_grpc.ResourceProviderServicer):
    """The engine starts one for each provider."""

    def __init__(self, socket: str, schemas: Path) -> None:
        self.provider, self._schemas = TerraformProvider(socket), schemas
        self.defaults: Values = {}

    @cached_property
    def schemas(self) -> dict[str, Block]:
        return dict(json.loads(self._schemas.read_text()))

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo(version="7.999.0")

    def Configure(self, request: Any, context: Any) -> Any:
        self.defaults = {k: v for k, v in MessageToDict(request.args).items() if k == "region"}
        # It accepts no secrets, so the engine unwraps them, and marks the outputs of the same names.
        return provider_pb2.ConfigureResponse(supportsPreview=True)

    def Cancel(self, request: Any, context: Any) -> Any:
        return Empty()

    def Check(self, request: Any, context: Any) -> Any:
        news: Values = MessageToDict(request.news) | {"__defaults": []}
        if _type_of(request.urn) in _NAMED_BY_PULUMI and "name" not in news:
            generated = f"{request.urn.split('::', 3)[3]}-{request.randomSeed.hex()[:7]}"
            news |= {"name": MessageToDict(request.olds).get("name", generated), "__defaults": ["name"]}
        return provider_pb2.CheckResponse(inputs=_struct(news))

    def Diff(self, request: Any, context: Any) -> Any:
        change = self._update(request)
        prior, configured = change.prior or {}, change.configured or {}
        changed = {name for name, value in change.planned.items() if not is_alike(value, prior[name])}
        given = {n for n in changed if change.planned[n] is not UNKNOWN or configured[n] is not None}
        replaces = sorted(property_name(change.block, name) for name in change.forcing & changed - {"id"})
        has_own_name = _type_of(request.urn) in _NAMED_BY_PULUMI and not request.news["__defaults"]
        return provider_pb2.DiffResponse(
            changes=provider_pb2.DiffResponse.DIFF_SOME if changed else provider_pb2.DiffResponse.DIFF_NONE,
            diffs=sorted(property_name(change.block, name) for name in given),
            replaces=replaces,
            deleteBeforeReplace=bool(replaces and has_own_name),
        )

    def Create(self, request: Any, context: Any) -> Any:
        outputs = Change(self, request.urn, None, MessageToDict(request.properties)).made(request.preview)
        return provider_pb2.CreateResponse(
            id="" if request.preview else outputs["id"], properties=_struct(outputs)
        )

    def Update(self, request: Any, context: Any) -> Any:
        return provider_pb2.UpdateResponse(properties=_struct(self._update(request).made(request.preview)))

    def Delete(self, request: Any, context: Any) -> Any:
        Change(self, request.urn, MessageToDict(request.properties), None).made(is_preview=False)
        return Empty()

    def Read(self, request: Any, context: Any) -> Any:
        if not (outputs := Change(self, request.urn, MessageToDict(request.properties), None).read()):
            return provider_pb2.ReadResponse()
        inputs = _refreshed(MessageToDict(request.inputs), outputs)
        return provider_pb2.ReadResponse(id=request.id, properties=_struct(outputs), inputs=_struct(inputs))

    def Invoke(self, request: Any, context: Any) -> Any:
        block, name = self.schemas[TYPES[request.tok]], TYPES[request.tok].removeprefix("data.")
        given = to_provider(block, self.defaults | MessageToDict(request.args))
        reply = self.provider.call("ReadDataSource", 2, name.encode(), packed(given))
        fields: Values = {"return": _struct(to_pulumi(block, unpacked(reply[1])))}
        return provider_pb2.InvokeResponse(**fields)

    def _update(self, request: Any) -> Change:
        olds = MessageToDict(request.olds)
        return Change(
            self, request.urn, olds, _ignoring(request.ignoreChanges, olds, MessageToDict(request.news))
        )


if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor(32))
    plugin = Plugin(os.environ["STAND_IN_SOCKET"], Path(os.environ["STAND_IN_SCHEMAS"]))
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(plugin, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    server.wait_for_termination()
