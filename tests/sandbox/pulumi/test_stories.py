"""Each story runs on the real engine, once with the Python package and once with the Node one."""

import json

import pytest

from tests.sandbox.pulumi.shop import of

slow = pytest.mark.slow


def test_a_deploy_stays_and_a_change_ships(shop):
    shop.up()
    deployed = shop.deploy("v2")
    # Fewer than the resources that wait for our transform at once.
    shop.stack.parallel = 2
    assert shop.stack.changes(shop.program()) == []
    shop.up(shop.program(level="debug"))
    assert shop.running() == shop.all_on(deployed, "debug")


@slow
def test_a_refresh_and_an_unrelated_update_keep_a_deploy(shop):
    shop.up(shop.program(keep=None))
    deployed = shop.deploy("v2")
    shop.up(refresh=True)
    assert shop.running() == shop.all_on(deployed)

    deployed = shop.deploy("v3")
    assert shop.stack.changes(shop.program(), refresh=True) == []
    shop.up(shop.program(count=2))
    assert shop.pipeline.service(shop.name, "checkout")["desiredCount"] == 2
    assert shop.stack.changes(shop.program(count=2)) == []
    shop.up(shop.program(count=2))
    assert shop.running() == shop.all_on(deployed)


@slow
def test_replaced_and_renamed_resources_keep_their_images(shop):
    shop.kinds = ("web", "api", "function")
    shop.up()
    deployed, before = shop.deploy("v2"), shop.workloads()

    program = shop.program()
    program["web"]["args"]["launchType"] = "EC2"
    program["function"]["args"]["name"] = shop.name
    aliases = {
        "web-task": {"name": "web-task"},
        "function": {"name": "function"},
        "api": shop.urn("FargateService", "api"),
    }
    for key, alias in aliases.items():
        program[key] |= {"name": f"new-{key}", "opts": {"aliases": [alias]}}
    shop.up(program)
    assert not {before["web"], before["function"]} & set(shop.workloads().values())
    assert shop.running() == shop.all_on(deployed)
    assert shop.stack.changes(program) == []

    program["web-2"] = program["web"] | {"args": program["web"]["args"] | {"name": "second"}}
    shop.up(program)
    assert shop.running()["second"][0] == deployed


@slow
def test_a_targeted_update_keeps_a_deploy(shop):
    shop.kinds = ("web",)
    shop.up()
    deployed, changed = shop.deploy("v2"), shop.program(level="debug", count=2)
    service, task = shop.urn("Service", "web"), shop.urn("TaskDefinition", "web-task")
    assert "web-task, was left out of this update" in shop.up(changed, target=[service])
    assert shop.running() == shop.all_on(deployed)
    shop.up(changed, target=[service, task])
    assert shop.running() == shop.all_on(deployed, "debug")


@slow
def test_each_resource_is_asked_about_through_its_own_provider(shop):
    def program(region, **settings):
        program = shop.program(**settings)
        for key in ("web-task", "web", "function"):
            program[key]["opts"] = {"provider": of("east")}
        return {"keep": {}, "east": {"class": "aws.Provider", "args": {"region": region}}} | program

    shop.kinds = ("web", "function")
    shop.stack.pulumi("config", "set", "aws:region", "eu-west-1")
    shop.up(program("us-east-1"))
    deployed = shop.deploy("v2")
    shop.up(program("us-east-1", level="debug"))
    assert "No asdeployed stack was found" in shop.stack.refusal(program("us-west-2", level="debug"))
    assert shop.running() == shop.all_on(deployed, "debug")


@slow
def test_the_last_writer_wins(shop):
    def building(tag, **keep):
        """As with a real build, a preview does not have the image."""
        build = {
            "class": "aws.ssm.Parameter",
            "args": {"name": f"/{shop.name}/{tag}", "type": "String", "value": tag},
        }
        image = {"$after": [f"build-{tag}", f"{shop.first.rpartition(':')[0]}:{tag}"]}
        return {"keep": keep, f"build-{tag}": build} | shop.program(keep, image)

    shop.up()
    built = shop.push("v2")
    assert [each for each in shop.stack.changes(building("v2")) if "asdeployed-memory" in each] == []
    shop.up(building("v2"))
    assert shop.running() == shop.all_on(built)

    deployed, built = shop.deploy("hotfix"), shop.push("v3")
    refusal = shop.stack.refusal(building("v3"))
    assert f"would replace {deployed}" in refusal
    assert {"python": "on_conflict", "nodejs": "onConflict"}[shop.stack.language] in refusal
    assert shop.running() == shop.all_on(deployed)
    shop.up(building("v3", on_conflict="ship"))
    assert shop.running() == shop.all_on(built)


