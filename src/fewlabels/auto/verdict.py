"""What the default method says of its own model."""

from dataclasses import asdict, dataclass, field
from textwrap import fill
from typing import Any, Literal

Outcome = Literal["helped", "no gain", "cannot tell"]

_PER_CLASS = ("class_shares", "precision", "recall")
CLASSES_SHOWN = 6


@dataclass(frozen=True)
class Verdict:
    """Estimates for new rows like the pool's. They are None where there are too few labels.

    Attributes
    ----------
    outcome : whether the unlabeled rows helped; `reason` says why in words.
    class_shares : each class's share of the pool, as estimated or as given.
    accuracy : the share of rows that the model gets right, and its 90% `interval`.
    supervised_accuracy : the same for standard models trained on the labels alone.
    precision, recall : by class. A class with one label has no recall.
    confusions : how often a held-out label of one class was taken for another, by pair.
    teachers : each teacher's weight in the first blend.
    needs_random_labels : whether the figures rest on suggested rows, for want of random ones.
    """

    outcome: Outcome
    reason: str
    class_shares: dict[Any, float]
    accuracy: float | None = None
    interval: tuple[float, float] | None = None
    supervised_accuracy: float | None = None
    precision: dict[Any, float | None] = field(default_factory=dict)
    recall: dict[Any, float | None] = field(default_factory=dict)
    confusions: dict[tuple[Any, Any], int] = field(default_factory=dict)
    teachers: dict[str, float] = field(default_factory=dict)
    needs_random_labels: bool = False

    def __str__(self) -> str:
        if self.accuracy is None or self.interval is None:
            return fill(f"Verdict: {self.outcome}. {self.reason}", 100)
        low, high = self.interval
        summary = (
            f"Verdict: {self.outcome}. Expect about {percent(self.accuracy)} of new rows to be "
            f"classified correctly (90% interval: {percent(low)} to {percent(high)}). The labels "
            f"alone give about {percent(self.supervised_accuracy)}. {self.reason}"
        )
        recall = {name: 2.0 if value is None else value for name, value in self.recall.items()}
        weakest = sorted(recall, key=recall.__getitem__)[:CLASSES_SHOWN]
        heading = "By class" if len(weakest) == len(recall) else "The weakest tested classes"
        lines = [
            f"  {name}: {percent(self.class_shares[name])} of the rows, precision "
            f"{percent(self.precision[name])}, recall {percent(self.recall[name])}"
            for name in weakest
        ]
        return "\n".join([fill(summary, 100), f"{heading}, each from its few labels:", *lines])

    def describe(self) -> dict[str, Any]:
        """JSON values. Figures by class become lists, since JSON keys can only be text."""
        codes = {name: code for code, name in enumerate(self.class_shares)}
        confusions = [[codes[a], codes[b], count] for (a, b), count in self.confusions.items()]
        by_class = {name: list(getattr(self, name).values()) for name in _PER_CLASS}
        return asdict(self) | by_class | {"confusions": confusions}

    @classmethod
    def rebuild(cls, description: dict[str, Any], classes: list[Any]) -> "Verdict":
        fields: dict[str, Any] = description | {
            name: dict(zip(classes, description[name], strict=True)) for name in _PER_CLASS
        }
        fields["interval"] = fields["interval"] and tuple(fields["interval"])
        fields["confusions"] = {(classes[a], classes[b]): n for a, b, n in fields["confusions"]}
        return cls(**fields)


def percent(share: float | None) -> str:
    if share is None:
        return "unknown"
    # Rounding must not promise that nothing is ever wrong, or hide a rare class.
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"
