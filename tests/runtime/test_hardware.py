import pytest
import torch

from groundnli import GroundnliError
from groundnli.runtime import hardware


@pytest.mark.parametrize(
    ("capabilities", "arithmetic"),
    [
        ({"avx2": True}, "int7"),
        ({"avx2": True, "avx512_f": True}, "int7"),
        ({"avx2": True, "avx_vnni": True}, "int8"),
        ({"avx2": True, "avx512_f": True, "avx512_vnni": True, "avx512_bf16": True}, "int8"),
        ({"neon": True}, "float32"),
    ],
)
def test_a_shortcut_is_taken_only_where_it_is_native(monkeypatch, capabilities, arithmetic):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    monkeypatch.setattr(hardware, "find_spec", lambda _: True)
    assert hardware.choose_compute("cpu").arithmetic == arithmetic
    assert hardware.choose_compute("cpu", shortcuts=False).arithmetic == "float32"


def test_without_the_runtime_torch_takes_its_own_best_precision(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True, "amx_bf16": True})
    monkeypatch.setattr(hardware, "find_spec", lambda _: None)
    assert hardware.choose_compute("cpu").arithmetic == "bfloat16"


def test_a_card_that_is_too_old_is_passed_over_unless_it_was_named(monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(hardware, "_card_or_processor", hardware._card_or_processor.__wrapped__)
    assert hardware.choose_device().type == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(GroundnliError, match=r"no kernel image.*device='cpu'"):
        hardware.choose_device("cuda")