@slow
def test_an_override_ships_although_the_state_holds_it_already(shop):
    shop.kinds = ("web", "function")
    one_off = shop.program()["web-task"]
    one_off["args"]["family"] = family = f"{shop.name}-migrate"
    shop.up(shop.program() | {"migrate": one_off})
    shop.pipeline.register(family, shop.deploy("v2"))

    back = {name: {"image_overrides": {"app": shop.first}} for name in ("web-task", "migrate")}
    shop.up(shop.program({"resources": back}) | {"migrate": one_off})
    assert shop.running()["web"][0] == shop.first
    assert shop.pipeline.revision(family)["containerDefinitions"][0]["image"] == shop.first

    back["function"] = {"image_overrides": {"main": shop.first}}
    program = shop.program({"resources": back}) | {"migrate": one_off}
    assert "Run `pulumi refresh`" in shop.stack.refusal(program)
    shop.stack.pulumi("refresh", "--yes", "--skip-preview")
    shop.up(program)
    assert shop.running() == shop.all_on(shop.first)


@slow
def test_secrets_stay_secret(shop):
    shop.kinds = ("web", "api", "function", "site")
    keep = {"resources": {name: {"deploy_owned_environment": ["TOKEN"]} for name in ("function", "site")}}
    said = shop.up(shop.program(keep, level={"$secret": "first-secret"}))
    deployed = shop.deploy("v2", TOKEN="deployed-secret")
    program = shop.program(keep, level={"$secret": "second-secret"})
    # Our package does not edit this one.
    program["function"]["args"]["description"] = {"$secret": "third-secret"}
    said += shop.up(program)
    assert shop.running() == shop.all_on(deployed, "second-secret", TOKEN="deployed-secret")
    assert "-secret" not in said + shop.stack.export()

    said = shop.up(shop.program(keep))
    assert shop.running() == shop.all_on(deployed, TOKEN="deployed-secret")
    assert "-secret" not in said + shop.stack.export()
    assert "deployed-secret" not in "".join(shop.sandbox.logs())


@slow
def test_what_is_not_protected_is_named(shop):
    shop.kinds = ("function", "web")
    program = shop.program({"resources": {"wbe": {"on_conflict": "keep"}}, "unprotected": ["web-task"]})
    alias = {"functionName": of("function", "name"), "functionVersion": "1", "name": "live"}
    program = (
        {"function": program["function"]} | program | {"live": {"class": "aws.lambda.Alias", "args": alias}}
    )
    said = shop.stack.run("preview", program).stdout
    for name, why in {
        "function": "it was made before",
        "web": "its task definition",
        "live": "asdeployed does",
    }.items():
        assert f"{name}: It is not protected, since {why}" in said
    assert "web-task: It is not" not in said
    assert "wbe: It has options" in said


@slow
def test_codedeploy_keeps_its_listener_and_ships_a_change_of_network(shop):
    def program(subnet):
        program = shop.program()
        balancer = elb.describe_listeners(ListenerArns=[shop.listener])["Listeners"][0]["LoadBalancerArn"]
        actions = [{"type": "forward", "targetGroupArn": shop.blue}]
        listener = {"loadBalancerArn": balancer, "port": 81, "protocol": "HTTP", "defaultActions": actions}
        route = program["group"]["args"]["loadBalancerInfo"]["targetGroupPairInfo"]["prodTrafficRoute"]
        route["listenerArns"] = [of("listener", "arn")]
        program["checkout"]["args"]["networkConfiguration"] = {"subnets": [subnet]}
        return {"keep": {}, "listener": {"class": "aws.lb.Listener", "args": listener}} | program

    def primary():
        sets = shop.pipeline.service(shop.name, "checkout")["taskSets"]
        return next(each for each in sets if each["status"] == "PRIMARY")

    shop.kinds, elb = ("checkout",), shop.sandbox.client("elbv2")
    shop.up(program("subnet-a"))
    deployed = shop.deploy("v2")
    shop.up(program("subnet-a"), refresh=True)
    (listener,) = [each["id"] for each in shop.stack.resources() if each["type"].endswith(":Listener")]
    actions = json.dumps(elb.describe_listeners(ListenerArns=[listener])["Listeners"][0]["DefaultActions"])
    assert shop.green in actions
    assert primary()["loadBalancers"][0]["targetGroupArn"] == shop.green

    shop.up(program("subnet-b"))
    assert primary()["networkConfiguration"]["awsvpcConfiguration"]["subnets"] == ["subnet-b"]
    assert shop.running() == shop.all_on(deployed)
    assert shop.stack.changes(program("subnet-b")) == []
