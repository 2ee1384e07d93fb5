"""Findings in Slack."""

import json
import re

import pytest

from asdeployed.reconcile import chat
from aws.in_process.account import TERRAFORM
from tests.fast.support.states import definition, service, state


def sent_to(stack, topic):
    return [each["Message"] for each in stack.out.mails if each["TopicArn"].endswith(f":{topic}")]


def at_risk(stack, name):
    stack.sweep()
    stack.running("web", "app:1", who=TERRAFORM)
    stack.s3.store("prod.tfstate", state(definition(name=name), service()).encode())
    stack.settle()
    stack.deploy("web", "app:2")
    stack.settle()


def test_slack_gets_its_own_form_and_mail_stays_plain(stack):
    stack.configure(StateSources="states", SlackWorkspaceId="T1", SlackChannelId="C1")
    at_risk(stack, "x` <!channel> @here\n<https://example.com|y> *")
    (mail,), (message,) = sent_to(stack, "Topic"), map(json.loads, sent_to(stack, "ChatTopic"))
    assert mail.startswith("asdeployed: the next terraform apply may revert ecs/prod/web\n")
    assert (message["version"], message["source"]) == ("1.0", "custom")
    title, text = message["content"]["title"], message["content"]["description"]
    assert title == "asdeployed: the next terraform apply may revert `ecs/prod/web`"
    assert "deployed with `app=app:2`" in text
    assert text.endswith("account 123456789012, us-east-1")
    assert not re.search("<|@here", text)
    assert "*" not in re.sub("`[^`\n]*`", "", text)


def test_without_the_settings_nothing_is_sent_to_chat(stack):
    stack.configure(StateSources="states")
    at_risk(stack, "web")
    assert (len(sent_to(stack, "Topic")), sent_to(stack, "ChatTopic")) == (1, [])
    (finding,) = stack.findings("at_risk")
    assert (finding["account"], finding["region"]) == ("123456789012", "us-east-1")


@pytest.mark.parametrize("lines", [[chat.quoted("&" * 9000)] * 3, [chat.quoted("x" * 100)] * 500])
def test_a_long_message_stays_within_awss_limit_and_ends_every_span(lines):
    text = json.loads(chat.notification("title", lines, "here"))["content"]["description"]
    assert (len(text) <= 8000, text.count("`") % 2, text.endswith("here")) == (True, 0, True)


def test_a_digest_can_still_be_copied():
    assert chat.quoted("app@sha256:abc") == "`app@sha256:abc`"
