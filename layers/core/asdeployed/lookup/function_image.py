"""A function's image, for those who may not call GetFunction, since that also gives a link to its code."""

from typing import Any

from botocore.exceptions import ClientError

from asdeployed.aws.clients import Aws
from asdeployed.aws.errors import error_code
from asdeployed.lookup.questions import WhichImage
from asdeployed.model.documents import text_at


def which_image(aws: Aws, question: WhichImage) -> dict[str, Any]:
    version: dict[str, Any] = {"Qualifier": question.qualifier} if question.qualifier else {}
    try:
        code = aws.lambda_.get_function(FunctionName=question.function, **version).get("Code")
    except ClientError as error:
        if error_code(error) == "ResourceNotFoundException":
            return {"answer": "absent"}
        raise
    return {
        "answer": "present",
        "image": text_at(code, "ImageUri"),
        "resolved": text_at(code, "ResolvedImageUri"),
    }
