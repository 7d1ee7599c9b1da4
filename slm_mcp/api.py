"""The Python API. Like every other client, it talks to the daemon, and starts it if need be."""

import functools
import inspect
import os
import threading
from collections.abc import Callable
from typing import Any, Concatenate, Self, cast

from slm_hooks import link
from slm_hooks.errors import SlmError
from slm_mcp.client import Client
from slm_mcp.operations import browse, forget, health, recall, remember, transfer
from slm_mcp.operations.call import Call
from slm_mcp.operations.catalogue import CATALOGUE
from slm_mcp.operations.registry import Operation, Reply


def _method[**Arguments, Result: Reply](
    function: Callable[Concatenate[Call, Arguments], Result],
) -> Callable[Concatenate[Memory, Arguments], Result]:
    """An operation as a method, with the same signature."""
    operation = next(operation for operation in CATALOGUE.values() if operation.function is function)
    signature = inspect.signature(function)

    @functools.wraps(function)
    def method(memory: Memory, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        _, *given = signature.bind(memory, *args, **kwargs).arguments.items()
        return cast(Result, memory._perform(operation, {name.rstrip("_"): value for name, value in given}))

    return method


class Memory:
    """The memory of one project. Failures raise `SlmError`.

    Every command is a method: `slm config set` is `config_set`, and `slm import` is `import_`.
    """

    def __init__(
        self, project: str | os.PathLike[str] | None = None, home: str | os.PathLike[str] | None = None
    ) -> None:
        """`project` is any folder inside it, by default the current one; `home` is the data folder."""
        folder = os.fspath(project) if project else None
        if folder and not os.path.isdir(folder):
            raise SlmError(f"the project {folder!r} is not a folder; give the path of one")
        self._client = Client(os.path.abspath(home) if home else link.data_folder(), "python", folder)
        self._lock = threading.Lock()

    # The everyday operations are spelt out so that editors and type checkers know them.
    remember = _method(remember.remember)
    recall = _method(recall.recall)
    forget = _method(forget.forget)
    show = _method(browse.show)
    list = _method(browse.list_)
    import_ = _method(transfer.import_)
    export = _method(transfer.export)
    status = _method(health.status)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if operation := CATALOGUE.get(name.replace("_", " ")):
            return functools.partial(_method(operation.function), self)
        raise AttributeError(f"Memory has no operation {name!r}")

    def close(self) -> None:
        """Close the connection. The daemon stays, for other clients."""
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _perform(self, operation: Operation, arguments: dict[str, Any]) -> Reply:
        with self._lock:
            return operation.reply.model_validate(self._client.call(operation.name, arguments)["body"])
