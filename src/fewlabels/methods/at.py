"""Adversarial training (Goodfellow et al., 2014), in the L2 form that Kim and Choi state."""

from dataclasses import dataclass
from typing import Literal

from fewlabels import losses
from fewlabels.methods.base import Batch, Plan, Problem, Terms, Update
from fewlabels.methods.settings import check_settings
from fewlabels.methods.supervised import Supervised


@dataclass(kw_only=True, repr=False, eq=False)
class AT(Supervised):
    """Keep each label under the perturbation that hurts it most. Unlabeled rows play no part.

    Parameters
    ----------
    epsilon : the size of the perturbation; by default it follows the neighbour distances.
    norm : "l2" bounds its length, and "max" each of its entries (the fast gradient sign method).
    """

    epsilon: float | None = None
    norm: Literal["l2", "max"] = "l2"

    def plan(self, problem: Problem) -> Plan:
        check_settings(self)
        network = self.classifier(problem)
        unit_length = 1.0 if self.norm == "l2" else problem.width**0.5
        epsilon = self.epsilon or 0.4 * problem.spacing / unit_length

        def objective(batch: Batch) -> Terms:
            rows = batch.labeled.requires_grad_()
            clean = network(rows)
            direction = losses.adversarial_direction(rows, clean, batch.labels)
            step = epsilon * (direction if self.norm == "l2" else direction.sign())
            return {
                "labeled": losses.cross_entropy(clean, batch.labels),
                "adversarial": losses.cross_entropy(network(rows.detach() + step), batch.labels),
            }

        update = Update(network, objective, self.peak_rate(problem))
        return Plan(network, [self.labeled_stage("at", problem, update)])
