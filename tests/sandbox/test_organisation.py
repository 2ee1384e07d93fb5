"""Two accounts and two regions, installed from one packaged template."""

import json
import re
import shutil

import boto3
import pytest
from botocore.exceptions import ClientError

from aws.sandbox import lifecycle
from aws.sandbox.client import policy
from aws.sandbox.commands import run
from aws.sandbox.environment import ACCESS_KEY, ACCOUNT, ROOT
from aws.sandbox.terraform import Terraform
from pipelines import Pipeline

# A sandbox of its own, in which the packaged stack has the usual name.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("organisation")]
# ministack takes an access key of twelve digits for that account's root.
ACCOUNTS = {"prod": ACCOUNT, "staging": "222222222222"}
REGIONS = ("us-east-1", "eu-west-1")
# ministack makes a role's name from the stack's alone, so two regions' would collide.
STACKS = dict(zip(REGIONS, ("asdeployed", "asdeployed-europe"), strict=True))
SETTINGS = {"TrackedWorkloads": "lambda/*"}
EVERYWHERE = ("--profile", "*", *(f"--region={each}" for each in REGIONS))


def create_bucket(s3, region):
    where = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
    s3.create_bucket(Bucket=f"code-{region}", **where)


def urls_in(said):
    return dict(zip(REGIONS, re.findall(r"http\S+\.json", said), strict=True))


class Organisation:
    def __init__(self, sandbox):
        self.sandbox, self.directory = sandbox, sandbox.directory
        profiles = "".join(
            f"[profile {name}]\naws_access_key_id = {account}\naws_secret_access_key = {ACCESS_KEY}\n"
            for name, account in ACCOUNTS.items()
        )
        (self.directory / "config").write_text(profiles)
        self.env = sandbox.env | {"AWS_CONFIG_FILE": str(self.directory / "config")}

    def client(self, service, profile, region):
        session = boto3.Session(ACCOUNTS[profile], ACCESS_KEY, region_name=region)
        return session.client(service, endpoint_url=self.sandbox.endpoint)

    def command(self, *arguments, ok=(0,), stdin="", **env):
        return run("asdeployed", *arguments, env=self.env | env, cwd=self.directory, ok=ok, stdin=stdin)

    def deploy(self, profile, region, url, verb="create", **settings):
        stacks = self.client("cloudformation", profile, region)
        parameters = [{"ParameterKey": key, "ParameterValue": value} for key, value in settings.items()]
        request = {"TemplateURL": url, "Capabilities": ["CAPABILITY_IAM"], "Parameters": parameters}
        getattr(stacks, f"{verb}_stack")(StackName=STACKS[region], **request)
        stacks.get_waiter(f"stack_{verb}_complete").wait(StackName=STACKS[region], WaiterConfig={"Delay": 1})

    def sweep(self, profile, region):
        """Without waiting five minutes for the schedule."""
        stacks = self.client("cloudformation", profile, region)
        found = stacks.describe_stack_resource(StackName=STACKS[region], LogicalResourceId="SweepFunction")
        self.client("lambda", profile, region).invoke(
            FunctionName=found["StackResourceDetail"]["PhysicalResourceId"]
        )

    def run_function(self, profile, region, tag):
        image = Pipeline(lambda service: self.client(service, profile, region)).push("resize", tag)
        role = f"arn:aws:iam::{ACCOUNTS[profile]}:role/function"
        self.client("lambda", profile, region).create_function(
            FunctionName=f"resize-{profile}", Role=role, PackageType="Image", Code={"ImageUri": image}
        )
        return image


@pytest.fixture(scope="module")
def organisation():
    with lifecycle.temporary(with_stack=False) as sandbox:
        yield Organisation(sandbox)


