"""The training loop of an adapter. A checkpoint lets it go on after a kill."""

import logging
import math
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from more_itertools import chunked, constrained_batches

from groundnli.runtime.progress import track
from groundnli.trained.checkpoints import Position, load_checkpoint, save_checkpoint
from groundnli.tuning.network import Network, Pack
from groundnli.tuning.photos import Claim

log = logging.getLogger(__name__)

LEARNING_RATE = 6e-4
LEARNING_RATE_OF_TRAINED = 3e-4
"""Lower, so that an adapter that is trained already forgets less."""
WARM_UP_SHARE = 0.06
PACKS_A_STEP = 2

_PACK_WORDS = 600
_PROMPT_WORDS = 8
_RIDGE_PACKS = 48
_CLAIMS_A_STEP = 40
"""About what a step has. The loss is divided by it, so that each claim counts the same."""
_CHECKPOINT_SECONDS = 60


def train(
    network: Network,
    photos: Iterable[tuple[Any, Sequence[Claim]]],
    checkpoint: Path,
    *,
    is_fresh: bool,
    epochs: int,
    seed: int,
) -> None:
    """`photos` has each one's image tokens and claims."""
    packs = [
        Pack(tokens, own)
        for tokens, claims in photos
        for own in constrained_batches(
            claims, _PACK_WORDS, get_len=lambda claim: len(claim.words) + _PROMPT_WORDS
        )
    ]
    draw = Random(seed)
    order = [pack for _ in range(epochs) for pack in draw.sample(packs, len(packs))]
    steps = list(chunked(order, PACKS_A_STEP))
    peak = LEARNING_RATE if is_fresh else LEARNING_RATE_OF_TRAINED
    optimizer = torch.optim.AdamW(network.weights, peak, betas=(0.9, 0.98), weight_decay=0)
    position = Position()
    if checkpoint.exists():
        _, position = load_checkpoint(checkpoint, network.weights, optimizer)
        log.info("Going on from step %d of %d.", position.step, len(steps))
    elif is_fresh:
        network.start_from_margins(list(map(_in_memory, order[:_RIDGE_PACKS])))
    saved, warm_up = time.monotonic(), math.ceil(WARM_UP_SHARE * len(steps))
    for step in track(steps[position.step :], "Training", len(steps), position.step):
        share = min((position.step + 1) / warm_up, 1 - position.step / len(steps))
        optimizer.param_groups[0]["lr"] = peak * share
        for pack in step:
            loss = network.loss(_in_memory(pack))
            (loss / _CLAIMS_A_STEP).backward()
            position.loss_sum += loss.item()
            position.targets += len(pack.claims)
        torch.nn.utils.clip_grad_norm_(network.weights, 1)
        optimizer.step()
        optimizer.zero_grad()
        position.step += 1
        if position.step == len(steps) or time.monotonic() - saved > _CHECKPOINT_SECONDS:
            mean = position.loss_sum / position.targets
            log.info("Step %d of %d: loss %.3f.", position.step, len(steps), mean)
            position = Position(step=position.step)
            save_checkpoint(checkpoint, network.weights, optimizer, {}, position)
            saved = time.monotonic()


def _in_memory(pack: Pack) -> Pack:
    """The stored tokens are a read-only view of a file."""
    return pack._replace(image_tokens=np.array(pack.image_tokens))
