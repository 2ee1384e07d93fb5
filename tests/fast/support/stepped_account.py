"""The in-process account, moved by the test rather than by its clock."""

import contextlib
import io
import json
import logging
import math
from copy import deepcopy
from itertools import count
from types import SimpleNamespace

from botocore.validate import validate_parameters

from asdeployed.aws.telemetry import Telemetry
from aws.in_process.account import Account
from aws.in_process.runner import handler_of
from aws.services.api import AwsError
from aws.services.contract import service_model


class SteppedAccount(Account):
    """Calls take no time, and events, messages and deployments wait until the test moves them on."""

    def __init__(self):
        super().__init__(check_replies=True)
        self.clock, self.simulator, self.switches = self.loop, self.platforms.live, self.world.switches
        self.events, self.calls, self._waiting_invocations = [], [], []
        self.checks_requests = True
        """Whether the test's own are held to the API's model, as the product's always are."""
        self.answers = {}
        """By `service:Operation`, a function from the request to the reply. It may raise AwsError."""
        self.out = SimpleNamespace(
            mails=self.sns.published, events=self.eventbridge.entries, logs=[], metrics=[]
        )
        self.dead_letters = self.sqs.dead_letters
        self.platforms.step_seconds = math.inf
        self.sqs.on_change = lambda: None
        self.runner.invoke_async = lambda *invocation: self._waiting_invocations.append(invocation)
        self.runner.invoke_and_wait = lambda *invocation: (True, self.invoke(*invocation))

    @property
    def queue(self):
        return self.sqs.messages

    def emit(self, event):
        self.events.append(event)

    def carry(self, call):
        """An entry in `answers` is the call's outcome after any retries."""
        if call.role or self.checks_requests:
            shape = service_model(call.service).operation_model(call.operation).input_shape
            validate_parameters(call.request, shape)
        self.calls.append(call)
        answer = self.answers.get(f"{call.service}:{call.operation}")
        reply = answer and answer(call.request)
        return reply or deepcopy(self.answer(call.service, call.method, deepcopy(call.request), call.caller))

    @contextlib.contextmanager
    def failing(self, action, code="ThrottlingException", times=None, message="Injected"):
        """Has `service:Operation` answer with an error: always, or that many times."""
        before, attempts = self.answers.get(action), count(1)

        def fail(request):
            if times is None or next(attempts) <= times:
                raise AwsError(code, message)
            return before and before(request)

        self.answers[action] = fail
        try:
            yield
        finally:
            self.answers[action] = before

    def invoke(self, function, event, seconds=None):
        """With the real Telemetry, whose lines go to `out`. What the handler raises reaches the test."""
        invocation, printed = self.runner.new_invocation(function), io.StringIO()
        if seconds:
            invocation.deadline = self.clock.now() + seconds
        name = self.wiring.settings[function].stack
        runtime = self.runtime(Telemetry(name), invocation)
        (handler,) = [h for h in logging.getLogger(name).handlers if type(h) is logging.StreamHandler]
        callers_stream, handler.stream = handler.stream, printed
        try:
            with contextlib.redirect_stdout(printed):
                return handler_of(function)(event, invocation, runtime)
        finally:
            handler.stream = callers_stream
            for line in map(json.loads, printed.getvalue().splitlines()):
                (self.out.metrics if "_aws" in line else self.out.logs).append(line)

    def deliver(self):
        """Offers the events so far to the rules, and runs whatever they and the functions invoke."""
        while self.events or self._waiting_invocations:
            if self._waiting_invocations:
                self.invoke(*self._waiting_invocations.pop(0))
                continue
            event = self.events.pop(0)
            for function in self.wiring.targets(event):
                self.invoke(function, event)

    def consume(self):
        """One batch of whatever SQS would hand out now. False if there is none."""
        if batch := self.sqs.receive():
            self.sqs.delete_handled(batch, self.invoke("reconcile", {"Records": batch}))
        return bool(batch)

    def react(self):
        """Handles all that is pending, retries included. No deployment moves."""
        self.deliver()
        while self.queue:
            if not self.consume() and self.queue:
                self.clock.time = self.sqs.next_visible_at()

    def step(self):
        self.clock.sleep(1)
        self.simulator.step()
        self.react()

    def settle(self):
        """Takes every deployment to its end, reacting at each step."""
        self.react()
        for _ in range(8):
            if self.simulator.world.is_busy():
                self.step()

    def settle_unseen(self):
        """The same with every event lost."""
        self.clock.sleep(5)
        self.simulator.settle()
        self.events.clear()

    def sweep(self, after=300):
        self.clock.sleep(after)
        self.invoke("sweep", {})
        self.react()
