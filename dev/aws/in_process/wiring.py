"""How template.yaml configures, permits and connects the functions, for given parameters."""

from functools import cache
from typing import NamedTuple

from asdeployed.aws.settings import Settings
from aws.sandbox.patterns import matches
from aws.sandbox.template import REGION, Template
from aws.services.api import Json

from . import iam

COMMAND_LINE = "command line"
READ_ONLY = "read only"
"""Two roles, beside those that are named after their functions."""


class QueueSettings(NamedTuple):
    visibility_timeout: int
    max_receives: int
    batch_size: int
    concurrency: int


class Wiring:
    """A function goes by the name of its folder."""

    def __init__(self, template: Template) -> None:
        self.template = template
        self.functions = functions = template.functions
        self.settings = {
            function: Settings.from_environment(spec["Variables"] | {"AWS_REGION": REGION})
            for function, spec in functions.items()
        }
        queue = template.properties("Queue")
        (trigger,) = (event["Properties"] for event in functions["reconcile"]["Events"].values())
        self.queue = QueueSettings(
            queue["VisibilityTimeout"],
            queue["RedrivePolicy"]["maxReceiveCount"],
            trigger["BatchSize"],
            trigger["ScalingConfig"]["MaximumConcurrency"],
        )
        schedule = template.properties("SweepRule")["ScheduleExpression"]
        self.sweep_interval = 60 * int(schedule.removeprefix("rate(").removesuffix(" minutes)"))
        self._rules = [
            (rule["EventPattern"], self.function_named(target["Arn"]))
            for rule in template.of_type("AWS::Events::Rule").values()
            if "EventPattern" in rule
            for target in rule["Targets"]
        ]
        self.roles = {function: iam.Role(function, template.statements(function)) for function in functions}
        for role, policy in ((COMMAND_LINE, "CommandLinePolicy"), (READ_ONLY, "ReadOnlyPolicy")):
            statements = template.properties(policy)["PolicyDocument"]["Statement"]
            self.roles[role] = iam.Role(role, statements, withheld=("lambda:GetFunction",))

    def function_named(self, name_or_arn: str) -> str:
        name = name_or_arn.rpartition(":")[2]
        return {spec["Name"]: function for function, spec in self.functions.items()}[name]

    def targets(self, event: Json) -> list[str]:
        """The functions to which the rules send the event."""
        return [function for pattern, function in self._rules if matches(pattern, event)]


@cache
def wiring(**parameters: str) -> Wiring:
    return Wiring(Template(**parameters))
