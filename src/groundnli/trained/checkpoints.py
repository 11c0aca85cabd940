"""All that an interrupted training needs in order to go on, in one safetensors file."""

from pathlib import Path

from pydantic import BaseModel
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer

from groundnli.runtime.files import replacing
from groundnli.trained.runs.folder import Epoch

Weights = dict[str, Tensor]


class Position(BaseModel):
    """How far training has come: the finished epochs, and the part done of the next."""

    history: list[Epoch] = []
    step: int = 0
    loss_sum: float = 0
    targets: int = 0
    seconds: float = 0


def snapshot(model: nn.Module) -> Weights:
    return {name: tensor.detach().cpu().clone() for name, tensor in model.state_dict().items()}


def save_weights(path: Path, weights: Weights, metadata: dict[str, str] | None = None) -> None:
    with replacing(path) as draft:
        # save_file would make a file that only its owner can read.
        draft.write_bytes(save(weights, metadata))


def save_checkpoint(
    path: Path, model: nn.Module, optimizer: Optimizer, best: Weights, position: Position
) -> None:
    parts = {"model": snapshot(model), "best": best}
    parts |= {
        f"optimizer{place}": state for place, state in optimizer.state_dict()["state"].items()
    }
    tensors = {f"{part}/{name}": t.cpu() for part in parts for name, t in parts[part].items()}
    save_weights(path, tensors, {"position": position.model_dump_json()})


def load_checkpoint(path: Path, model: nn.Module, optimizer: Optimizer) -> tuple[Weights, Position]:
    """Restore the model and the optimizer. Gives the best weights so far, and the position."""
    parts: dict[str, Weights] = {}
    with safe_open(path, "pt") as file:
        position = Position.model_validate_json(file.metadata()["position"])
        for key in file.keys():  # noqa: SIM118 (it is not a mapping)
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
    model.load_state_dict(parts.pop("model"))
    best = parts.pop("best", {})
    state = {int(part.removeprefix("optimizer")): tensors for part, tensors in parts.items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return best, position
