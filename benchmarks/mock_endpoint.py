"""An OpenAI-compatible server on loopback, for tests and benchmarks.

python benchmarks/mock_endpoint.py

measures the throughput at --concurrency 1 and 16, when each reply takes 200 ms.
"""

import json
import math
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

import groundnli


def token(text, top=None):
    """`top` gives the probabilities of the likeliest tokens."""
    listed = [{"token": t, "logprob": math.log(p)} for t, p in (top or {}).items()]
    return {"token": text, "logprob": math.log((top or {}).get(text, 0.9)), "top_logprobs": listed}


def completion(text, tokens=None, finish="stop", **message):
    choice = {"message": {"content": text, **message}, "finish_reason": finish}
    choice["logprobs"] = tokens and {"content": tokens}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 2}}


def says(word, other):
    return completion(f"{word}.", [token(word, {word: 0.9, other: 0.05}), token(".")])


def failure(status, message="It failed."):
    return status, {"error": {"message": message}}


class MockEndpoint(ThreadingHTTPServer):
    """`answer` makes a status and a body of a request's body."""

    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.bodies, self.headers = answer, [], []
        self.models = [{"id": "big"}, {"id": "small"}]
        self.address = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """An answer that raises drops the connection."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, {"data": self.server.models})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        self.server.headers.append({name.lower(): text for name, text in self.headers.items()})
        self._send(*self.server.answer(body))

    def _send(self, status, body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", len(content))
        self.send_header("retry-after-ms", 1)
        self.send_header("location", "/elsewhere")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def main():
    def slowly(_):
        time.sleep(0.2)
        return says("Yes", "No")

    rates = []
    photos = [Image.new("RGB", (640, 480), (n, 0, 0)) for n in range(192)]
    with MockEndpoint(slowly) as server:
        for concurrency in (1, 16):
            judge = groundnli.load_judge(
                endpoint=server.address, vision_model="big", preset="fast", concurrency=concurrency
            )
            judge.check("A first wall.", photos[0])
            start = time.perf_counter()
            judge.score(["A wall."] * len(photos), images=photos)
            rates.append(len(photos) / (time.perf_counter() - start))
            print(f"concurrency {concurrency}: {rates[-1]:.1f} claims a second")
    print(f"{rates[1] / rates[0]:.1f} times")


if __name__ == "__main__":
    main()
