"""Building the stack with the SAM CLI, and expanding its template with SAM's own translator."""

import os
import subprocess
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import boto3
import yaml
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator

from asdeployed_cli.commands.init import application
from asdeployed_cli.failures import Failure

FOLDER = "asdeployed"
_CODE = ("CodeUri", "ContentUri")


@dataclass(frozen=True)
class Built:
    template: dict[str, Any]
    """Its code is given as keys of `archives`."""
    archives: dict[str, bytes]


def build() -> Built:
    with TemporaryDirectory() as scratch:
        source = Path(scratch)
        for name, content in application().items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_bytes(content)
        _sam_build(source)
        template, archives = yaml.safe_load((source / "build/template.yaml").read_bytes()), {}
        for properties in (each.get("Properties", {}) for each in template["Resources"].values()):
            for field in properties.keys() & _CODE:
                archive = _zipped(source / "build" / properties[field])
                properties[field] = f"{FOLDER}/{sha256(archive).hexdigest()[:32]}.zip"
                archives[properties[field]] = archive
    return Built(template, archives)


def expanded(built: Built, buckets: Mapping[str, str], session: boto3.Session) -> dict[str, Any]:
    """`buckets` are by region. In any other, a name made from the region could be a stranger's bucket."""
    template = deepcopy(built.template)
    template["Mappings"] = {"Code": {region: {"Bucket": bucket} for region, bucket in buckets.items()}}
    stack_id = {"Fn::Select": [2, {"Fn::Split": ["/", {"Ref": "AWS::StackId"}]}]}
    for name, resource in template["Resources"].items():
        resource.pop("Metadata", None)
        if resource.get("Properties", {}).get("FifoQueue"):
            # A name that is made from a StackSet's long stack name would be more than SQS allows.
            resource["Properties"]["QueueName"] = {
                "Fn::Join": ["-", ["asdeployed", stack_id, f"{name}.fifo"]]
            }
        for field in resource.get("Properties", {}).keys() & _CODE:
            bucket = {"Fn::FindInMap": ["Code", {"Ref": "AWS::Region"}, "Bucket"]}
            resource["Properties"][field] = {"Bucket": bucket, "Key": resource["Properties"][field]}
    return dict(Translator({}, Parser(), boto_session=session).translate(template, parameter_values={}))


def _sam_build(source: Path) -> None:
    command = ["sam", "build", "--build-dir", "build"]
    env = {"SAM_CLI_TELEMETRY": "0", **os.environ}
    try:
        done = subprocess.run(
            command, cwd=source, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
    except FileNotFoundError:
        raise Failure("This needs the SAM CLI and Python 3.13, to build the stack. Install them.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise Failure(f"`sam build` failed, and it needs Python 3.13. It said: {said[-600:]}")


def _zipped(folder: Path) -> bytes:
    """The same files give the same bytes, so that an upgrade leaves alone what has not changed."""
    archive = BytesIO()
    with ZipFile(archive, "w") as zipped:
        for path in sorted(each for each in folder.rglob("*") if each.is_file() and each.suffix != ".pyc"):
            entry = ZipInfo(path.relative_to(folder).as_posix())
            entry.external_attr, entry.create_system = 0o100755 << 16, 3
            zipped.writestr(entry, path.read_bytes(), ZIP_DEFLATED)
    return archive.getvalue()
