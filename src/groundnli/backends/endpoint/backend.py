"""A served model as a vision or a text back end."""

import threading
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from more_itertools import chunked, flatten, split_into

from groundnli.backends.endpoint.answers import Reply, chosen
from groundnli.backends.endpoint.server import TOKENS_TO_ANSWER, Content, Question, Server
from groundnli.backends.protocols import SERVED, Identity, LogProbabilities, Margin, Query
from groundnli.backends.special_tokens import as_text
from groundnli.core.errors import EndpointError, GroundnliError
from groundnli.core.examples import Photo
from groundnli.core.labels import LABELS
from groundnli.formats.photos import as_jpeg, blank_photo

_LONGEST_SIDE = 1536
_TOKENS_TO_DESCRIBE, _TOKENS_TO_THINK = 64, 2048
_RUNS_PER_WORKER = 8
"""Enough runs of questions that the last one keeps the other workers waiting only briefly."""
_PROBE = "Is this empty? Answer yes or no."

Result = TypeVar("Result")


class _Served:
    def __init__(self, server: Server, name: str) -> None:
        self._server, self._model = server, name.removeprefix(SERVED)
        self.identity = Identity(name, "served", "served")
        self._thinks = self._rambles = False

    def _ask(
        self,
        photo: Content,
        text: str,
        read: Callable[[Reply], Result | None],
        tokens: int,
        temperature: float = 0,
    ) -> Result:
        """What `read` finds in the reply. A reply that is cut off first gets a larger budget."""
        probe = Question(self._model, _blank() if photo else [], _PROBE)
        for budget in [_TOKENS_TO_THINK] if self._thinks else [tokens, _TOKENS_TO_THINK]:
            # Where the server can turn the thinking off, scores are less extreme and cost less.
            may_think = budget == _TOKENS_TO_THINK
            question = Question(self._model, photo, as_text(text), budget, temperature, may_think)
            reply = self._server.ask(question, probe)
            if (answer := read(reply)) is not None:
                self._thinks |= may_think
                return answer
            # The words may be untagged thinking, until a long reply ends with no answer.
            has_words = bool(reply.after_thinking.strip())
            self._rambles |= has_words and may_think
            if not reply.is_cut_off or (has_words and self._rambles):
                break
        if said := self._server.redacted(reply.after_thinking):
            raise GroundnliError(f'{self._model} gave no answer, but said "{said}"')
        cause = f"thought for {budget:,} tokens" if reply.is_cut_off else "said nothing"
        raise GroundnliError(f"{self._model} {cause}, and gave no answer")

    def _choose(self, photo: Content, question: str, choices: Sequence[str]) -> list[float]:
        logs = self._ask(photo, question, partial(chosen, choices=choices), TOKENS_TO_ANSWER)
        return [logs[choice] for choice in choices]

    def _in_order(self, tasks: Sequence[Callable[[], Result]]) -> Iterator[Result | GroundnliError]:
        """Runs the tasks in threads. After an `EndpointError` or an early exit, none is begun."""
        stops: list[EndpointError] = []
        left = threading.Event()

        def attempt(task: Callable[[], Result]) -> Result | GroundnliError:
            try:
                return stops[0] if stops else GroundnliError() if left.is_set() else task()
            except GroundnliError as error:
                stops.extend([error] if isinstance(error, EndpointError) else [])
                return error

        # Unlike an executor's, these threads do not hold up the exit after Ctrl-C.
        with ThreadPool(self._server.concurrency) as pool:
            try:
                for result in pool.imap(attempt, tasks):
                    if isinstance(result, EndpointError):
                        raise result
                    yield result
            finally:
                left.set()


class ServedVision(_Served):
    def length_problem(self, text: str) -> None:
        """Only the server knows its limit."""

    def margins(self, queries: Sequence[Query]) -> Iterator[Sequence[Margin] | GroundnliError]:
        """One worker asks a run of a photo's questions in turn, so that the photo stays cached."""
        self._server.announce(self._model, "Photos")
        total = sum(len(query.questions) for query in queries)
        size = max(1, total // (_RUNS_PER_WORKER * self._server.concurrency))
        runs = [list(chunked(query.questions, size)) for query in queries]
        tasks = [
            partial(self._margins, query.photo, run)
            for query, own in zip(queries, runs, strict=True)
            for run in own
        ]
        for own in split_into(self._in_order(tasks), map(len, runs)):
            sound = [run for run in own if not isinstance(run, GroundnliError)]
            failed = (run for run in own if isinstance(run, GroundnliError))
            yield next(failed, None) or list(flatten(sound))

    def describe(self, photo: Photo, request: str, count: int = 1, seed: int = 0) -> list[str]:
        self._server.announce(self._model, "Photos")
        ask = partial(self._ask, _picture(photo), request, _first_sentence, _TOKENS_TO_DESCRIBE)
        return [self._server.redacted(ask(temperature=min(n, 1))) for n in range(count)]

    def _margins(self, photo: Photo, questions: Sequence[str]) -> list[Margin]:
        picture = _picture(photo)
        margins: list[Margin] = []
        for question in questions:
            try:
                yes, no = self._choose(picture, question, ("yes", "no"))
                margins.append(yes - no)
            except EndpointError:
                raise
            except GroundnliError as error:
                margins.append(error)
        return margins


class ServedText(_Served):
    def __init__(self, server: Server, name: str, prompt: Callable[[str, str], str]) -> None:
        """`prompt` turns a premise and a claim into a question for yes, maybe or no."""
        super().__init__(server, name)
        self._prompt = prompt

    def infer(
        self, pairs: Sequence[tuple[str, str]]
    ) -> Iterator[LogProbabilities | GroundnliError]:
        if not pairs:
            return
        self._server.announce(self._model, "Premises")
        yield from self._in_order([partial(self._infer, *pair) for pair in pairs])

    def _infer(self, premise: str, claim: str) -> LogProbabilities:
        logs = self._choose([], self._prompt(premise, claim), ("yes", "maybe", "no"))
        return dict(zip(LABELS, logs, strict=True))


def _first_sentence(reply: Reply) -> str | None:
    sentence, stop, _ = reply.after_thinking.replace("*", "").partition(".")
    is_whole = sentence.strip() and (stop or not reply.is_cut_off)
    return " ".join(sentence.split()) + "." if is_whole else None


def _picture(photo: Photo) -> Content:
    """Encoded anew: upright, in a format that every server reads, and without its metadata."""
    address = f"data:image/jpeg;base64,{b64encode(as_jpeg(photo, _LONGEST_SIDE)).decode()}"
    return [{"type": "image_url", "image_url": {"url": address}}]


@cache
def _blank() -> Content:
    return _picture(blank_photo())
