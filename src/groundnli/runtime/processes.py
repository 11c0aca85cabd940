"""Objects that hold models or threads, yet can be pickled and used after a fork."""

import ctypes
import os
from functools import cached_property
from typing import Any, Self
from weakref import WeakSet


class PerProcess:
    """A base class whose cached properties belong to one process.

    A pickled copy and a forked child start without them, and make their own on first use.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        instance = super().__new__(cls)
        _instances.add(instance)
        return instance

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


_instances = WeakSet[PerProcess]()


def _reset_in_child() -> None:
    for instance in _instances:
        # Never freed: ONNX Runtime's destructor would wait for threads that the child lacks.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(vars(instance)))
        instance.__dict__ = instance.__getstate__()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_in_child)
