"""A listener or a rule that CodeDeploy switches. Putting it back would send the traffic to no tasks."""

import json

from asdeployed.lookup.pulumi.asked import Asked, Edit, Given
from asdeployed.model.documents import dig, list_at, text_at
from asdeployed.platforms.ecs import services
from asdeployed.states.pulumi.spelling import DEPLOYMENT_GROUP

ACTIONS = {
    f"aws:{module}/{name}": actions
    for module in ("alb", "lb")
    for name, actions in (("listener:Listener", "defaultActions"), ("listenerRule:ListenerRule", "actions"))
}
_ONLY_FORWARDS = {"type", "targetGroupArn", "order"}


def decide(asked: Asked) -> Given:
    name = ACTIONS[asked.question.type]
    now, before = asked.inputs.get(name), dig(asked.last, "inputs", name)
    for group in asked.related(DEPLOYMENT_GROUP):
        pair = list_at(group, "outputs", "loadBalancerInfo", "targetGroupPairInfo", "targetGroups")
        groups = [f":targetgroup/{text_at(each, 'name')}/" for each in pair]
        if not all(any(each in json.dumps(side) for each in groups) for side in (now, before)):
            continue
        # Ignoring any more than that would drop the program's own changes.
        action = dig(now, 0)
        if (
            len(list_at(now)) == len(list_at(before)) == 1
            and isinstance(action, dict)
            and action.keys() <= _ONLY_FORWARDS
        ):
            serving = _serving(asked, dig(group, "outputs", "ecsService"))
            edits = [Edit((name,), [action | {"targetGroupArn": serving}])] if serving else []
            return Given(edits, asked.ignoring([name], ()))
        warning = (
            "It is not protected, since it does more than forward. CodeDeploy switches its target group, "
            f"and an update after a refresh would switch that back. Name `{name}` in `ignoreChanges`."
        )
        return Given(warnings=[] if name in asked.question.ignoring else [warning])
    return Given()


def _serving(asked: Asked, service: object) -> str:
    """The target group of the service's primary task set, for a replacement."""
    described = services.describe(
        asked.aws, text_at(service, "clusterName"), [text_at(service, "serviceName")]
    )
    primary = (
        each for found in described for each in found.get("taskSets", []) if each["status"] == "PRIMARY"
    )
    return text_at(next(primary, None), "loadBalancers", 0, "targetGroupArn")
