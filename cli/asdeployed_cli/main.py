"""The commands and their options.

Each command imports its own code, so that `--help` and completion load no AWS library.
"""

import inspect
import traceback
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from asdeployed_cli.connection import Connection
    from asdeployed_cli.places import Places

COULD_NOT_RUN = 2
AWS = "AWS and the stack"

app = typer.Typer(
    help="Keeps terraform apply from reverting the image that a pipeline deployed.",
    epilog="Exit codes: 0 is fine, 1 is a finding, 2 is bad input or could not run.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
state_app = typer.Typer(help="List the indexed states, or push one that is not in S3.", no_args_is_help=True)
app.add_typer(state_app, name="state")


def main() -> None:
    app(prog_name="asdeployed")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"asdeployed {version('asdeployed')}")
        raise typer.Exit


@app.callback()
def _before_any(
    context: typer.Context,
    profile: Annotated[
        list[str] | None,
        Option(help="Or AWS_PROFILE. status and check take several, or a pattern.", rich_help_panel=AWS),
    ] = None,
    region: Annotated[
        list[str] | None, Option(help="Or AWS_REGION. status and package take several.", rich_help_panel=AWS)
    ] = None,
    endpoint_url: Annotated[str | None, Option(help="Or AWS_ENDPOINT_URL.", rich_help_panel=AWS)] = None,
    prefix: Annotated[
        str | None,
        Option(help="The stack's Prefix, if not /asdeployed. Or ASDEPLOYED_PREFIX.", rich_help_panel=AWS),
    ] = None,
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    context.obj = {"profile": profile, "region": region, "endpoint_url": endpoint_url, "prefix": prefix}


def _finish(work: Callable[[], int]) -> None:
    """Exit 1 means a finding, so no error may end in Python's own."""
    from asdeployed_cli import failures, output

    try:
        code = work()
    except Exception as error:
        # Only the type and the place of a surprise: its message may quote a plan or a state.
        traceback.clear_frames(error.__traceback__)  # They may hold all the memory that there is.
        place = traceback.extract_tb(error.__traceback__)[-1]
        surprise = (
            f"{type(error).__name__} in {Path(place.filename).name}:{place.lineno}. Please report this."
        )
        output.tell(output.line(output.coloured("error"), f": {failures.explain(error) or surprise}"))
        code = COULD_NOT_RUN
    raise typer.Exit(code)


def _connected(command: Callable[..., int]) -> Callable[..., None]:
    """Hands a command its connection, or its places. The options for that go before or after it."""
    context, *options, _ = inspect.signature(_before_any).parameters.values()
    first, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def run(context: typer.Context, **arguments: Any) -> None:
        places = _places({each.name: arguments.pop(each.name) or context.obj[each.name] for each in options})
        _finish(lambda: command(places if first.name == "places" else places.one(), **arguments))

    parameters = [context, *own, *options]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _places(options: dict[str, Any]) -> "Places":
    from asdeployed_cli.places import Places

    profiles, regions = options.get("profile") or [], options.get("region") or []
    return Places(profiles, regions, options.get("endpoint_url"), options.get("prefix"))


def _complete_workload(context: typer.Context, incomplete: str) -> list[str]:
    given = [*context.find_root().params.items(), *context.params.items()]
    try:
        recorded = _places({name: value for name, value in given if value}).every()[0].recorded
        return [name for name in map(str, recorded) if name.startswith(incomplete)]
    except Exception:
        # The command itself will say what is wrong.
        return []


def _workload(text: str = "") -> Any:
    described = f"An id such as ecs/prod/web, an ARN or an unambiguous name. {text}"
    return Argument(help=described, autocompletion=_complete_workload, show_default=False)


Json = Annotated[bool, Option("--json", help="Print JSON.")]
Timeout = Annotated[int, Option(min=1, metavar="SECONDS", help="Give up after this long with no answer.")]


@app.command()
@_connected
def check(
    places: "Places",
    plan: Annotated[
        str, Argument(help="From `terraform show -json` or `pulumi preview --json`, or - for standard input.")
    ],
    allow: Annotated[
        list[str] | None,
        Option(
            metavar="KIND|WORKLOAD[:KIND]",
            help="Let one kind of finding pass, or those of a workload or an address. Repeatable.",
        ),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    as_json: Json = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print Markdown, for a pull request.")] = False,
) -> int:
    """Hold a plan against what is live now. It only reads, and needs no stack."""
    from asdeployed_cli.check import run

    return run(places, plan, allow or [], strict, as_json, as_markdown)


@app.command()
@_connected
def status(
    places: "Places",
    workload: Annotated[str | None, _workload("Or a pattern such as 'ecs/prod/*'.")] = None,
    status: Annotated[
        list[str] | None,
        Option(
            metavar="STATUS", help="Only deploying, deployed, rolled_back, failed or deleted. Repeatable."
        ),
    ] = None,
    drift: Annotated[
        list[str] | None,
        Option(metavar="MARK", help="Only in_sync, absorbed, at_risk, unmanaged or unknown. Repeatable."),
    ] = None,
    findings: Annotated[
        bool, Option("--findings", help="Only those with a finding, at risk or failed.")
    ] = False,
    exit_code: Annotated[
        bool, Option("--exit-code", help="Exit 1 if any such is shown, or the records are out of date.")
    ] = False,
    compare: Annotated[
        bool, Option("--compare", help="Line up each application across the places, by its repository.")
    ] = False,
    as_json: Json = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print the comparison as Markdown.")] = False,
) -> int:
    """Show what each workload is deployed with, or one in detail."""
    from asdeployed_cli.commands import overview
    from asdeployed_cli.commands.status import Filters, run

    filters = Filters(status or [], drift or [], findings)
    if places.are_several or compare or as_markdown:
        return overview.run(
            places, workload, filters, overview.Form(compare, as_json, as_markdown), exit_code
        )
    return run(places.one(), workload, filters, exit_code, as_json)


@app.command()
@_connected
def history(
    connection: "Connection",
    workload: Annotated[str, _workload()],
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Only the newest N.")] = None,
    as_json: Json = False,
) -> int:
    """Show what was deployed, when, by whom, and how it ended."""
    from asdeployed_cli.commands.history import run

    return run(connection, workload, limit, as_json)


@app.command()
@_connected
def sync(
    connection: "Connection",
    workloads: Annotated[list[str] | None, _workload("With none, all in the account and region.")] = None,
    timeout: Timeout = 120,
    as_json: Json = False,
) -> int:
    """Have workloads read and recorded now, and wait for the result."""
    from asdeployed_cli.commands.sync import run

    return run(connection, workloads or [], timeout, as_json)


@app.command()
@_connected
def forget(connection: "Connection", workload: Annotated[str, _workload()], timeout: Timeout = 120) -> int:
    """Drop a deleted workload's record, so that its name starts afresh."""
    from asdeployed_cli.commands.forget import run

    return run(connection, workload, timeout)


@app.command()
@_connected
def adopt(
    connection: "Connection",
    workloads: Annotated[list[str] | None, _workload("With none, all that the root holds.")] = None,
    write: Annotated[
        bool, Option("--write", help="Make the edits, and keep them if the plan is then harmless.")
    ] = False,
    undo: Annotated[
        bool, Option("--undo", help="Take our modules out again, and leave what runs. It needs no stack.")
    ] = False,
    chdir: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="A root or a Terragrunt unit, if not this folder. Repeatable."),
    ] = None,
    var_file: Annotated[
        list[str] | None, Option(metavar="FILE", help="Passed on to plan. Repeatable.")
    ] = None,
    var: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Passed on to plan. Repeatable.")
    ] = None,
    program: Annotated[
        str | None,
        Option(metavar="NAME", help="terraform or tofu, if not the one that initialised the root."),
    ] = None,
    modules: Annotated[
        str | None,
        Option(
            metavar="SOURCE",
            help="Our Terraform modules, if not in ./asdeployed/terraform: a path or a git:: address.",
        ),
    ] = None,
    module_source: Annotated[
        list[str] | None,
        Option(
            metavar="ADDRESS=FOLDER",
            help="Edit a remote module, such as module.web, in your checkout of it. Repeatable.",
        ),
    ] = None,
    as_json: Json = False,
) -> int:
    """Edit a Terraform root so that it follows deploys. Without --write, only show the edits."""
    from asdeployed_cli.adopt import root

    variables = [*(f"-var-file={each}" for each in var_file or []), *(f"-var={each}" for each in var or [])]
    return root.run(
        connection,
        root.Request(
            workloads or [], chdir or [Path()], variables, program, modules, module_source or [], write, undo
        ),
        as_json,
    )


