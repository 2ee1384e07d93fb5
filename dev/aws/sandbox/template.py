"""template.yaml, with its intrinsic functions worked out for given settings."""

import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from aws.services.api import Json

ROOT = Path(__file__).resolve().parents[3]
ACCOUNT, REGION = "123456789012", "us-east-1"
_NO_VALUE = object()
_ARNS = {
    "AWS::DynamoDB::Table": "dynamodb:{}:table/{}",
    "AWS::Events::Rule": "events:{}:rule/{}",
    "AWS::Logs::LogGroup": "logs:{}:log-group:{}:*",
    "AWS::Serverless::Function": "lambda:{}:function:{}",
    "AWS::SNS::Topic": "sns:{}:{}",
    "AWS::SQS::Queue": "sqs:{}:{}",
}


class _Loader(yaml.CSafeLoader):
    """Reads `!Sub text` as `{"Fn::Sub": text}`, and so on."""


def _intrinsic(loader: Any, tag: str, node: yaml.Node) -> Json:
    is_list = isinstance(node, yaml.SequenceNode)
    value = loader.construct_sequence(node, deep=True) if is_list else loader.construct_scalar(node)
    return {tag if tag == "Ref" else f"Fn::{tag}": value}


yaml.add_multi_constructor("!", _intrinsic, Loader=_Loader)


@cache
def source() -> Json:
    return dict(yaml.load((ROOT / "template.yaml").read_text(), _Loader))


class Template:
    """A resource's physical name is its logical one."""

    def __init__(self, partition: str = "aws", **settings: str) -> None:
        self.partition = partition
        self.values: Json = {name: str(spec["Default"]) for name, spec in source()["Parameters"].items()}
        self.values |= settings | {
            "AWS::AccountId": ACCOUNT,
            "AWS::Region": REGION,
            "AWS::Partition": partition,
            "AWS::StackName": "asdeployed",
            "AWS::URLSuffix": "amazonaws.com",
            "AWS::NoValue": _NO_VALUE,
        }
        self.resources: Json = {
            name: self.resolve(resource)
            for name, resource in source()["Resources"].items()
            if "Condition" not in resource or self.holds(resource["Condition"])
        }

    def properties(self, name: str) -> Json:
        return dict(self.resources[name].get("Properties", {}))

    def of_type(self, kind: str) -> dict[str, Json]:
        return {name: self.properties(name) for name, each in self.resources.items() if each["Type"] == kind}

    @cached_property
    def functions(self) -> dict[str, Json]:
        """By the name of the folder that holds the handler, each with its `Name` and all its `Variables`."""
        defaults = self.resolve(source()["Globals"]["Function"])
        functions = {}
        for name, own in self.of_type("AWS::Serverless::Function").items():
            variables = defaults["Environment"]["Variables"] | own.get("Environment", {}).get("Variables", {})
            functions[Path(own["CodeUri"]).name] = defaults | own | {"Name": name, "Variables": variables}
        return functions

    def statements(self, function: str) -> list[Json]:
        """All that the function's role allows."""
        role = self.properties(self.functions[function]["Role"].rpartition("/")[2])
        policies = role["Policies"] + [self.properties(name) for name in role.get("ManagedPolicyArns", [])]
        return [statement for policy in policies for statement in policy["PolicyDocument"]["Statement"]]

    def arn(self, name: str) -> str:
        kind = source()["Resources"][name]["Type"]
        if kind == "AWS::IAM::Role":
            return f"arn:{self.partition}:iam::{ACCOUNT}:role/{name}"
        return f"arn:{self.partition}:" + _ARNS[kind].format(f"{REGION}:{ACCOUNT}", name)

    def holds(self, condition: str) -> bool:
        return bool(self.resolve(source()["Conditions"][condition]))

    def resolve(self, node: Any) -> Any:
        if isinstance(node, list):
            return [item for item in map(self.resolve, node) if item is not _NO_VALUE]
        if not isinstance(node, dict):
            return node
        name = next(iter(node), "")
        if len(node) != 1 or not (name == "Ref" or name.startswith("Fn::")):
            resolved = {key: self.resolve(value) for key, value in node.items()}
            return {key: value for key, value in resolved.items() if value is not _NO_VALUE}
        if name == "Fn::If":
            condition, then, otherwise = node[name]
            return self.resolve(then if self.holds(condition) else otherwise)
        functions: dict[str, Callable[[Any], Any]] = {
            "Ref": self._ref,
            "Fn::GetAtt": self._ref,
            "Fn::Sub": self._sub,
            "Fn::Join": lambda given: given[0].join(given[1]),
            "Fn::Split": lambda given: given[1].split(given[0]),
            "Fn::Equals": lambda given: given[0] == given[1],
            "Fn::And": all,
            "Fn::Not": lambda given: not given[0],
        }
        return functions[name](self.resolve(node[name]))

    def _ref(self, name: str) -> Any:
        if name in self.values:
            return self.values[name]
        name, _, attribute = name.partition(".")
        kind = source()["Resources"][name]["Type"]
        if attribute == "Arn" or kind == "AWS::SNS::Topic":
            return self.arn(name)
        is_url = kind == "AWS::SQS::Queue" and not attribute
        return f"https://sqs.{REGION}.amazonaws.com/{ACCOUNT}/{name}" if is_url else name

    def _sub(self, given: Any) -> str:
        text, local = (given, {}) if isinstance(given, str) else given
        return re.sub(r"\$\{(.+?)\}", lambda m: local[m[1]] if m[1] in local else self._ref(m[1]), text)
