import builtins
import io
import os
import sys

import pytest
import torch

from groundnli import GroundnliError
from groundnli.backends.onnx.graph import write_graph
from groundnli.backends.onnx.sessions import open_session
from groundnli.runtime import hardware, torch_devices
from groundnli.runtime.hardware import Compute, choose_compute


def test_a_cpu_gets_onnx_runtime_and_a_gpu_gets_torch(monkeypatch):
    assert choose_compute("cpu") == Compute("cpu", "onnx", low_precision=True)
    assert choose_compute("cpu", shortcuts=False) == Compute("cpu", "onnx", low_precision=False)
    monkeypatch.setattr(hardware, "_GPU_DRIVERS", [__file__])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch_devices, "_cuda_or_cpu", lambda: torch.device("cuda"))
    assert choose_compute() == Compute("cuda", "torch", low_precision=True)


def test_without_torch_a_gpu_is_passed_over_and_the_extra_is_named(monkeypatch, caplog):
    caplog.set_level("INFO", "groundnli")
    monkeypatch.setattr(hardware, "_GPU_DRIVERS", [__file__])
    monkeypatch.setitem(sys.modules, "torch", None)
    assert choose_compute().runtime == "onnx"
    assert "groundnli[torch]" in caplog.text


@pytest.mark.parametrize(
    ("capabilities", "dtype"),
    [({"avx2": True}, torch.float32), ({"amx_bf16": True}, torch.bfloat16)],
)
def test_torch_takes_sixteen_bits_only_where_they_are_native(monkeypatch, capabilities, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert torch_devices.fastest_dtype(torch.device("cpu")) == dtype


def test_a_card_that_is_too_old_is_passed_over_unless_it_was_named(monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(torch_devices, "_cuda_or_cpu", torch_devices._cuda_or_cpu.__wrapped__)
    assert torch_devices.choose_device().type == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(GroundnliError, match=r"no kernel image.*device='cpu'"):
        choose_compute("cuda")


@pytest.fixture
def _three_of_64_cores(monkeypatch):
    """A container with a quota of three CPUs, on a large host."""
    quota, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, builtins.open

    def fake_open(file, *args, **kwargs):
        return io.StringIO("300000 100000") if file == quota else real_open(file, *args, **kwargs)

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda file: file == quota or exists(file))
    monkeypatch.setattr(builtins, "open", fake_open)


@pytest.mark.usefixtures("_three_of_64_cores")
def test_both_runtimes_keep_to_a_containers_cpu_quota(monkeypatch, tmp_path):
    write_graph(tmp_path / "copy.onnx", None, lambda g: g.output("y", g.input("x", "float32", 1)))
    assert open_session(tmp_path / "copy.onnx").get_session_options().intra_op_num_threads == 3
    limits = []
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    monkeypatch.setattr(torch, "set_num_threads", limits.append)
    torch_devices.choose_device("cpu")
    assert limits == [3]


@pytest.mark.usefixtures("_three_of_64_cores")
@pytest.mark.parametrize(("asked", "threads"), [("5", 5), ("0", 3), ("", 3)])
def test_omp_num_threads_sets_the_threads(monkeypatch, asked, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert hardware.cpu_threads() == threads
