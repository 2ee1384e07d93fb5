"""What a workload is deployed with now, for the Terraform modules and users' own programs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aws_lambda_powertools import Logger

from asdeployed.aws.clients import Aws
from asdeployed.aws.clock import Clock
from asdeployed.aws.errors import AWS_ERRORS, THROTTLED, error_code, is_transient
from asdeployed.aws.request_parsing import BadRequest
from asdeployed.decisions.sources import CannotTell
from asdeployed.lookup import (
    alias,
    alias_move,
    deployed,
    function_image,
    placement,
    pulumi,
    questions,
    registration,
)
from asdeployed.lookup.observer import Busy, Observer
from asdeployed.model.documents import text_at
from asdeployed.model.ids import BadWorkload
from asdeployed.model.notes import Refused
from asdeployed.model.releases import StaleRead
from asdeployed.platforms.base import NotOffered
from asdeployed.storage.layout import RECORD_FORMAT
from asdeployed.storage.table import NewerFormat

# A large plan asks faster than ECS allows, and a read just after a change may be stale. Waiting cures both.
WAITS = (1, 2, 2, 3, 3, 5, 8, 8, 8)
SECONDS_TO_ANSWER = 15

Reply = dict[str, Any]


@dataclass(frozen=True)
class Lookup:
    aws: Aws
    observer: Observer
    clock: Clock
    log: Logger

    def look_up(self, request: object, seconds_left: Callable[[], float]) -> Reply:
        """docs/lookup.md describes the requests and the replies."""
        name = text_at(request, "workload")
        reply: Reply = {"format": questions.QUESTION_FORMAT, "workload": name, "message": ""}
        if not text_at(request, "question"):
            # The short form is answered with a record's fields, whatever the answer.
            reply |= {"format": RECORD_FORMAT, "images": {}, "task_definition": None, "moved_tags": []}
        reply |= self._patiently(name, lambda: self._answer(request), seconds_left)
        return pulumi.reworded(reply) if text_at(request, "question") == "pulumi" else reply

    def _answer(self, request: object) -> Reply:
        match question := questions.read_question(request):
            case questions.WhatIsDeployed():
                return deployed.what_is_deployed(self.observer, question)
            case questions.IsAsPlanned():
                return deployed.is_as_planned(self.observer, question)
            case questions.WhatToRegister():
                return registration.what_to_register(self.aws, self.observer, question)
            case questions.HasPlacement():
                return placement.has_placement(self.aws, question)
            case questions.WhatAliasServes():
                return alias.what_alias_serves(self.aws, self.observer, question)
            case questions.MayAliasMove():
                return alias_move.may_alias_move(self.aws, self.observer, question)
            case questions.WhichImage():
                return function_image.which_image(self.aws, question)
            case questions.WhatToGive():
                return pulumi.what_to_give(self.aws, self.observer, question)

    def _patiently(self, name: str, answer: Callable[[], Reply], seconds_left: Callable[[], float]) -> Reply:
        """Whatever goes wrong, the answer is `refused`, `busy` or `unknown`, with the cause and the cure."""
        waits = list(WAITS)
        while True:
            try:
                return answer()
            except Refused as error:
                return {"answer": "refused", "code": error.code, "message": str(error)}
            except CannotTell as error:
                return {"answer": "busy" if isinstance(error, Busy) else "unknown", "message": str(error)}
            except BadRequest as error:
                message = str(error)
            except (BadWorkload, NotOffered, NewerFormat) as error:
                message = f"{error}."
            except (StaleRead, *AWS_ERRORS) as error:
                passes = isinstance(error, StaleRead) or error_code(error) in THROTTLED
                if passes and waits and seconds_left() > waits[0] + SECONDS_TO_ANSWER:
                    self.clock.sleep(waits.pop(0))
                    continue
                message = _about(error)
            self.log.warning("could not look up", subject=name[:1024], reason=message)
            return {"answer": "unknown", "message": message}


def _about(error: Exception) -> str:
    if isinstance(error, StaleRead):
        return f"{error}. Plan again in a moment."
    cure = (
        "Plan again in a moment."
        if is_transient(error)
        else "Check the policies on the lookup function's role."
    )
    operation = getattr(error, "operation_name", "a call to AWS")
    return f"The lookup function got {error_code(error)} from {operation}. {cure}"
