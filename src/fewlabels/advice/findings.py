"""What a diagnosis holds."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from fewlabels.files.table import listing

Status = Literal["holds", "fails", "cannot be checked"]
SHOWN = 5


@dataclass(frozen=True, eq=False)
class Group:
    """Connected rows.

    Attributes
    ----------
    rows : their positions in `X`.
    typical : a few of them that stand for the rest, best first.
    labels : how many labels of each class the group has.
    alarming : for a group without labels, whether chance is a poor explanation for that.
    """

    rows: np.ndarray
    typical: np.ndarray
    labels: dict[Any, int] = field(default_factory=dict)
    alarming: bool = False

    @property
    def size(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Doubt:
    """A label that the other labels contradict. `strength` runs from 0 to about 1."""

    row: int
    label: Any
    likelier: Any
    strength: float


@dataclass(frozen=True)
class Condition:
    """One assumption of Kim and Choi's theorem, by their numbering."""

    number: int
    statement: str
    status: Status


@dataclass(frozen=True)
class Diagnosis:
    """Where the labels fall short. Each list has its most suspicious entry first.

    Attributes
    ----------
    unlabeled_groups : groups with no label, whose class a model can only guess.
    conflicts : groups with labels of several classes, and no gap to put a boundary in.
    doubtful_labels : given labels that look wrong.
    conditions : with `epsilon`, the state of the theorem's assumptions.
    """

    unlabeled_groups: list[Group]
    conflicts: list[Group]
    doubtful_labels: list[Doubt]
    conditions: list[Condition] = field(default_factory=list)

    @property
    def alarm(self) -> bool:
        """Whether a group without labels may well be a class that has none."""
        return any(group.alarming for group in self.unlabeled_groups)

    def __str__(self) -> str:
        sections = {
            "Groups without a label": [
                f"{group.size:,} rows, such as {_positions(group.typical)}"
                + (" (this may be a class that has no label)" if group.alarming else "")
                for group in self.unlabeled_groups
            ],
            "Groups whose labels conflict": [
                f"{group.size:,} rows with labels of {listing(group.labels)}"
                for group in self.conflicts
            ],
            "Doubtful labels": [
                f"row {doubt.row} is labeled {doubt.label!r} but looks like {doubt.likelier!r}"
                for doubt in self.doubtful_labels
            ],
        }
        lines = []
        for heading, entries in sections.items():
            lines += [f"{heading}: {len(entries):,}", *(f"  {entry}" for entry in entries[:SHOWN])]
        lines += [f"Condition {c.number} {c.status}: {c.statement}" for c in self.conditions]
        return "\n".join(lines)


def _positions(rows: np.ndarray) -> str:
    return ", ".join(map(str, rows[:3]))
