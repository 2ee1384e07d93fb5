"""The rarer decisions for a Pulumi program. tests/sandbox/pulumi has the stories on the real engine."""

import json

import pytest

from aws.in_process.account import TERRAFORM
from tests.fast.support import pulumi
from tests.fast.support.blue_green import Web
from tests.fast.support.functions import Function
from tests.fast.support.pulumi import NOT_KNOWN, SERVICE, containers, service, task


def ask(stack, resource, inputs=None, is_new=False, **question):
    usual = {"question": "pulumi", "type": resource["type"], "name": resource["urn"].rpartition("::")[2]}
    usual |= {
        "stack": "shop/prod",
        "inputs": resource["inputs"] | (inputs or {}),
        "last": None if is_new else resource,
    }
    return stack.invoke("lookup", usual | question)


def edits(reply):
    assert reply["answer"] == "decided", reply["message"]
    return {".".join(each["path"]): each["value"] for each in reply["edits"]}


def image_in(reply):
    return json.loads(edits(reply)["containerDefinitions"])[0]["image"]


def remembering(reply):
    companion = reply["companion"]
    return pulumi.entry(companion["type"], companion["name"], "id", companion["inputs"])


@pytest.fixture
def web(stack):
    """The state after an update of a service on app:1."""
    stack.running("web", "app:1", who=TERRAFORM)
    return [service(), remembering(ask(stack, task(), related=[service()]))]


def test_a_rollback_of_the_programs_image_stays_with_a_warning(stack, web):
    changed = {"containerDefinitions": containers("app:bad")}
    shipping = ask(stack, task(), changed, related=web)
    assert image_in(shipping) == "app:bad"
    stack.deploy("web", "app:bad", who=TERRAFORM)
    stack.settle()
    after = ask(stack, task("app:bad", revision=2), related=[service(revision=2), remembering(shipping)])
    assert image_in(after) == "app:1"
    assert "after Pulumi deployed app:bad" in after["warnings"][0]


def test_a_memory_that_ships_is_where_the_stack_looks_for_it(stack):
    first = ask(stack, task(), is_new=True)
    stack.running("web", "app:1", who=TERRAFORM)
    related = [service(), remembering(first)]
    assert ask(stack, task(), related=related)["companion"] == first["companion"]
    shipping = ask(stack, task(), {"containerDefinitions": containers("app:2")}, related=related)
    assert shipping["companion"]["inputs"]["name"].startswith("/asdeployed-memory/ecs/prod/web/")


def test_a_deploy_during_the_update_stops_it(stack, web):
    decided = ask(stack, task(), {"cpu": "512"}, related=web)["definition"]
    given = stack.register("web", "app:1")
    stack.deploy("web", "app:2")
    reply = ask(stack, service(), {"taskDefinition": given}, definitions=[decided])
    assert (reply["answer"], reply["code"]) == ("refused", "deployed")


def test_a_revision_with_other_images_than_were_decided_is_refused(stack, web):
    stack.deploy("web", "app:2")
    decided = ask(stack, task(), {"cpu": "512"}, related=web)["definition"]
    reply = ask(stack, service(), {"taskDefinition": stack.register("web", "app:1")}, definitions=[decided])
    assert (reply["answer"], reply["code"]) == ("refused", "stale_revision")


def test_a_service_that_names_only_the_family_gets_the_new_revision(stack, web):
    changed = {"containerDefinitions": containers("app:1", cpu=64)}
    decided = ask(stack, task(), changed, related=web)["definition"]
    registered = stack.register("web", "app:1", cpu=64)
    assert edits(ask(stack, service(taskDefinition="web"), definitions=[decided])) == {
        "taskDefinition": registered
    }


def test_services_that_share_a_family_must_be_deployed_alike(stack, web):
    stack.create_service("worker", taskDefinition="web:1")
    related = [*web, service("worker")]
    revision = stack.deploy("web", "app:2")
    assert ask(stack, task(), related=related)["code"] == "disputed"
    stack.point("worker", revision)
    assert image_in(ask(stack, task(), related=related)) == "app:2"


