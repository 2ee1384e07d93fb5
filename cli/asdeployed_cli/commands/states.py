"""`asdeployed state`: the state index, and states that the stack cannot read for itself."""

import json

from asdeployed.model.documents import text_at
from asdeployed.model.ids import Workload
from asdeployed.states.index import StateIndex, index_state
from asdeployed.states.resources import Unreadable
from asdeployed.storage.codec import encode
from asdeployed.storage.states import PUSHED
from asdeployed.storage.table import ITEM_FORMAT
from asdeployed_cli import output
from asdeployed_cli.connection import Connection
from asdeployed_cli.failures import Failure
from asdeployed_cli.saved_files import read_bytes

USAGE = "Pipe `terraform state pull` or `pulumi stack export` into `asdeployed state push`."
HOW_TO_INDEX = (
    "Set the stack's StateSources, or use `asdeployed state push`. "
    "A state that was just written to S3 may take 5 minutes to be found."
)
MAX_NAME_LENGTH = 200


def push(connection: Connection, path: str, name: str | None, as_json: bool) -> int:
    """The state is read here, and only its index leaves the machine."""
    if name is not None and not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable() and name[-1] != "/"):
        raise Failure(f"--name takes up to {MAX_NAME_LENGTH} printable characters, with no slash at the end.")
    try:
        index = index_state(read_bytes(path, USAGE), "", connection.prefix, connection.account_region)
    except Unreadable as error:
        raise Failure(f"Nothing was sent: {error}.") from None
    name = name or index.lineage
    if not name:
        raise Failure("This state has no lineage to name it by. Pass --name.")

    outcome = _send(connection, name, index)
    workloads = sorted(
        str(each.subject)
        for each in index.declarations
        if isinstance(each.subject, Workload) and not each.is_shared
    )
    if as_json:
        output.show_json(name=name, outcome=outcome, serial=index.serial, workloads=workloads)
    elif outcome == "older":
        output.show(f"The index has a later serial of {name} than {index.serial}, and keeps it.")
    else:
        output.show(
            f"Indexed {name} at serial {index.serial}, with {output.count(len(workloads), 'workload')}."
        )
    if not index.declarations:
        here = connection.account_region
        output.warn(
            f"The state holds no workload or task definition in account {here.account} and {here.region}."
        )
    return 0


def remove(connection: Connection, name: str) -> int:
    """Takes the name with or without the `push:` that `status` shows."""
    for candidate in dict.fromkeys([name, name.removeprefix(PUSHED)]):
        if _send(connection, candidate, None) == "removed":
            output.show(f"Removed {candidate} from the index.")
            return 0
    raise Failure(f"No state was pushed as {name}. `asdeployed state list` shows those that were.")


def show_all(connection: Connection, as_json: bool) -> int:
    entries = [
        each for each in connection.states.entries() if each.is_state or each.location.startswith(PUSHED)
    ]
    entries.sort(key=lambda each: each.location)
    if as_json:
        states = [
            {"state": e.location, "serial": e.serial, "unreadable": e.unreadable or None} for e in entries
        ]
        output.show_json(states=states)
    elif entries:
        rows = [(each.location, str(each.serial), each.unreadable or "-") for each in entries]
        output.show(output.table(rows, ("STATE", "SERIAL", "PROBLEM"), folding={0, 2}))
    else:
        output.tell(f"No state is indexed. {HOW_TO_INDEX}")
    return 0


def _send(connection: Connection, name: str, index: StateIndex | None) -> str:
    if connection.stack.table_format != ITEM_FORMAT:
        raise Failure("The stack and this command are of different versions. Upgrade the older one.")
    function = connection.stack.index_state_function
    request = {"format": ITEM_FORMAT, "push": name, "index": encode(index)}
    client = connection.aws.lambda_waiting
    reply = client.invoke(FunctionName=function, Payload=json.dumps(request))
    answer = json.load(reply["Payload"])
    if outcome := text_at(answer, "outcome"):
        return outcome
    cause = text_at(answer, "errorType") or "no answer"
    raise Failure(f"The stack could not store it ({cause}). Try again, then see the logs of {function}.")
