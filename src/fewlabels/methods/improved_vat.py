"""VAT with virtual labels and bad samples (Kim and Choi, 2018, equations 2 to 4)."""

from dataclasses import dataclass

from fewlabels import losses
from fewlabels.methods.base import Batch, Method, Plan, Problem, Stage, Terms, Update


@dataclass(kw_only=True, repr=False, eq=False)
class ImprovedVAT(Method):
    """Keep each predicted class within `epsilon`, and call the points further out fake.

    Parameters
    ----------
    epsilon : the length of the perturbation; by default it follows the neighbour distances.
    bad_distance : how far out the bad samples lie, in multiples of `epsilon`.
    """

    epsilon: float | None = None
    bad_distance: float = 2.0

    def plan(self, problem: Problem) -> Plan:
        network = self.classifier(problem)
        epsilon = self.epsilon or 0.4 * problem.spacing

        def objective(batch: Batch) -> Terms:
            rows = batch.unlabeled.requires_grad_()
            clean = network(rows)
            step = epsilon * losses.rival_direction(rows, clean)
            return {
                "labeled": losses.cross_entropy(network(batch.labeled), batch.labels),
                "virtual label": losses.virtual_label(clean, network(rows + step)),
                "fake": losses.fake(network(rows + self.bad_distance * step)),
                # Without this term, lowering every logit alike would satisfy the one above.
                "real": losses.real(clean),
            }

        update = Update(network, objective, self.learning_rate)
        return Plan(network, [Stage("improved-vat", self.count_steps(problem, 2000), [update])])
