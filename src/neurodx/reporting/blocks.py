"""What a report is made of. A string is a paragraph, and blocks.html lays out each `kind`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol


class Part(Protocol):
    kind: ClassVar[str]


Block = Part | str


@dataclass(frozen=True)
class Note:
    """Small print: how to read what stands above it."""

    kind: ClassVar[str] = "note"
    text: str


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar[str] = "bullets"
    title: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Group:
    """Blocks that stand side by side where there is room."""

    kind: ClassVar[str] = "group"
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Details(Group):
    """Blocks behind a title that a reader opens."""

    kind: ClassVar[str] = "details"
    title: str
    open: bool = False


@dataclass(frozen=True)
class Section(Group):
    kind: ClassVar[str] = "section"
    question: str


def flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from flattened(block.blocks) if isinstance(block, Group) else [block]
