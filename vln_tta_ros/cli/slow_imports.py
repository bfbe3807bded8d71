"""Avoiding the slow imports that other packages make."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


class _Placeholder(ModuleType):
    """Stands for a module, and imports it when one of its members is first read."""

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # inspect asks every module for it, as when ROS logs
            raise AttributeError(name)
        self.withdraw()
        return getattr(importlib.import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def deferring(name: str) -> Iterator[None]:
    """Within the block, `import name` costs nothing until a member of that module is read."""
    placeholder = _Placeholder(name)
    sys.modules.setdefault(name, placeholder)
    try:
        yield
    finally:
        placeholder.withdraw()


@contextmanager
def hiding(name: str) -> Iterator[None]:
    """Within the block, a module that is not loaded yet cannot be imported."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault(name, None)
    try:
        yield
    finally:
        if modules[name] is None:
            del modules[name]