def test_a_service_that_is_moved_to_a_new_task_definition_keeps_its_image_or_stops(stack, web):
    stack.deploy("web", "app:2")
    stack.settle()
    other = task(family="other")
    decided = ask(stack, other, is_new=True)["definition"]
    reply = ask(stack, service(), {"taskDefinition": stack.register("other", "app:1")}, definitions=[decided])
    assert reply["code"] == "other_images"
    assert 'cluster = "prod" and service = "web"' in reply["message"]
    assert image_in(ask(stack, other, own_options={"cluster": "prod", "service": "web"})) == "app:2"


def test_a_service_that_comes_back_does_not_get_a_revision_that_was_rolled_back(stack, web):
    stack.deploy("web", "app:2")
    stack.settle()
    stack.deploy("web", "app:bad")
    stack.settle()
    stack.delete_service("web")
    stack.settle()
    decided = ask(stack, task(), related=web[1:])["definition"]
    reply = ask(stack, service(), {"name": None}, is_new=True, definitions=[decided])
    assert "ecs/prod/web last ran app=app:2" in reply["message"]
    assert (
        image_in(ask(stack, task(), related=web[1:], own_options={"cluster": "prod", "service": "web"}))
        == "app:2"
    )


def test_a_task_definition_from_elsewhere_never_replaces_a_deploy(stack, web):
    live = stack.deploy("web", "app:2")
    unchanged = ask(stack, service())
    assert (edits(unchanged), unchanged["ignore_changes"]) == ({"taskDefinition": live}, ["taskDefinition"])
    assert "It is not protected" in unchanged["warnings"][0]
    assert ask(stack, service(), {"taskDefinition": stack.register("web", "app:1")})["code"] == "other_images"
    same = stack.register("web", "app:2", cpu=64)
    assert edits(ask(stack, service(), {"taskDefinition": same})) == {"taskDefinition": same}


def test_the_programs_own_ignoring_does_not_hold_a_change_back(stack, web):
    reply = ask(stack, task(), {"cpu": "512"}, related=web, ignoring=["containerDefinitions", "tags"])
    assert reply["ignore_changes"] == ["tags"]


def test_a_field_that_deploys_own_is_kept(stack, web):
    sized = {"cpu": "1024", "ephemeralStorage": {"sizeInGiB": 30}}
    stack.pipeline().deploy("prod", "web", "app:2", edit=lambda new, _: new.update(sized))
    options = {"deploy_owned_fields": ["cpu", "ephemeralStorage"]}
    given = edits(ask(stack, task(), {"cpu": "256"}, related=web, options=options))
    assert (given["cpu"], given["ephemeralStorage"]) == ("1024", {"sizeInGib": 30})


def test_a_function_that_moves_to_another_region_needs_its_image_written_out(stack):
    Function(stack)
    elsewhere = pulumi.function("app:1")
    elsewhere["outputs"]["arn"] = "arn:aws:lambda:eu-west-1:123456789012:function:resize"
    assert "It is in eu-west-1" in ask(stack, elsewhere)["message"]
    assert edits(ask(stack, elsewhere, own_options={"image_overrides": {"main": "app:2"}})) == {
        "imageUri": "app:2"
    }


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ({}, "no deployment group for it"),
        ({"own_options": {"application": "shop", "deployment_group": "web"}}, "EnableRollout=true"),
    ],
)
def test_a_change_that_codedeploy_cannot_ship_is_refused_in_the_preview(stack, question, says):
    Web(stack)
    checkout = service(deploymentController={"type": "CODE_DEPLOY"})
    decided = ask(stack, task(), {"cpu": "512"}, related=[checkout])["definition"]
    reply = ask(
        stack, checkout, {"taskDefinition": NOT_KNOWN}, definitions=[decided], is_preview=True, **question
    )
    assert (reply["answer"], says in reply["message"]) == ("refused", True)


