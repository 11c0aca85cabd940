"""Signatures: the texts that say what decides a job's results, and whether it may be resumed."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option
from groundnli.formats.sources import seen_from, shard_name
from groundnli.jobs.datasets import Dataset
from groundnli.runtime.files import text_hash

log = logging.getLogger(__name__)

Signatures = Mapping[str, str]
"""By what each describes, such as "input" or "judge". Each is made of parts joined by "|"."""

_FOLDER = "folder of photos"
_MAY_CHANGE = ("weights:", "arithmetic:", "edits:", "pipeline:", "shipped:")
"""Parts that an upgrade or another machine can change. A change in them only warns."""
_DEFAULT_JUDGE = re.compile(r"judge:default:[^|]*")
_DIGITS = 6


def input_signatures(
    data: Dataset, output: Path | None, *, by_photo: bool, by_shard: bool = False
) -> dict[str, str]:
    if output is None:
        return {}  # Nothing can be resumed, so the input need not be hashed.
    file = data.file
    if by_shard:
        names = text_hash(ascii([shard_name(file, shard) for shard in file.shards]))
        signatures = {"input": "|".join([f"shards:{names}", *file.settings, *data.settings])}
    else:
        signatures = {"input": data.signature}
    return signatures | ({_FOLDER: seen_from(output, file.photo_folder)} if by_photo else {})


def firm(signature: str) -> str:
    """The parts that must not change while a job runs."""
    return "|".join(part for part in signature.split("|") if not part.startswith(_MAY_CHANGE))


def job_id(signatures: Signatures) -> str:
    """A digest of each signature. The output keeps it, since a finished job has no journal."""
    return "-".join(_digest(signature) for signature in signatures.values())


def check_job_id(stored: str, now: Signatures, output: Path) -> None:
    """Refuses a finished output that another job wrote."""
    for (name, signature), digest in zip(now.items(), stored.split("-"), strict=False):
        if _digest(signature) != digest:
            raise cannot_resume(output, f"the {name} has changed since it was started")


def check_signatures(then: Signatures, now: Signatures, output: Path | None, is_old: bool) -> None:
    """Refuses to resume under other firm parts. `is_old`: an earlier release began the job."""
    for name, signature in now.items():
        before = then.get(name, "")
        if name == _FOLDER and output:
            # Format 1 has the folder's absolute path.
            same = len({(output.parent / path).resolve() for path in (before, signature)}) == 1
        elif is_old and _is_replaced_judge(before):
            same = _users_choices(before) == _users_choices(signature)
        else:
            same = firm(before) == firm(signature)
        if not same:
            raise cannot_resume(output, f"the {name} has changed since it was started")


def warn_of_changes(then: Signatures, now: Signatures, is_old: bool) -> None:
    for name, signature in now.items():
        before, after = _changeable(then.get(name, "")), _changeable(signature)
        if is_old and _is_replaced_judge(then.get(name, "")) and then[name] != signature:
            log.warning(
                "This job began with the default judge of an earlier release. Its finished rows "
                "are kept, and the rest get the new judge, whose probabilities differ. To judge "
                "every row alike, pass %s in place of %s.",
                option("force"),
                option("resume"),
            )
        elif before != after:
            log.warning(
                "This job began with %s, and goes on with %s. "
                "Its probabilities may differ between earlier and later rows.",
                before or "unrecorded weights and arithmetic",
                after,
            )


def cannot_resume(output: Path | None, reason: str) -> GroundnliError:
    return GroundnliError(
        f"{output or 'The job'} cannot be resumed: {reason}. "
        f"Pass {option('force')} in place of {option('resume')} to start again."
    )


def _digest(signature: str) -> str:
    return text_hash(ascii(firm(signature)))[:_DIGITS]


def _changeable(signature: str) -> str:
    parts = signature.split("|")
    return ", ".join(part.replace(":", " ") for part in parts if part.startswith(_MAY_CHANGE))


def _is_replaced_judge(signature: str) -> bool:
    return bool(_DEFAULT_JUDGE.search(signature)) and "|pipeline:" not in signature


def _users_choices(signature: str) -> list[str]:
    """The parts that mean the same for every release's default judge: a generator's own, which
    come first, the preset, the sources and `--sentences`."""
    if not (judge := _DEFAULT_JUDGE.search(signature)):
        return []
    rest = signature[judge.end() :].split("|")
    wrappers = [part for part in rest if part.startswith("sources:") or part == "sentences"]
    return [firm(signature[: judge.end()]), *wrappers]
