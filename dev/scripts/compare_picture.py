"""Makes docs/compare.svg from a run of `asdeployed status --compare` over three in-process accounts."""

import json
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from typer.testing import CliRunner

from asdeployed_cli import connection
from asdeployed_cli.main import app
from aws.in_process.account import TERRAFORM, Account
from aws.in_process.services.ecr import REGISTRY
from aws.sandbox.environment import ROOT
from aws.sandbox.template import REGION
from scripts.status_picture import TERMINAL, draw

COMMAND = ["status", "--profile", "dev", "--profile", "staging", "--profile", "prod", "--compare"]
DEPLOYED = {
    "dev": {"api": "2.4.0", "billing": "1.8.1", "search": "0.3.0", "web": "5.2.0", "worker": "3.0.2"},
    "staging": {"api": "2.4.0", "billing": "1.8.1", "search": "0.2.0", "web": "5.1.0", "worker": "3.0.2"},
    "prod": {"api": "2.3.1", "billing": "1.8.1", "web": "5.1.0", "worker": "3.0.2"},
}


def _account(place: str) -> Account:
    """In prod, a state still holds billing's first image."""
    account, cluster = Account(StateSources="states"), f"shop-{place}"
    meta = account.template.properties("StackParameter")
    account.client("ssm").put_parameter(Name=meta["Name"], Value=meta["Value"], Type="String")
    # In the same order everywhere, a tag gets the same digest.
    for name, tag in sorted({each for tags in DEPLOYED.values() for each in tags.items()}):
        account.ecr.push(name, tag)
    for name in DEPLOYED["dev"]:
        account.ecr.push(name, "0.1.0")
    account.install()
    for name, tag in DEPLOYED[place].items():
        first = account.pipeline(TERRAFORM).create_service(
            cluster, f"{name}-{place}", {"app": f"{REGISTRY}/{name}:0.1.0"}
        )
        if (place, name) == ("prod", "billing"):
            held = {
                "id": account.pipeline().service(cluster, "billing-prod")["serviceArn"],
                "name": "billing-prod",
            }
            instance = {"attributes": held | {"cluster": cluster, "task_definition": first}}
            block = {"mode": "managed", "type": "aws_ecs_service", "name": name, "instances": [instance]}
            account.s3.store(
                "prod.tfstate", json.dumps({"version": 4, "serial": 1, "resources": [block]}).encode()
            )
        account.loop.run_for(600)
        account.pipeline().deploy(cluster, f"{name}-{place}", f"{REGISTRY}/{name}:{tag}")
    account.loop.run_for(600)
    return account


def main() -> None:
    accounts = {place: _account(place) for place in DEPLOYED}

    def session(profile_name: str, **_: object) -> Any:
        sts = SimpleNamespace(get_caller_identity=lambda: {"Account": profile_name})
        client = accounts[profile_name].client
        return SimpleNamespace(
            region_name=REGION, client=lambda name, **_: sts if name == "sts" else client(name)
        )

    with (
        patch.object(connection, "boto3", SimpleNamespace(Session=session)),
        patch.object(connection, "Clock", lambda: accounts["prod"].loop),
    ):
        printed = CliRunner().invoke(app, COMMAND, env=TERMINAL, catch_exceptions=False).stdout
    (ROOT / "docs/compare.svg").write_text(draw(" ".join(COMMAND), printed))


if __name__ == "__main__":
    main()