def test_a_listener_is_held_only_if_it_does_no_more_than_forward(stack):
    Web(stack).deploy_and_plan("app:2")
    pair = {"targetGroupPairInfo": {"targetGroups": [{"name": "blue"}]}}
    held = {"loadBalancerInfo": pair, "ecsService": {"clusterName": "prod", "serviceName": "web"}}
    group = pulumi.entry("aws:codedeploy/deploymentGroup:DeploymentGroup", "web", "id", held)
    forward = {"type": "forward", "targetGroupArn": "arn:aws:x:targetgroup/blue/1"}
    listener = pulumi.entry("aws:lb/listener:Listener", "web", "id", {"defaultActions": [forward]})
    reply = ask(stack, listener, related=[group])
    assert "green" in edits(reply)["defaultActions"][0]["targetGroupArn"]
    assert reply["ignore_changes"] == ["defaultActions"]
    for actions in ([{"type": "authenticate-oidc"}, forward], [forward | {"forward": {"stickiness": {}}}]):
        reply = ask(stack, listener, {"defaultActions": actions}, related=[group])
        assert (reply["ignore_changes"], "`defaultActions`" in reply["warnings"][0]) == (None, True)


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ({"options": {"on_confict": "ship"}}, "'on_confict'"),
        ({"options": {"image_overrides": {"app": "app:2"}}}, "image_overrides is for one resource"),
        ({"own_options": {"pinned_containers": ["ap"]}}, "ap is pinned or overridden, but not declared"),
        ({"own_options": {"service": "web"}}, "together"),
        ({"inputs": {"containerDefinitions": "{}"}}, "must be a JSON list of containers"),
        ({"inputs": {"containerDefinitions": '[{"name": "app"}]'}}, "must be an image"),
        ({"type": f"{SERVICE}2"}, "Upgrade the stack"),
    ],
)
def test_a_wrong_question_is_told_why(stack, web, question, says):
    reply = ask(stack, task(), related=web, **question)
    assert (reply["answer"], says in reply["message"]) == ("unknown", True), reply


def test_a_pin_for_the_whole_program_need_not_be_in_every_task(stack, web):
    stack.deploy("web", "app:2")
    assert image_in(ask(stack, task(), related=web, options={"pinned_containers": ["agent"]})) == "app:2"
    assert image_in(ask(stack, task(), related=web, options={"pinned_containers": ["app"]})) == "app:1"


@pytest.mark.parametrize("ignored", ["*", "sourceConfiguration"])
def test_an_image_that_the_program_would_ignore_is_refused(stack, ignored):
    source = {"ImageRepository": {"ImageIdentifier": "app:1", "ImageRepositoryType": "ECR_PUBLIC"}}
    arn = stack.client("apprunner").create_service(ServiceName="site", SourceConfiguration=source)["Service"][
        "ServiceArn"
    ]
    stack.settle()
    inputs = {"serviceName": "site", "sourceConfiguration": {"imageRepository": {"imageIdentifier": "app:1"}}}
    site = pulumi.entry("aws:apprunner/service:Service", "site", arn, inputs, {"arn": arn})
    assert ask(stack, site, ignoring=[ignored])["answer"] == "decided"
    assert (
        ask(stack, site, ignoring=[ignored], own_options={"image_overrides": {"main": "app:2"}})["code"]
        == "ignored"
    )


def test_a_refresh_does_not_make_an_old_revision_from_elsewhere_look_new(stack, web):
    live = stack.deploy("web", "app:2")
    assert edits(ask(stack, service(revision=2), service()["inputs"])) == {"taskDefinition": live}


def test_a_rollout_takes_the_options_of_the_task_definition_and_a_service_takes_no_others(stack):
    given = Web(stack).wanted
    checkout = service("checkout", deploymentController={"type": "CODE_DEPLOY"})
    checkout["outputs"]["name"] = "web"
    options = {
        "application": "shop",
        "deployment_group": "web",
        "hooks": {"BeforeAllowTraffic": "smoke-test"},
    }
    changed = {"containerDefinitions": containers("app:1", cpu=64)}
    decided = ask(stack, task(), changed, related=[checkout], own_options=options)["definition"]
    question = {"definitions": [decided], "rollout_function": "rollout"}
    request = json.loads(
        ask(stack, checkout, {"taskDefinition": given}, **question)["companion"]["inputs"]["input"]
    )
    assert (request["task_definition"], request["hooks"]) == (given, options["hooks"])
    wrong = ask(stack, checkout, {"taskDefinition": given}, own_options={"on_conflict": "ship"}, **question)
    assert "Give it to its task definition, web" in wrong["message"]
