"""The topic, as a place where findings arrive."""

from aws.services.api import AwsError, Json

MESSAGE_BYTES = 256 * 1024


class Sns:
    def __init__(self) -> None:
        self.published: list[Json] = []

    def publish(self, request: Json) -> Json:
        if len(request.get("Subject", "")) >= 100 or len(request["Message"].encode()) > MESSAGE_BYTES:
            raise AwsError("InvalidParameter", "The subject or the message is too long.")
        self.published.append(request)
        return {}
