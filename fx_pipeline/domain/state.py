"""The part of the store that cannot be rebuilt, as other packages see it."""

from typing import Any, Protocol

Record = dict[str, Any]


class State(Protocol):
    """Immutable JSON objects. A name is a relative path without its ending, such as `answers/3f9c`."""

    def get(self, name: str) -> Record | None: ...

    def put(self, name: str, record: Record) -> None:
        """Writes the object whole, unless the name is taken."""

    def append(self, folder: str, record: Record) -> str:
        """Logs an event, adding its UTC time as `at`, under a name that sorts after earlier ones."""

    def names(self, folder: str) -> list[str]:
        """The names directly in a folder, sorted."""
