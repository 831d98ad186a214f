"""VAT with virtual labels and bad samples (Kim and Choi, 2018, equations 2 to 4)."""

from dataclasses import dataclass
from typing import Any, Self

from torch import Tensor

from fewlabels import losses
from fewlabels.methods.base import Batch, Terms
from fewlabels.methods.perturbation import PerturbationMethod, Perturbed


@dataclass(kw_only=True, repr=False, eq=False)
class ImprovedVAT(PerturbationMethod):
    """Keep each predicted class within `epsilon`, and call the points further out fake.

    Parameters
    ----------
    virtual_labels : hold the perturbed row to the predicted class, not to VAT's distribution.
    bad_distance : how far out the bad samples lie, in multiples of `epsilon`.
    bad_weight : the weight of the terms for bad samples and real rows; 0 leaves both out.
    bad_ramp : the share of the steps over which that weight climbs from zero.
    bad_confidence : drop the bad samples whose top class is likelier than this; 1 keeps all.
    real_term : also call the rows themselves real. Without it, lowering every logit alike
        satisfies the term for bad samples and changes nothing else.

    See `PerturbationMethod` for `epsilon` and `direction`.
    """

    name = "improved-vat"

    virtual_labels: bool = True
    bad_distance: float = 3.0
    bad_weight: float = 0.1
    bad_ramp: float = 0.5
    bad_confidence: float = 0.9
    real_term: bool = True

    @classmethod
    def literal(cls, **settings: Any) -> Self:
        """Equation 4 to the letter: three terms of weight one, and constant distances."""
        letter = {"bad_weight": 1.0, "bad_ramp": 0.0, "bad_confidence": 1.0, "epsilon_start": 1.0}
        return cls(**{**letter, "real_term": False, **settings})

    def unlabeled_terms(self, batch: Batch, clean: Tensor, perturbed: Perturbed) -> Terms:
        if self.virtual_labels:
            terms = {"virtual label": losses.virtual_label(clean, perturbed(1))}
        else:
            terms = {"consistency": losses.consistency(clean, perturbed(1))}
        if self.bad_weight:
            weight = self.bad_weight * batch.ramp(self.bad_ramp)
            bad = perturbed(self.bad_distance)
            near_boundary = bad.detach().float().softmax(-1).amax(-1) <= self.bad_confidence
            terms["fake"] = weight * losses.fake(bad, near_boundary)
            if self.real_term:
                terms["real"] = weight * losses.real(clean)
        return terms
