"""Our messages are written for Terraform. This says them again for Pulumi."""

import re

_ADOPT = " (`asdeployed adopt` makes the edit)"
_THE_CALL = "`keep_deployed_images()` or `keepDeployedImages()`"
# Of two that start at the same word, the first counts.
_PULUMIS = {
    f"Have Terraform read the deployed image{_ADOPT}": f"Call {_THE_CALL} at the top of the program",
    f"have Terraform read it{_ADOPT}": f"call {_THE_CALL} at the top of the program",
    f"Have Terraform read what runs instead of what is newest{_ADOPT}": f"Call {_THE_CALL} instead",
    f"Feed it from the `lambda-alias` module{_ADOPT}": (
        "Name `functionVersion` and `routingConfig` in `ignoreChanges`"
    ),
    "The task definition is not in this state, and another state's output is only as new as its last apply. "
    f"Call `ecs-task-definition` here, beside the resource{_ADOPT}": (
        f"Call {_THE_CALL} at the top of the program, which must also declare the task definition"
    ),
    f"use our module{_ADOPT}": f"call {_THE_CALL}",
    "`asdeployed adopt --write {workload}`": _THE_CALL,
    "run `asdeployed adopt`": f"call {_THE_CALL}",
    "use our ECS module": f"call {_THE_CALL}",
    "take variables from our module's `environment`, with": "name them in",
    "First apply what it needs, with -target, and check again": (
        "A secret hides it in the same way. If the program is protected, preview it with --show-sames"
    ),
    "with a `removed` block": "with `pulumi state delete`",
    "`skip_destroy = true`": "`skipDestroy`",
    "`ignore_changes`": "`ignoreChanges`",
    "`deploy_owned_*` inputs": "`deploy_owned_*` options",
    "terraform apply": "pulumi up",
    "Terraform": "Pulumi",
    "Our module": "Our package",
    "our module": "our package",
    "our module's": "our package's",
    "this module": "this package",
    "the configuration": "the program",
    "The configuration": "The program",
    "applies that configuration": "updates that stack",
    "Plan again": "Run it again",
    "plan again": "run it again",
    "The plan": "The update",
    "the plan": "the update",
    "before you apply": "before you update",
    "do not apply": "do not update",
    "First apply": "First set",
    "until apply": "until the update",
    "An apply": "An update",
    "one apply": "one update",
    "that apply": "that update",
    "the apply": "the update",
    "last apply": "last update",
    "next apply": "next update",
}
# Whole words only: an image or a workload's id has no space in it.
_TERRAFORMS = re.compile(rf"(?<!\S)({'|'.join(map(re.escape, _PULUMIS))})(?='s |[.,:]?(\s|\Z))")
_IGNORED = re.compile(r"`lifecycle \{ ignore_changes = \[(default_)?action\] \}`")


def for_pulumi(message: str) -> str:
    message = _IGNORED.sub(
        lambda found: f"`{'defaultActions' if found[1] else 'actions'}` to `ignoreChanges`", message
    )
    return _TERRAFORMS.sub(lambda found: _PULUMIS[found[1]], message)


def is_pulumis(address: str) -> bool:
    return address.startswith("urn:pulumi:")
