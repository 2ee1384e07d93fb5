"""`status` over several places, each an in-process account of its own."""

import json
from types import SimpleNamespace

import pytest
from botocore.exceptions import ClientError

from asdeployed_cli import connection
from aws.in_process.account import TERRAFORM
from aws.in_process.wiring import READ_ONLY
from tests.fast.cli.conftest import CommandLine
from tests.fast.support.stack import Stack
from tests.fast.support.states import definition, service, state

BOTH = ("status", "--profile", "staging", "--profile", "prod")


class Expired:
    def get_caller_identity(self):
        raise ClientError({"Error": {"Code": "ExpiredToken"}}, "GetCallerIdentity")


@pytest.fixture
def places(cli, monkeypatch, tmp_path):
    """By profile. `empty` has no stack, `old` has expired, and `admin` leads to `prod`."""
    stacks = {name: Stack() for name in ("staging", "prod", "empty")}
    for name in ("staging", "prod"):
        CommandLine(stacks[name]).install()
        stacks[name].sweep()

    def session(profile_name, region_name, **_):
        name = "prod" if profile_name == "admin" else profile_name

        def client(service, **_):
            if service != "sts":
                return stacks[name].client(service, READ_ONLY)
            identity = {"Account": str(list(stacks).index(name) + 1) * 12} if name in stacks else None
            return SimpleNamespace(get_caller_identity=lambda: identity) if identity else Expired()

        return SimpleNamespace(region_name=region_name or "us-east-1", client=client)

    monkeypatch.setattr(connection, "boto3", SimpleNamespace(Session=session))
    (tmp_path / "config").write_text("[profile staging]\n[profile prod]\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    return SimpleNamespace(**stacks)


def registry(digit):
    return f"{digit * 12}.dkr.ecr.us-east-1.amazonaws.com"


def compared(cli):
    """Each row as the names and standings of its workloads."""
    rows = cli.json(*BOTH, "--compare")["applications"]
    return sorted(
        [(each["workload"].rpartition("/")[2], each["standing"]) for each in row["workloads"]] for row in rows
    )


def test_each_row_says_where_it_is(cli, places):
    places.staging.running("web", "app:2")
    places.prod.running("web", "app:1")
    lines = [line.split()[:3] for line in cli(*BOTH).stdout.splitlines()]
    assert lines == [
        ["PLACE", "WORKLOAD", "IMAGE"],
        ["staging", "ecs/prod/web", "app:2"],
        ["prod", "ecs/prod/web", "app:1"],
    ]
    found = cli.json("status", "--profile", "*", "--profile", "admin")["workloads"]
    assert [(e["profile"], e["account"], e["region"], e["images"]["app"]) for e in found] == [
        ("prod", "2" * 12, "us-east-1", "app:1"),
        ("staging", "1" * 12, "us-east-1", "app:2"),
    ]
    assert "PLACE" not in cli("status", "--profile", "prod").stdout


@pytest.mark.parametrize("form", [(), ("--json",), ("--compare",), ("--compare", "--markdown")])
def test_a_place_that_cannot_be_read_is_named_and_the_others_are_shown(cli, places, form):
    places.prod.running("web", "app:v17")
    result = cli("status", "--profile", "old", "--profile", "prod", "--profile", "empty", *form, code=2)
    assert "v17" in result.stdout
    assert "error: old: Your AWS credentials have expired" in result.stderr
    assert "error: empty: No stack has the prefix" in result.stderr
    if "--compare" in form:
        assert result.stdout.count("unread") == 2
    elif form:
        assert [each["current"] for each in json.loads(result.stdout)["places"]] == [False, True, False]


def test_an_application_is_lined_up_by_its_repository_whatever_it_is_called(cli, places):
    for stack, digit, name, version in (
        (places.staging, "1", "staging", "v10"),
        (places.prod, "2", "prod", "v9"),
    ):
        host, cluster = registry(digit), f"shop-{name}"
        agent = {"agent": f"{host}/agent:7"}
        stack.running(f"worker-{name}", {"job": f"{host}/shop:v9", **agent}, cluster=cluster)
        stack.running(f"{name}-web", {"app": f"{host}/shop:{version}", **agent}, cluster=cluster)
        stack.running(
            f"billing-{name}",
            {"app": f"{host}/billing:v1", "agent": f"{host}/agent:{digit}"},
            cluster=cluster,
        )
    places.staging.running("search", f"{registry('1')}/search:v1")
    assert compared(cli) == [
        [("billing-staging", "differs"), ("billing-prod", "differs")],
        [("search", None)],
        [("staging-web", "ahead"), ("prod-web", "behind")],
        [("worker-staging", "same"), ("worker-prod", "same")],
    ]
    assert cli(*BOTH, "--compare").stdout.splitlines()[-1].split() == [
        "ecs/shop-staging/worker-staging",
        "v9",
        "v9",
    ]


def test_tags_with_no_order_go_by_when_they_were_first_deployed_also_after_a_rollback(cli, places):
    for stack in (places.staging, places.prod):
        stack.running("web", "app:fedcba")
        stack.deploy("web", "app:abcdef")
        stack.settle()
    places.prod.deploy("web", "app:fedcba")
    places.prod.settle()
    assert compared(cli) == [[("web", "ahead"), ("web", "behind")]]


def test_one_tag_with_other_contents_is_not_the_same(cli, places):
    places.prod.image("v0")
    for stack in (places.staging, places.prod):
        stack.running("web", stack.image("latest"))
    assert compared(cli) == [[("web", "differs"), ("web", "differs")]]


def test_what_is_at_risk_stands_out_and_names_stay_text(cli, places):
    places.prod.configure(StateSources="states")
    places.prod.sweep()
    places.staging.running("web", "app:a|b`[x]")
    places.prod.running("web", "app:1", who=TERRAFORM)
    places.prod.s3.store("prod.tfstate", state(definition(), service()).encode())
    places.prod.settle()
    places.prod.deploy("web", "app:2")
    places.prod.settle()
    row = cli(*BOTH, "--compare", "--markdown", "--exit-code", code=1).stdout.splitlines()[2]
    assert (row.count("|"), "**at_risk**" in row, "`` a¦b`[x] ``" in row) == (4, True, True)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("status", "--compare"), "needs several places"),
        ((*BOTH, "--markdown"), "goes with --compare"),
        (("status", "--profile", "dev-*"), "No profile matches dev-*"),
        (("doctor", "--region", "us-east-1", "--region", "eu-west-1"), "one account and region"),
        (("package", "--bucket", "Code"), "in lower case"),
    ],
)
def test_options_that_do_not_fit_are_refused(cli, arguments, says):
    assert says in cli.refusal(*arguments)
