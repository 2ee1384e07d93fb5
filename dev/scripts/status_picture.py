"""Makes docs/status.svg from a run of `asdeployed status` in a sandbox of its own."""

import re
import shutil
import subprocess
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from aws.sandbox import lifecycle
from aws.sandbox.client import Sandbox
from aws.sandbox.environment import ROOT
from aws.sandbox.terraform import Terraform

COLUMNS = 104
TERMINAL = {"FORCE_COLOR": "1", "NO_COLOR": "", "TERM": "xterm", "COLUMNS": str(COLUMNS)}
CONFIGURATION = """
variable "registry" {}

module "api" {
  source                = "./terraform/ecs-task-definition"
  cluster               = "prod"
  service               = "api"
  family                = "api"
  container_definitions = [{ name = "app", image = "${var.registry}/api:1.4.0", memory = 128 }]
}

resource "aws_ecs_task_definition" "pinned" {
  for_each              = toset(["billing", "web", "worker"])
  family                = each.key
  container_definitions = jsonencode([
    { name = "app", image = "${var.registry}/${each.key}:1.4.0", memory = 128 }
  ])
}

resource "aws_ecs_service" "all" {
  for_each        = merge(aws_ecs_task_definition.pinned, { api = module.api })
  name            = each.key
  cluster         = "prod"
  task_definition = each.value.arn
  desired_count   = 1

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }
}

resource "aws_lambda_function" "resize" {
  function_name = "resize"
  role          = "arn:aws:iam::123456789012:role/ci"
  package_type  = "Image"
  image_uri     = "${var.registry}/resize:1.4.0"
}
"""


def run_a_fleet(sandbox: Sandbox, root: Path) -> None:
    pipeline = sandbox.pipeline()
    for name in ("api", "billing", "web", "worker", "resize"):
        pipeline.push(name, "1.4.0")
    sandbox.client("ecs").create_cluster(clusterName="prod")
    shutil.copytree(ROOT / "terraform", root / "terraform")
    (root / "main.tf").write_text(CONFIGURATION)
    Terraform(sandbox, root).init().apply(registry=sandbox.registry)
    sandbox.wait_until_quiet()
    asdeployed(sandbox, "state", "push", str(root / "terraform.tfstate"))

    pipeline.create_service("test", "web", {"app": pipeline.push("web", "1.6.0-rc1")})
    for service, tag in (("api", "1.5.2"), ("web", "1.5.0"), ("billing", "bad")):
        pipeline.deploy("prod", service, pipeline.push(service, tag))
    sandbox.wait_until_quiet()


def asdeployed(sandbox: Sandbox, *arguments: str) -> str:
    return subprocess.check_output(["asdeployed", *arguments], env=sandbox.env | TERMINAL, text=True)


def draw(command: str, printed: str) -> str:
    console = Console(record=True, width=COLUMNS)
    console.print(Text.from_ansi(f"$ asdeployed {command}\n{printed.rstrip()}"))
    picture = console.export_svg(title="", theme=MONOKAI, unique_id="status")
    # The reader's own monospaced font will do, so that showing the picture fetches nothing.
    return re.sub(r"\s*(@font-face \{.*?\}|<!--.*?-->)", "", picture, flags=re.DOTALL)


def main() -> None:
    with lifecycle.temporary() as sandbox:
        run_a_fleet(sandbox, sandbox.directory / "root")
        (ROOT / "docs/status.svg").write_text(draw("status", asdeployed(sandbox, "status")))


if __name__ == "__main__":
    main()
