"""Rows so far from the rest that they would set every scale, such as a row of 9999s."""

import torch
from torch import Tensor

WILD = 20.0  # times as far out as all but the furthest twentieth of the rows
ROWS_USED = 2000


def without_wild_rows(sample: Tensor) -> Tensor:
    excess = _excess(sample)
    return sample if (excess <= 1).all() else sample[excess <= 1]


def tame_(pool: Tensor) -> Tensor:
    """Pull wild rows in along their own direction, in place."""
    excess = _excess(pool)
    wild, centre = excess > 1, _centre(pool)
    pool[wild] = centre + (pool[wild] - centre) / (excess[wild, None] * WILD / 2)
    return pool


def _centre(rows: Tensor) -> Tensor:
    return rows[:: max(1, len(rows) // ROWS_USED)].nanmedian(0).values


def _excess(rows: Tensor) -> Tensor:
    """Each row's distance from the centre, as a multiple of the distance that counts as wild."""
    centre = _centre(rows)
    distances = torch.cat([(part - centre).nan_to_num_().norm(dim=1) for part in rows.split(4096)])
    usual = distances.kthvalue(max(1, round(0.95 * len(rows)))).values
    return distances / (WILD * usual) if usual > 0 else torch.zeros_like(distances)
