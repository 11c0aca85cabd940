"""Turning a writer's next-word probabilities into sentences, a batch at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from groundnli.trained.models.seq2seq import Context, Writer


@dataclass(frozen=True)
class Decoder:
    writer: Writer
    start: int
    end: int
    never: tuple[int, ...]
    """Marks that are not written, such as the unknown word."""
    max_steps: int

    def greedy(self, context: Context) -> list[list[int]]:
        return self._one_each(context, lambda scores, _: scores.argmax(-1))

    def sample(self, context: Context, draws: Tensor) -> list[list[int]]:
        """draws: (batch, max_steps), uniform. A row's sentence depends on its own draws only."""

        def choose(scores: Tensor, step: int) -> Tensor:
            cumulative = scores.exp().cumsum(-1)
            return (cumulative > draws[:, step, None] * cumulative[:, -1:]).byte().argmax(-1)

        return self._one_each(context, choose)

    def beam(self, context: Context, width: int) -> list[list[list[int]]]:
        """For each row, up to `width` sentences, the likeliest for its length first."""
        rows = torch.arange(len(context.state), device=context.state.device)
        context = context.rows(rows.repeat_interleave(width))
        written = rows.new_full((len(rows) * width, 1), self.start)
        totals = torch.full((len(rows), width), -torch.inf, device=rows.device)
        totals[:, 0] = 0
        for step in range(self.max_steps):
            scores, context = self._next(written[:, -1], context, step)
            totals, places = (totals.view(-1, 1) + scores).view(len(rows), -1).topk(width)
            parents = (places // scores.shape[1] + width * rows[:, None]).flatten()
            written = torch.cat([written[parents], (places % scores.shape[1]).view(-1, 1)], dim=1)
            context = context.rows(parents)
            if (written[:, -1] == self.end).all():
                break
        means = totals / (written != self.end).sum(-1).view_as(totals)
        sentences = self._trimmed(written)
        return [
            [sentences[row * width + n] for n in order if means[row, n].isfinite()]
            for row, order in enumerate(means.argsort(descending=True, stable=True).tolist())
        ]

    def _one_each(
        self, context: Context, choose: Callable[[Tensor, int], Tensor]
    ) -> list[list[int]]:
        written = torch.full((len(context.state), 1), self.start, device=context.state.device)
        for step in range(self.max_steps):
            scores, context = self._next(written[:, -1], context, step)
            written = torch.cat([written, choose(scores, step)[:, None]], dim=1)
            if (written[:, -1] == self.end).all():
                break
        return self._trimmed(written)

    def _next(self, words: Tensor, context: Context, step: int) -> tuple[Tensor, Context]:
        """Log-probabilities of the next word. A sentence that has ended can only stay so."""
        outputs, context = self.writer.advance(words[:, None], context)
        logits = self.writer.output(outputs[:, 0])
        logits[:, [*self.never, *([self.end] if step == 0 else [])]] = -torch.inf
        ended = words == self.end
        logits[ended] = -torch.inf
        logits[ended, self.end] = 0
        return logits.log_softmax(-1), context

    def _trimmed(self, written: Tensor) -> list[list[int]]:
        return [[word for word in row[1:] if word != self.end] for row in written.tolist()]
