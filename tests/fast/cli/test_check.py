"""The edges of `check`. tests/sandbox/cli/test_check.py has its main rows, on real plans."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asdeployed_cli.failures import Failure
from asdeployed_cli.plans.files import plan_in
from asdeployed_cli.plans.intents import Intents
from asdeployed_cli.plans.terraform.data_sources import DataSources
from aws.in_process.account import TERRAFORM
from aws.in_process.services.ecr import REGISTRY
from tests.fast.cli.terraform_json import (
    SAVED,
    SECRET,
    SPOILT,
    change,
    definition,
    naming,
    plan,
    replaced,
    service,
    shipping,
    state,
)

V1, V2, V3 = (f"{REGISTRY}/app:v{number}" for number in (1, 2, 3))


@pytest.fixture
def web(stack):
    """Terraform made it on v1."""
    for tag in ("v1", "v2", "v3"):
        stack.push("app", tag)
    return stack.running("web", V1, who=TERRAFORM)


@pytest.fixture
def deployed(stack, web):
    """Then a pipeline deployed v2."""
    revision = stack.deploy("web", V2)
    stack.settle()
    return revision


def found(cli, text, *options, code):
    report = cli.json("check", "-", *options, stdin=text, code=code)
    assert report["passed"] == (code == 0)
    return [(each["kind"], each["level"]) for each in report["findings"]]


def reverting(web, deployed, address="aws_ecs_service.web"):
    return plan(
        change("aws_ecs_task_definition.web", definition(V1), definition(V1)),
        change(address, service(deployed), service(web)),
        drift=[change(address, service(web), service(deployed))],
    )


def test_the_json_report_has_the_documented_shape(bare_cli, web, deployed):
    report = bare_cli.json("check", "-", stdin=reverting(web, deployed), code=1)
    assert "--allow" in report["findings"][0].pop("message")
    assert report == {
        "format": 1,
        "passed": False,
        "workloads": 1,
        "judged": 1,
        "not_checked": 0,
        "findings": [
            {
                "kind": "reverts",
                "level": "error",
                "workload": "ecs/prod/web",
                "address": "aws_ecs_service.web",
                "container": "app",
                "running": V2,
                "planned": V1,
                "fields": [],
                "allowed": False,
            }
        ],
    }


def test_check_only_reads(cli, web, deployed):
    cli("check", "-", stdin=shipping(V1, V3), code=1)
    assert cli.calls
    assert all(
        call.operation.startswith(("Describe", "Get", "List", "Lookup", "Query")) for call in cli.calls
    )


def test_the_result_is_the_same_however_the_file_was_saved(bare_cli, web, deployed, tmp_path):
    text = reverting(web, deployed, 'aws_ecs_service.web["café 100%"]')
    clean = bare_cli("check", "-", stdin=text, code=1).stdout
    assert "café" in clean
    for how, save in SAVED.items():
        (tmp_path / "plan").write_bytes(save(text))
        assert bare_cli("check", tmp_path / "plan", code=1).stdout == clean, how
    for save, cause in SPOILT:
        assert cause in bare_cli.refusal("check", "-", stdin=save(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (shipping(V1, V2)[:-40], "cut short"),
        (json.dumps(json.loads(shipping(V1, V2)), indent=0)[:-40], "cut short"),
        ("Terraform will perform the following actions:", "not a plan"),
        ('{"a":' * 100_000, "not a plan"),
        (state(V1), "a state"),
        ('{"meta": {}, "encrypted_data": "AA=="}', "encrypted"),
        (plan(errored=True), "incomplete"),
        (plan(format_version="2.0"), "Upgrade"),
        (plan({"address": SECRET}), "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_one_whole_plan_never_passes(bare_cli, text, cause):
    line = bare_cli.refusal("check", "-", stdin=text)
    assert cause in line
    assert SECRET not in line


def test_a_missing_file_is_named(bare_cli, tmp_path):
    assert "absent.json: No such file" in bare_cli.refusal("check", tmp_path / "absent.json")


def test_a_plan_with_no_workload_asks_nothing_of_aws(bare_cli):
    assert "Passed" in bare_cli("check", "-", stdin=plan()).stdout
    assert bare_cli.calls == []


def test_a_named_workload_can_be_allowed(bare_cli, web, deployed):
    text = reverting(web, deployed)
    for name in ("web", "ecs/prod/web", service(web)["id"]):
        (finding,) = bare_cli.json("check", "-", "--allow", name, stdin=text)["findings"]
        assert finding["allowed"]
    assert "Did you mean ecs/prod/web?" in bare_cli("check", "-", "--allow", "wep", stdin=text, code=1).stderr


def test_one_kind_can_be_allowed_for_one_workload(bare_cli, stack, web, deployed):
    text = shipping(V1, f"{REGISTRY}/app:absent")
    for name in ("web", service(web)["id"], "aws_ecs_service.web"):
        findings = bare_cli.json("check", "-", "--allow", f"{name}:reverts", stdin=text, code=1)["findings"]
        assert {each["kind"]: each["allowed"] for each in findings} == {
            "reverts": True,
            "image_missing": False,
        }
    assert "web:revert is in" in bare_cli("check", "-", "--allow", "web:revert", stdin=text, code=1).stderr


def test_one_kind_can_be_allowed_for_every_workload(bare_cli, web, deployed):
    assert found(bare_cli, reverting(web, deployed), "--allow", "reverts", code=0) == [("reverts", "error")]
    bare_cli("check", "-", "--allow", "may_revert", stdin=reverting(web, deployed), code=1)


def test_an_empty_name_allows_nothing(bare_cli, web, deployed):
    assert "empty name" in bare_cli.refusal("check", "-", "--allow", "", stdin=reverting(web, deployed))


@pytest.mark.parametrize("command", [("check",), ("state", "push")])
def test_an_input_past_the_limit_is_refused_with_the_limit(cli, tmp_path, command):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**33)
    assert "limit of 256 MB" in cli.refusal(*command, tmp_path / "huge")


def test_each_of_many_services_in_one_block_is_judged_by_its_own_definition(bare_cli, stack):
    changes = []
    for number in range(30):
        name, key = f"s{number}", f'["{number}"]'
        revision = stack.running(name, "app:1", who=TERRAFORM)
        old, new = (
            definition(image, family=name) for image in ("app:1", "app:0" if number == 17 else "app:2")
        )
        changes += [
            replaced(old, new, f"aws_ecs_task_definition.all{key}"),
            change(
                f"aws_ecs_service.all{key}", service(revision, name), service(None, name), ["task_definition"]
            ),
        ]
    text = plan(
        *changes,
        configuration=naming("aws_ecs_service.all", "task_definition", "aws_ecs_task_definition.all"),
    )
    (finding,) = bare_cli.json("check", "-", stdin=text)["findings"]
    assert (finding["workload"], finding["kind"]) == ("ecs/prod/s17", "older_image")


def test_an_unknown_image_over_terraforms_own_fails_only_when_strict(bare_cli, web):
    document = json.loads(shipping(V1, V2))
    document["resource_changes"][0]["change"]["after_unknown"]["container_definitions"] = True
    assert found(bare_cli, json.dumps(document), code=0) == [("image_unknown", "warning")]
    assert found(bare_cli, json.dumps(document), "--strict", code=1) == [("image_unknown", "warning")]


def test_an_unknown_revision_is_not_taken_from_another_services_definition(bare_cli, web, deployed):
    text = plan(
        replaced(definition(V1, family="api"), definition(V2, family="api"), "aws_ecs_task_definition.api"),
        change("aws_ecs_service.web", service(deployed), service(None), ["task_definition"]),
    )
    assert found(bare_cli, text, code=1) == [("image_unknown", "error")]


def test_a_deploy_after_the_plan_was_saved_is_caught(bare_cli, stack, web):
    text = shipping(V1, V1, memory=256)
    assert found(bare_cli, text, "--strict", code=0) == [("replacement", "note")]
    stack.deploy("web", V2)
    assert found(bare_cli, text, code=1) == [("reverts", "error")]


def test_taking_out_ignore_changes_is_a_revert_though_the_state_has_the_revision(bare_cli, web, deployed):
    text = plan(
        change("aws_ecs_task_definition.web", definition(V1), definition(V1)),
        change("aws_ecs_service.web", service(deployed), service(web)),
    )
    assert found(bare_cli, text, code=1) == [("reverts", "error")]


def test_a_service_whose_definition_is_in_another_state_is_judged_by_its_revisions(bare_cli, stack, web):
    upgrade = plan(change("aws_ecs_service.web", service(web), service(stack.register("web", V3))))
    assert found(bare_cli, upgrade, code=0) == []
    stack.deploy("web", V2)
    assert found(bare_cli, upgrade, code=1) == [("reverts", "error")]


def test_what_is_being_imported_was_not_written_by_terraform(bare_cli, stack, web):
    text = plan(change("aws_ecs_service.web", service(web), service(stack.register("web", V3)), importing={}))
    assert found(bare_cli, text, code=1) == [("reverts", "error")]


def test_a_deploy_that_a_refresh_hid_is_an_error_that_the_stack_makes_certain(bare_cli, stack, web, deployed):
    stack.switches.set("event_history_denied")
    assert found(bare_cli, shipping(V2, V1), code=1) == [("older_image", "error")]
    bare_cli.install()
    assert found(bare_cli, shipping(V2, V1), code=1) == [("reverts", "error")]
    assert found(bare_cli, shipping(V2, V3), code=0) == []
    assert found(bare_cli, shipping(V2, "another-service:9"), code=1) == [("reverts", "error")]


def test_a_role_that_may_not_read_the_stack_is_served_without_it(cli, stack, web, deployed):
    with stack.failing("dynamodb:Query", "AccessDeniedException"):
        assert found(cli, shipping(V2, V1), code=1) == [("reverts", "error")]


def test_renaming_a_container_does_not_hide_a_revert(bare_cli, web, deployed):
    assert found(bare_cli, shipping(V1, {"server": V1}), code=1) == [("reverts", "error")]
    assert found(bare_cli, shipping(V1, {"server": V2}), code=0) == []


def test_a_replaced_service_is_judged_though_its_names_become_unknown(bare_cli, web, deployed):
    entry = change("aws_ecs_service.web", service(deployed), service(web), ["cluster"], ["delete", "create"])
    text = plan(entry, drift=[change("aws_ecs_service.web", service(web), service(deployed))])
    assert found(bare_cli, text, code=1) == [("reverts", "error")]


def test_a_new_service_in_an_unknown_cluster_is_not_taken_for_one_in_default(bare_cli, stack, web):
    stack.running("web", V2, cluster="default")
    text = plan(change("aws_ecs_service.web", None, service(web), ["cluster", "id"]))
    assert found(bare_cli, text, code=0) == []


def test_destroying_passes(bare_cli, web):
    text = plan(
        change(
            "aws_ecs_task_definition.web", definition(V1) | {"skip_destroy": False}, None, actions=["delete"]
        ),
        change("aws_ecs_service.web", service(web), None, actions=["delete"]),
    )
    assert found(bare_cli, text, "--strict", code=0) == [("destroys", "note")]


def test_a_service_that_a_targeted_plan_leaves_out_still_needs_its_revision(bare_cli, web):
    resource = {"address": "aws_ecs_service.web", "mode": "managed", "type": "aws_ecs_service"}
    prior = {"values": {"root_module": {"resources": [resource | {"values": service(web)}]}}}
    text = plan(replaced(definition(V1) | {"skip_destroy": False}, definition(V2)), prior_state=prior)
    assert found(bare_cli, text, code=1) == [("deregisters", "error")]


@pytest.mark.parametrize(("repository", "level", "code"), [("empty", "warning", 0), ("app", "error", 1)])
def test_a_first_apply_may_come_before_the_first_push(bare_cli, stack, web, repository, level, code):
    revision = stack.register("new", f"{REGISTRY}/{repository}:absent")
    text = plan(change("aws_ecs_service.new", None, service(revision, "new"), ["id"]))
    assert found(bare_cli, text, code=code) == [("image_missing", level)]


def test_a_change_that_restarts_the_tasks_pulls_a_moved_tag(bare_cli, stack, web):
    def changing(**after):
        return plan(change("aws_ecs_service.web", service(web), service(web, **after)))

    stack.push("app", "v1")
    assert found(bare_cli, changing(desired_count=2), code=0) == []
    assert found(bare_cli, changing(platform_version="1.4.0"), code=1) == [("tag_moved", "error")]
    assert found(bare_cli, changing(force_new_deployment=True), code=1) == [("tag_moved", "error")]


@pytest.fixture
def resizing_app_runner(stack, web):
    source = {"ImageRepository": {"ImageIdentifier": V1, "ImageRepositoryType": "ECR"}}
    reply = stack.client("apprunner").create_service(ServiceName="site", SourceConfiguration=source)
    before = {
        "arn": reply["Service"]["ServiceArn"],
        "service_name": "site",
        "source_configuration": [{"image_repository": [{"image_identifier": V1}]}],
    }
    return plan(
        change("aws_apprunner_service.site", before, before | {"instance_configuration": [{"cpu": "2"}]})
    )


def test_an_open_app_runner_operation_says_to_wait(bare_cli, resizing_app_runner):
    assert "Wait" in bare_cli.refusal("check", "-", stdin=resizing_app_runner)


def test_app_runner_reports_no_digest_so_only_the_stack_knows_what_runs(bare_cli, stack, resizing_app_runner):
    stack.settle()
    assert found(bare_cli, resizing_app_runner, code=0) == []
    old, new = stack.item("apprunner/site").digests["main"], stack.push("app", "v1")
    (finding,) = bare_cli.json("check", "-", stdin=resizing_app_runner, code=1)["findings"]
    assert (finding["kind"], finding["running"], finding["planned"]) == ("tag_moved", V1, f"{V1}@{new}")
    bare_cli.install()
    (finding,) = bare_cli.json("check", "-", stdin=resizing_app_runner, code=1)["findings"]
    assert finding["running"] == f"{V1}@{old}"


def test_a_read_that_is_denied_never_passes_in_silence(bare_cli, stack, web):
    with stack.failing("ecs:DescribeServices", "AccessDeniedException"):
        assert "DescribeServices" in bare_cli.refusal("check", "-", stdin=shipping(V1, V2))
    with stack.failing("ecr:DescribeImages", "AccessDeniedException"):
        assert found(bare_cli, shipping(V1, V2), code=0) == [("registry_unread", "warning")]


def test_a_plan_for_another_account_is_refused_unless_allowed(bare_cli, web):
    text = shipping(V1, V2).replace(":123456789012:", ":210987654321:")
    assert "210987654321" in bare_cli.refusal("check", "-", stdin=text)
    assert found(bare_cli, text, "--allow", "web", "--strict", code=0) == [("not_checked", "warning")]


def test_a_workload_is_read_in_the_region_that_the_plan_gives(bare_cli, web):
    bare_cli("check", "-", stdin=shipping(V1, V2).replace(":us-east-1:", ":eu-west-1:"))
    assert "eu-west-1" in bare_cli.regions


def test_what_ecs_fills_in_is_not_named_as_a_cause(bare_cli, web):
    port = {"containerPort": 80}
    filled = {"essential": True, "cpu": 0, "mountPoints": [], "portMappings": [port | {"hostPort": 0}]}
    old = definition(V1, command=[SECRET], **filled)
    text = plan(
        replaced(old, definition(V1, command=["other"], portMappings=[port])),
        change("aws_ecs_service.web", service(web), service(None), ["task_definition"]),
    )
    result = bare_cli("check", "-", "--json", stdin=text)
    assert json.loads(result.stdout)["findings"][0]["fields"] == ["container_definitions.app.command"]
    assert SECRET not in result.output


def test_names_stay_text_in_a_terminal_and_in_markdown(bare_cli, web, deployed):
    text = reverting(web, deployed, 'aws_ecs_service.web["[red]`` <b>@all\x1b[2J\n# x"]')
    shown = 'aws_ecs_service.web["[red]`` <b>@all\\x1b[2J\\n# x"]'
    assert shown in bare_cli("check", "-", stdin=text, code=1).stdout
    assert f"- resource: ``` {shown} ```\n" in bare_cli("check", "-", "--markdown", stdin=text, code=1).stdout


def test_markdown_fits_a_pull_request_comment(bare_cli):
    unknown = ["cluster", "id", "task_definition"]
    text = plan(*(change(f"aws_ecs_service.web[{n}]", None, service(None), unknown) for n in range(400)))
    markdown = bare_cli("check", "-", "--markdown", stdin=text).stdout
    assert len(markdown) < 65_536
    assert "400 warnings" in markdown
    assert "more did not fit" in markdown


def paths_in(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [each for key, child in children for each in [(*path, key), *paths_in(child, (*path, key))]]


ODD_VALUES = [None, True, 7, "", "text", [], [None], [[]], {}, {"a": []}, [{"a": 1}]]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(paths_in(json.loads(shipping(V1, V2)))), st.sampled_from(ODD_VALUES))
def test_a_damaged_plan_is_read_or_refused_and_never_crashes(path, value):
    node = document = json.loads(shipping(V1, V2))
    for step in path[:-1]:
        node = node[step]
    node[path[-1]] = value
    try:
        read = plan_in(json.dumps(document).encode())
    except Failure:
        return
    intents = Intents(read.changes, DataSources(read.reads))
    assert len({each.address for each in (*intents.remaining(), *intents.destroyed())}) <= 2
    assert len(intents.definitions.deregistered()) <= 1
