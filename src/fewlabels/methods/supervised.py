"""The labels alone: the baseline of every other method."""

from dataclasses import dataclass

from fewlabels import losses
from fewlabels.methods.base import Batch, Method, Plan, Problem, Stage, Terms, Update


@dataclass(kw_only=True, repr=False, eq=False)
class Supervised(Method):
    """Cross-entropy on the labeled rows."""

    def plan(self, problem: Problem) -> Plan:
        network = self.classifier(problem)

        def objective(batch: Batch) -> Terms:
            return {"labeled": losses.cross_entropy(network(batch.labeled), batch.labels)}

        steps = self.count_steps(problem, normal=min(300 + problem.n_labeled // 4, 5000))
        update = Update(network, objective, self.learning_rate)
        return Plan(network, [Stage("supervised", steps, [update], unlabeled_batch=0)])
