"""How long `status` takes over twenty places, against one, when each call waits for the network."""

import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import median
from threading import Thread
from typing import Any

from aws.sandbox import lifecycle
from aws.sandbox.commands import run
from aws.sandbox.environment import ACCESS_KEY, ACCOUNT
from aws.sandbox.upstream import Reply, Request, Upstream
from benchmarks.ratios import spread

PLACES, SERVICES, PAIRS = 20, 10, 5
ROUND_TRIP = 0.1


class _Network(ThreadingHTTPServer):
    """Gives every account the sandbox's first reply to each call, which leaves out the sandbox's own time."""

    request_queue_size = 256
    upstream: Upstream
    replies: dict[tuple[str, bytes], Reply]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Network

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request("POST", self.path, headers, self.rfile.read(int(headers["content-length"])))
        call = headers.get("x-amz-target", ""), request.body
        if call not in self.server.replies:
            self.server.replies[call] = self.server.upstream.send(request)
        reply = self.server.replies[call]
        body = (
            reply.body.replace(ACCOUNT.encode(), request.access_key.encode())
            if request.service == "sts"
            else reply.body
        )
        time.sleep(ROUND_TRIP)
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """It would print a line for each call."""


def _seconds(env: dict[str, str], profile: str, rows: int) -> float:
    start = time.perf_counter()
    shown = run("asdeployed", "status", "--profile", profile, env=env).stdout
    if len(shown.splitlines()) != rows + 1:
        raise RuntimeError(f"status did not show {rows} workloads:\n{shown}")
    return time.perf_counter() - start


def main() -> None:
    with lifecycle.temporary() as sandbox, _Network(("127.0.0.1", 0), _Handler) as network:
        for number in range(SERVICES):
            sandbox.pipeline().create_service("prod", f"service-{number}", {"app": "app:v1"})
        sandbox.wait_until_quiet()
        network.upstream, network.replies = Upstream(int(sandbox.endpoint.rpartition(":")[2])), {}
        Thread(target=network.serve_forever, daemon=True).start()
        config = sandbox.directory / "config"
        config.write_text(
            "".join(
                f"[profile place-{n}]\naws_access_key_id = {int(ACCOUNT) + n}\naws_secret_access_key = "
                f"{ACCESS_KEY}\n"
                for n in range(PLACES)
            )
        )
        env = sandbox.env | {
            "AWS_CONFIG_FILE": str(config),
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{network.server_port}",
        }
        # Fills the replies, with those of the account that has the stack.
        _seconds(env, "place-0*", SERVICES)
        pairs = [
            (_seconds(env, "place-0", SERVICES), _seconds(env, "place-*", SERVICES * PLACES))
            for _ in range(PAIRS)
        ]
        network.shutdown()
    one, many = (median(each) for each in zip(*pairs, strict=True))
    ratios = [many / one for one, many in pairs]
    print(f"One place took {one:.1f} s, and {PLACES} took {many:.1f} s. The ratio is {spread(ratios)}.")


if __name__ == "__main__":
    main()
