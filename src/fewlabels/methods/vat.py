"""Virtual adversarial training (Miyato et al., 2017)."""

from dataclasses import dataclass

from fewlabels import losses
from fewlabels.methods.base import Batch, Method, Plan, Problem, Stage, Terms, Update
from fewlabels.runtime.device import full_precision


@dataclass(kw_only=True, repr=False, eq=False)
class VAT(Method):
    """Keep each prediction steady under the perturbation that changes it most.

    Parameters
    ----------
    epsilon : the length of the perturbation; by default it follows the neighbour distances.
    """

    epsilon: float | None = None

    def plan(self, problem: Problem) -> Plan:
        network = self.classifier(problem)
        epsilon = self.epsilon or 0.5 * problem.spacing

        def objective(batch: Batch) -> Terms:
            rows = batch.unlabeled
            with full_precision(rows.device):  # bfloat16 would round the probe away
                clean = network(rows).detach()
                direction = losses.kl_direction(network, rows, clean, xi=1e-3 * epsilon)
            return {
                "labeled": losses.cross_entropy(network(batch.labeled), batch.labels),
                "consistency": losses.consistency(clean, network(rows + epsilon * direction)),
            }

        update = Update(network, objective, self.learning_rate)
        return Plan(network, [Stage("vat", self.count_steps(problem, 2000), [update])])