@pytest.fixture(scope="module")
def packaged(organisation):
    arguments = ("package", "--bucket", "code", *EVERYWHERE[2:])
    assert "aws s3 mb s3://code-us-east-1" in organisation.command(*arguments, ok=(2,)).stderr
    for region in REGIONS:
        create_bucket(organisation.client("s3", "prod", region), region)
    said = organisation.command(*arguments).stdout
    for bucket, statement in re.findall(r"^(code-\S+):\n(\{.*?^\})", said, re.MULTILINE | re.DOTALL):
        assert json.loads(statement)["Resource"] == f"arn:aws:s3:::{bucket}/asdeployed/*"
        shared = json.dumps({"Version": "2012-10-17", "Statement": [json.loads(statement)]})
        organisation.client("s3", "prod", bucket.removeprefix("code-")).put_bucket_policy(
            Bucket=bucket, Policy=shared
        )
    assert said.count("aws:PrincipalOrgID") == len(REGIONS)
    return urls_in(said)


@pytest.fixture(scope="module")
def installed(organisation, packaged):
    """Everywhere but in staging's second region. The simulated platforms have one account and region."""
    trust = policy(Action="sts:AssumeRole", Principal={"Service": "lambda.amazonaws.com"})
    for profile in ACCOUNTS:
        organisation.client("iam", profile, REGIONS[0]).create_role(
            RoleName="function", AssumeRolePolicyDocument=trust
        )
    for profile, region, tag in (
        ("prod", REGIONS[0], "v1"),
        ("prod", REGIONS[1], "v1"),
        ("staging", REGIONS[0], "v2"),
    ):
        organisation.run_function(profile, region, tag)
    baseline = Terraform(
        organisation.sandbox,
        shutil.copytree(ROOT / "examples/organisation", organisation.directory / "baseline"),
    )
    baseline.init().apply(template_url=packaged[REGIONS[0]], settings=SETTINGS)
    organisation.deploy("prod", REGIONS[1], packaged[REGIONS[1]], **SETTINGS)
    key = organisation.client("kms", "staging", REGIONS[0]).create_key()["KeyMetadata"]["Arn"]
    organisation.client("iam", "staging", REGIONS[0]).create_policy(
        PolicyName="boundary", PolicyDocument=policy(Action="*", Resource="*")
    )
    secured = {"KmsKeyArn": key, "PermissionsBoundaryName": "boundary"}
    organisation.deploy("staging", REGIONS[0], packaged[REGIONS[0]], **SETTINGS, **secured)

    def is_recorded():
        found = json.loads(organisation.command("status", *EVERYWHERE, "--json", ok=(2,)).stdout)
        recorded = {each["place"] for each in found["workloads"]}
        behind = [each for each in found["places"][:3] if not (each["current"] and each["place"] in recorded)]
        for place in behind:
            organisation.sweep(place["profile"], place["region"])
        return not behind

    organisation.sandbox.wait_until(is_recorded, "three places to be recorded")
    return organisation


def test_the_template_needs_no_transform_and_names_no_account(organisation, packaged):
    path = organisation.directory / "asdeployed.json"
    template = json.loads(path.read_text())
    assert "Transform" not in template
    assert [each["Type"] for each in template["Resources"].values() if "Serverless" in each["Type"]] == []
    assert not re.search(f"{ACCOUNT}|us-east-1|arn:aws:", json.dumps(template["Resources"]))
    run("cfn-lint", path, "--regions", *REGIONS, env=organisation.env)


def test_the_places_are_compared_and_the_one_with_no_stack_is_named(installed):
    done = installed.command("status", *EVERYWHERE, "--compare", ok=(2,))
    assert [line.split() for line in done.stdout.splitlines()] == [
        ["APPLICATION", "prod/us-east-1", "prod/eu-west-1", "staging/us-east-1", "staging/eu-west-1"],
        ["resize", "v1", "behind", "v1", "behind", "v2", "ahead", "-", "unread"],
    ]
    assert "staging/eu-west-1: No stack has the prefix" in done.stderr


