"""Findings, in words for a person on call and as events for programs. docs/drift.md describes both."""

import json
from collections import Counter
from collections.abc import Sequence

from asdeployed.aws.clients import Aws
from asdeployed.aws.settings import Settings
from asdeployed.model.ids import Workload
from asdeployed.model.records import PULUMI, Finding, FindingKind
from asdeployed.model.times import format_time
from asdeployed.model.wording import for_pulumi, is_pulumis
from asdeployed.reconcile import chat

SOURCE = "asdeployed"
EVENT_FORMAT = 1
SUMMARY_LIMIT = 50

# The headline, then what happened and what to do.
WORDS = {
    FindingKind.AT_RISK: (
        "the next terraform apply may revert {workload}",
        "It is deployed with {deployed_images} (by {deployed_by}), but {address} in {state} holds "
        "{state_images}.\n"
        "Before anyone applies that configuration, have it read the deployed image: "
        "`asdeployed adopt --write {workload}` protects it. If it ignores image changes on purpose, "
        "tag the resource asdeployed:drift = ignore, if it takes tags.",
    ),
    FindingKind.REVERTED: (
        "Terraform put an older image back on {workload}",
        "It is now deployed with {deployed_images} (by {deployed_by}).\n"
        "Unless that was intended, deploy {restore_images} again.",
    ),
    FindingKind.ROLLED_BACK: (
        "a deploy of {workload} was rolled back",
        "The deploy of {failed_images} (by {deployed_by}) did not stand, and it is back on "
        "{deployed_images}.\n"
        "Terraform is given the image that it went back to. The platform's own events say why it failed.",
    ),
    FindingKind.IMAGE_MISSING: (
        "the image of {workload} is gone from ECR",
        "Container {container} is deployed with {image} (digest {digest}), which is deleted or archived. "
        "What is running keeps running, but nothing new can start.\n"
        "Push or restore that image, or deploy another. Then check the repository's lifecycle policy.",
    ),
    FindingKind.IMAGE_EXPIRING: (
        "a lifecycle policy may soon remove the image of {workload}",
        "Container {container} is deployed with {image} (digest {digest}). {reason} "
        "Once the image is gone, nothing new can start.\n"
        "Deploy a newer image, or change the policy. A first rule that selects a tag of this image, and "
        "keeps many, shields it from the later rules.",
    ),
    FindingKind.TAG_MOVED: (
        "the deployed tag of {workload} has moved",
        "Container {container} runs {image} at {digest}, but that tag is now {new_digest}. "
        "Any redeploy, also one by Terraform, will pull the new contents.\n"
        "Deploy them on purpose, or move the tag back. Immutable tags prevent this.",
    ),
    FindingKind.CLAIMED_TWICE: (
        "more than one Terraform state manages {workload}",
        "These states hold it: {states}. An apply of one may undo the other's.\n"
        "Take it out of all but one with a `removed` block, or move a copied state out of the state sources.",
    ),
}


class NotAnnounced(Exception):
    """EventBridge refused the event."""


def headline(workload: Workload, finding: Finding) -> str:
    return _words(finding)[0].format(workload=workload)


def explain(workload: Workload, finding: Finding) -> str:
    return _words(finding)[1].format(workload=workload, **finding.details)


def _words(finding: Finding) -> list[str]:
    is_of_pulumi = finding.details.get("tool") == PULUMI or is_pulumis(finding.details.get("address", ""))
    return [for_pulumi(each) if is_of_pulumi else each for each in WORDS[finding.kind]]


class Announcer:
    def __init__(self, aws: Aws, settings: Settings) -> None:
        self._aws = aws
        self._settings = settings

    def finding(self, workload: Workload, finding: Finding) -> None:
        title = headline(workload, finding)
        self._send(title, explain(workload, finding), "Finding", _detail(workload, finding))
        details = {name: chat.quoted(value) for name, value in finding.details.items()}
        # The id is safe, and the words have it in a command.
        self._chat(
            _chat_headline(workload, finding), [_words(finding)[1].format(workload=workload, **details)]
        )

    def summary(self, findings: Sequence[tuple[Workload, Finding]]) -> None:
        counts = Counter(finding.kind.value for _, finding in findings)
        shown = findings[:SUMMARY_LIMIT]
        paragraphs = [f"{headline(*each)}\n{explain(*each)}"[:2000] for each in shown]
        if len(findings) > len(shown):
            paragraphs.append(f"`asdeployed status` lists the other {len(findings) - len(shown)}.")
        listed = [{"id": f.id, "kind": f.kind, "workload": str(workload)} for workload, f in shown]
        title = "found " + ", ".join(f"{count} {kind}" for kind, count in sorted(counts.items()))
        self._send(title, "\n\n".join(paragraphs), "Summary", {"counts": counts, "findings": listed})
        self._chat(title, [_chat_headline(*each) for each in findings])

    @property
    def _where(self) -> str:
        here = self._settings.account_region
        return f"Stack {self._settings.stack}, account {here.account}, {here.region}"

    def _chat(self, title: str, lines: list[str]) -> None:
        if topic := self._settings.chat_topic_arn:
            self._aws.sns.publish(
                TopicArn=topic, Message=chat.notification(f"asdeployed: {title}", lines, self._where)
            )

    def _send(self, title: str, text: str, detail_type: str, detail: dict[str, object]) -> None:
        settings, here = self._settings, self._settings.account_region
        # A subject is one line of fewer than 100 characters. Titles hold only ids, which are ASCII.
        self._aws.sns.publish(
            TopicArn=settings.topic_arn,
            Subject=f"asdeployed: {title}"[:99],
            Message=f"asdeployed: {title}\n\n{text}\n\n{self._where}",
        )
        place = {"account": here.account, "region": here.region}
        body = json.dumps({"format": EVENT_FORMAT, "prefix": settings.prefix, **place, **detail})
        reply = self._aws.events.put_events(
            Entries=[{"Source": SOURCE, "DetailType": detail_type, "Detail": body}]
        )
        if reply["FailedEntryCount"]:
            raise NotAnnounced(reply["Entries"][0].get("ErrorCode"))


def _chat_headline(workload: Workload, finding: Finding) -> str:
    return _words(finding)[0].format(workload=chat.quoted(workload, longest=150))


def _detail(workload: Workload, finding: Finding) -> dict[str, object]:
    return {
        "id": finding.id,
        "kind": finding.kind,
        "workload": str(workload),
        "raised_at": format_time(finding.raised_at),
        "message": headline(workload, finding),
        "details": finding.details,
    }