@app.command()
@_connected
def doctor(connection: "Connection", as_json: Json = False) -> int:
    """Check the stack and what it relies on, with a cure for each failure."""
    from asdeployed_cli.commands.doctor import run

    return run(connection, as_json)


@app.command()
def init(directory: Annotated[Path, Argument(help="Made if need be. Nothing in it is overwritten.")]) -> None:
    """Write out the SAM application and the Terraform modules."""
    from asdeployed_cli.commands.init import run

    _finish(lambda: run(directory))


@app.command()
@_connected
def package(
    places: "Places",
    bucket: Annotated[
        str, Option(metavar="NAME", help="The code goes to the bucket NAME-REGION in each --region.")
    ],
    output: Annotated[Path, Option(metavar="FILE", help="Where to write the template.")] = Path(
        "asdeployed.json"
    ),
) -> int:
    """Build the stack once, as a template that any account can deploy with plain CloudFormation."""
    from asdeployed_cli.commands.package import run

    return run(places, bucket, output)


@state_app.command("push")
@_connected
def push_state(
    connection: "Connection",
    file: Annotated[
        str, Argument(help="The output of `terraform state pull`, or - for standard input.")
    ] = "-",
    name: Annotated[
        str | None, Option(help="What to call it, if not by its lineage. Keep to one name.")
    ] = None,
    as_json: Json = False,
) -> int:
    """Index a state. Only addresses, identities, images and lineage are sent."""
    from asdeployed_cli.commands.states import push

    return push(connection, file, name, as_json)


@state_app.command("list")
@_connected
def list_states(connection: "Connection", as_json: Json = False) -> int:
    """List the indexed states, pushed or read from S3."""
    from asdeployed_cli.commands.states import show_all

    return show_all(connection, as_json)


@state_app.command("remove")
@_connected
def remove_state(connection: "Connection", name: Annotated[str, Argument(help="As it was pushed.")]) -> int:
    """Take a pushed state out of the index. The state itself is not touched."""
    from asdeployed_cli.commands.states import remove

    return remove(connection, name)
