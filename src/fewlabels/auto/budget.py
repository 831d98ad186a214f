"""How much work each `effort` buys."""

from dataclasses import dataclass

from fewlabels.methods.base import Effort

MANY_CLASSES = 200


@dataclass(frozen=True)
class Budget:
    """Step counts are for a large pool; `scaled` cuts them for a small one."""

    sample: int  # rows that the teachers see
    trees: int
    fold_steps: int
    student_steps: int
    student_hidden: tuple[int, ...]
    student_rate: float


BUDGETS: dict[Effort, Budget] = {
    "quick": Budget(10_000, 30, 150, 1200, (256, 128, 128), 8e-3),
    "normal": Budget(20_000, 60, 400, 3200, (384, 256, 128), 7e-3),
    "thorough": Budget(60_000, 200, 1000, 16_000, (384, 256, 128), 6e-3),
}


def wide_enough(hidden: tuple[int, ...], n_classes: int) -> tuple[int, ...]:
    """Many classes pass slowly through a narrow layer, so they get a single wide one."""
    return hidden if n_classes <= MANY_CLASSES else (min(max(512, n_classes), 2048),)


def scaled(steps: int, n_rows: int, large: int) -> int:
    """`steps` for a pool of `large` rows or more, and fewer by the square root for less."""
    return max(100, round(steps * min(1.0, n_rows / large) ** 0.5))
