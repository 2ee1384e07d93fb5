"""The plan or the preview that the user gave us, or else what it is."""

import json
from typing import Any

from asdeployed.model.documents import why_not_json
from asdeployed.states.resources import Unreadable
from asdeployed_cli.failures import Failure
from asdeployed_cli.plans import pulumi
from asdeployed_cli.plans.model import Plan
from asdeployed_cli.plans.terraform import reader

USAGE = f"{reader.USAGE} For Pulumi, pipe in `pulumi preview --json --show-sames`."
ZIP = b"PK\x03\x04"


def plan_in(data: bytes) -> Plan:
    document = document_in(data)
    try:
        return pulumi.read_preview(document) if pulumi.is_preview(document) else reader.read_plan(document)
    except Unreadable as error:
        raise Failure(str(error)) from None


def document_in(data: bytes) -> dict[str, Any]:
    if data.startswith(ZIP):
        raise Failure("This is a binary plan. Run `terraform show -json FILE | asdeployed check -` on it.")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Failure(f"This is not a plan in JSON: {why_not_json(error)}. {USAGE}") from None
    keys = document.keys() if isinstance(document, dict) else set()
    if keys & {"planned_values", "resource_changes"} or (keys and pulumi.is_preview(document)):
        return dict(document)
    if "resourcePlans" in keys:
        raise Failure(f"A plan that Pulumi saved lacks the old values. {pulumi.USAGE}")
    if "encrypted_data" in keys:
        what = "This is an encrypted plan or state. Only `tofu show -json` can open it."
    elif keys & {"lineage", "format_version", "checkpoint", "deployment"}:
        what = "This is a state, not a plan."
    else:
        what = "This JSON is not a plan."
    raise Failure(f"{what} {USAGE}")
