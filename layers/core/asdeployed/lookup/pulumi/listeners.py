"""A listener or a rule that CodeDeploy switches. Putting it back would send the traffic to no tasks."""

import json

from asdeployed.lookup.pulumi.asked import Asked, Given
from asdeployed.model.documents import dig, list_at, text_at
from asdeployed.states.pulumi.spelling import DEPLOYMENT_GROUP

ACTIONS = {
    f"aws:{module}/{name}": actions
    for module in ("alb", "lb")
    for name, actions in (("listener:Listener", "defaultActions"), ("listenerRule:ListenerRule", "actions"))
}


def decide(asked: Asked) -> Given:
    name = ACTIONS[asked.question.type]
    now, before = asked.inputs.get(name), dig(asked.last, "inputs", name)
    for group in asked.related(DEPLOYMENT_GROUP):
        pair = list_at(group, "outputs", "loadBalancerInfo", "targetGroupPairInfo", "targetGroups")
        groups = [f":targetgroup/{text_at(each, 'name')}/" for each in pair]
        if all(any(each in json.dumps(side) for each in groups) for side in (now, before)):
            if name in asked.question.ignoring:
                break
            # Ignoring more than one action would drop the program's changes to the others.
            if len(list_at(now)) == len(list_at(before)) == 1:
                return Given(ignore_changes=asked.ignoring([name], ()))
            return Given(
                warnings=[
                    "It is not protected, since it has several actions. CodeDeploy switches its target "
                    f"group, and an update after a refresh would switch that back. Name `{name}` in "
                    "`ignoreChanges`."
                ]
            )
    return Given()
