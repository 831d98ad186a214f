"""Virtual adversarial training (Miyato et al., 2017)."""

from dataclasses import dataclass

from torch import Tensor

from fewlabels import losses
from fewlabels.methods.base import Batch, Terms
from fewlabels.methods.perturbation import PerturbationMethod, Perturbed


@dataclass(kw_only=True, repr=False, eq=False)
class VAT(PerturbationMethod):
    """Keep each prediction steady under the perturbation that changes it most.

    Parameters
    ----------
    entropy : the weight of the entropy of the unlabeled predictions; 1 is "VAT + EntMin".

    See `PerturbationMethod` for `epsilon` and `direction`.
    """

    name = "vat"

    entropy: float = 0.0

    def unlabeled_terms(self, batch: Batch, clean: Tensor, perturbed: Perturbed) -> Terms:
        terms = {"consistency": losses.consistency(clean, perturbed(1))}
        if self.entropy:
            terms["entropy"] = self.entropy * losses.entropy(clean)
        return terms
