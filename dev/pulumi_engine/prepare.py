"""Configures the Terraform provider, and saves its schemas for the stand-in.

It is a process of its own, because one that has used gRPC cannot safely fork.
"""

import json
import os
from pathlib import Path

from .aws_plugin import TYPES
from .provider import TerraformProvider, packed
from .translation import to_provider

if __name__ == "__main__":
    provider = TerraformProvider(os.environ["STAND_IN_SOCKET"])
    schemas = provider.schemas({"provider", *TYPES.values()})
    provider.call("Configure", 1, b"1.10.0", packed(to_provider(schemas["provider"], {})))
    Path(os.environ["STAND_IN_SCHEMAS"]).write_text(json.dumps(schemas))