def test_doctor_sees_a_key_that_would_lose_alarms(installed):
    checks = json.loads(installed.command("doctor", "--profile", "staging", "--json", ok=(1,)).stdout)[
        "checks"
    ]
    assert "alarms cannot reach the topic" in " ".join(
        each["message"] for each in checks if each["check"] == "key"
    )


def test_check_reads_each_workload_in_its_own_account(installed, tmp_path):
    def pipeline(profile):
        return Pipeline(lambda service: installed.client(service, profile, REGIONS[0]))

    providers, functions = [], {}
    for profile, account in ACCOUNTS.items():
        providers.append({"alias": profile, "access_key": account, "secret_key": ACCESS_KEY})
        role, image = f"arn:aws:iam::{account}:role/function", pipeline(profile).push("report", "v1")
        functions[profile] = {"provider": f"aws.{profile}", "function_name": "report", "role": role}
        functions[profile] |= {"package_type": "Image", "image_uri": image}
    terraform = Terraform(installed.sandbox, tmp_path)
    root = {"provider": {"aws": providers}, "resource": {"aws_lambda_function": functions}}
    (tmp_path / "main.tf.json").write_text(json.dumps(root))
    terraform.init().apply()
    for profile in ACCOUNTS:
        pipeline(profile).deploy_function("report", pipeline(profile).push("report", f"of-{profile}"))
    terraform.plan("-out=plan")
    plan = json.dumps(terraform.show("plan"))

    assert "is in account 222222222222" in installed.command("check", "-", stdin=plan, ok=(2,)).stderr
    findings = json.loads(
        installed.command("check", "-", "--profile=*", "--json", stdin=plan, ok=(1,)).stdout
    )["findings"]
    assert {(each["address"], each["kind"], each["running"].rpartition(":")[2]) for each in findings} == {
        ("aws_lambda_function.prod", "reverts", "of-prod"),
        ("aws_lambda_function.staging", "reverts", "of-staging"),
    }

    # A pull request's role gets the same verdict, and cannot fetch the function's code.
    reviewer = installed.sandbox.credentials("reviewer", installed.sandbox.outputs()["ReadOnlyPolicyArn"])
    allowed = "--allow=aws_lambda_function.staging"
    assert (
        "report:of-prod" in installed.command("check", "-", allowed, stdin=plan, ok=(1,), **reviewer).stdout
    )
    with pytest.raises(ClientError, match="AccessDenied"):
        installed.sandbox.client("lambda", "reviewer").get_function(FunctionName="report")


def test_a_later_package_upgrades_the_stack_and_keeps_its_records(installed, repository, tmp_path):
    later = shutil.copytree(repository, tmp_path / "later")
    with (later / "functions/lookup/app.py").open("a") as code:
        code.write(
            "\nanswer = handler\n\n\ndef handler(*given):\n    return answer(*given) | {'is_later': True}\n"
        )
    source = {"PYTHONPATH": f"{later}/cli:{later}/layers/core"}
    url = urls_in(installed.command("package", "--bucket", "code", *EVERYWHERE[2:], **source).stdout)[
        REGIONS[1]
    ]
    there = ("--profile", "prod", "--region", REGIONS[1], "--json")
    history = installed.command("history", "resize-prod", *there).stdout

    installed.deploy("prod", REGIONS[1], url, "update", **SETTINGS)
    meta = installed.client("ssm", "prod", REGIONS[1]).get_parameter(Name="/asdeployed/meta/stack")[
        "Parameter"
    ]
    request = {
        "FunctionName": json.loads(meta["Value"])["lookup_function"],
        "Payload": '{"workload": "lambda/resize-prod"}',
    }
    reply = json.load(installed.client("lambda", "prod", REGIONS[1]).invoke(**request)["Payload"])
    assert (reply["answer"], reply["is_later"]) == ("present", True)
    assert installed.command("history", "resize-prod", *there).stdout == history
