"""All that the Pulumi packages decide, so that they only carry it. docs/pulumi.md has the outcomes.

One rule holds for every resource: write what it should run, and also ignore that while there is nothing to
ship. Ignoring keeps a preview empty. Writing is for a replacement, which does not honour `ignoreChanges`.
"""

from dataclasses import asdict
from typing import Any

from asdeployed.aws.clients import Aws
from asdeployed.aws.request_parsing import BadRequest
from asdeployed.lookup.observer import Observer
from asdeployed.lookup.pulumi import listeners, one_image, services, task_definitions
from asdeployed.lookup.pulumi.asked import Asked
from asdeployed.lookup.questions import WhatToGive
from asdeployed.model.wording import for_pulumi
from asdeployed.states.pulumi import spelling

_DECIDERS = {
    spelling.TASK_DEFINITION: task_definitions.decide,
    spelling.SERVICE: services.decide,
    **dict.fromkeys(one_image.KINDS, one_image.decide),
    **dict.fromkeys(listeners.ACTIONS, listeners.decide),
}


def what_to_give(aws: Aws, observer: Observer, question: WhatToGive) -> dict[str, Any]:
    if question.type not in _DECIDERS:
        raise BadRequest("This version of the stack does not protect that type. Upgrade the stack.")
    return {"answer": "decided", **asdict(_DECIDERS[question.type](Asked(aws, observer, question)))}


def reworded(reply: dict[str, Any]) -> dict[str, Any]:
    return reply | {
        "message": for_pulumi(reply["message"]),
        "warnings": list(map(for_pulumi, reply.get("warnings", []))),
    }
