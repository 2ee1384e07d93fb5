"""`asdeployed package`: the stack as code in S3, and a template that plain CloudFormation can deploy."""

import json
import re
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from botocore.exceptions import ClientError

from asdeployed.aws.errors import error_code
from asdeployed_cli import output
from asdeployed_cli.commands.building import FOLDER, build, expanded
from asdeployed_cli.connection import Connection
from asdeployed_cli.failures import Failure, writing
from asdeployed_cli.places import Places


def run(places: Places, name: str, path: Path) -> int:
    connections = places.every()
    if len({each.profile for each in connections}) > 1:
        raise Failure("The buckets belong to one account. Give one --profile.")
    buckets = {each.region: f"{name}-{each.region}" for each in connections}
    if not all(re.fullmatch(r"[a-z0-9][a-z0-9.-]{2,62}", each) for each in buckets.values()):
        raise Failure(
            "--bucket takes the start of a bucket's name, in lower case. The region is added to it."
        )
    if path.exists() and b'"asdeployed records' not in path.read_bytes():
        raise Failure(f"{path} is not a template that this command wrote. Name another with --output.")
    for connection in connections:
        _require_bucket(connection, buckets[connection.region])

    output.tell("Building the stack")
    built = build()
    template = json.dumps(expanded(built, buckets, connections[0].session), indent=1).encode()
    # Named by content, so that no upload changes what an earlier template deploys.
    key = f"{FOLDER}/{sha256(template).hexdigest()[:32]}.json"
    for connection in connections:
        output.tell(f"Uploading to {buckets[connection.region]}")
        _upload(connection, buckets[connection.region], built.archives | {key: template})
    with writing(path):
        path.write_bytes(template)

    urls = [f"  {each.aws.s3.meta.endpoint_url}/{buckets[each.region]}/{key}" for each in connections]
    output.show(
        f"Wrote {path}. It is too large to send as text, so give CloudFormation its URL:", "", *urls, ""
    )
    output.show(
        "For your organisation to read them, add this to each bucket's policy, with your organisation's id:"
    )
    for connection in connections:
        statement = _statement(
            connection.session.get_partition_for_region(connection.region), buckets[connection.region]
        )
        output.show("", f"{buckets[connection.region]}:", *json.dumps(statement, indent=2).split("\n"))
    return 0


def _require_bucket(connection: Connection, bucket: str) -> None:
    """Whoever owns it chooses the code that every account runs."""
    try:
        found = connection.aws.s3.get_bucket_location(Bucket=bucket, ExpectedBucketOwner=connection.account)
    except ClientError as error:
        if error_code(error) == "NoSuchBucket":
            raise Failure(
                f"There is no bucket {bucket}. Run `aws s3 mb s3://{bucket} --region {connection.region}`."
            ) from None
        if error_code(error) == "AccessDenied":
            raise Failure(
                f"The bucket {bucket} is not this account's, or you may not call GetBucketLocation on it."
            ) from None
        raise
    # S3's names for its two oldest regions.
    named = found.get("LocationConstraint") or "us-east-1"
    if (region := "eu-west-1" if named == "EU" else named) != connection.region:
        raise Failure(f"The bucket {bucket} is in {region}, and Lambda takes code only from its own region.")


def _upload(connection: Connection, bucket: str, objects: Mapping[str, bytes]) -> None:
    for key, body in objects.items():
        try:
            connection.aws.s3.put_object(
                Bucket=bucket, Key=key, Body=body, ExpectedBucketOwner=connection.account
            )
        except ClientError as error:
            if error_code(error) == "AccessDenied":
                raise Failure(
                    f"You may not write to {bucket}. Allow s3:PutObject under {FOLDER}/ there."
                ) from None
            raise


def _statement(partition: str, bucket: str) -> dict[str, object]:
    return {
        "Effect": "Allow",
        "Principal": "*",
        "Action": "s3:GetObject",
        "Resource": f"arn:{partition}:s3:::{bucket}/{FOLDER}/*",
        "Condition": {"StringEquals": {"aws:PrincipalOrgID": "o-xxxxxxxxxx"}},
    }
