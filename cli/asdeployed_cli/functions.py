"""Lambda, for a role that may not call GetFunction. The stack's ReadOnlyPolicy leaves that out."""

import json
from collections.abc import Callable
from typing import Any

from botocore.exceptions import ClientError

from asdeployed.model.documents import text_at
from asdeployed_cli.failures import Failure, is_denied


class FunctionsThroughLookup:
    """A Lambda client whose `get_function` gives all but the link to the code, once AWS has denied it."""

    def __init__(self, client: Any, lookup_function: Callable[[], str | None]) -> None:
        self._client, self._lookup_function = client, lookup_function
        self._denial: ClientError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    def get_function(self, **request: str) -> Any:
        if self._denial is None:
            try:
                return self._client.get_function(**request)
            except ClientError as error:
                if not is_denied(error):
                    raise
                self._denial = error
        configuration = self._client.get_function_configuration(**request)
        if configuration.get("PackageType") != "Image":
            return {"Configuration": configuration}
        if (lookup := self._lookup_function()) is None:
            raise self._denial
        question = {
            "question": "function_image",
            "function": request["FunctionName"],
            "qualifier": request.get("Qualifier"),
        }
        reply = json.load(self._client.invoke(FunctionName=lookup, Payload=json.dumps(question))["Payload"])
        if not text_at(reply, "image"):
            why = text_at(reply, "message") or "Try again in a moment."
            raise Failure(
                f"You may not call GetFunction, and the stack did not tell {request['FunctionName']}'s "
                f"image. {why}"
            )
        return {
            "Configuration": configuration,
            "Code": {"ImageUri": reply["image"], "ResolvedImageUri": reply["resolved"]},
        }
