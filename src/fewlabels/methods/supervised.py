"""The labels alone: the baseline of every other method."""

from dataclasses import dataclass

from fewlabels import losses
from fewlabels.methods.base import Batch, Method, Plan, Problem, Stage, Terms, Update
from fewlabels.methods.settings import check_settings
from fewlabels.networks.base import Predictor
from fewlabels.networks.classifiers import NormalizedConvNet


@dataclass(kw_only=True, repr=False, eq=False)
class Supervised(Method):
    """Cross-entropy on the labeled rows."""

    def plan(self, problem: Problem) -> Plan:
        check_settings(self)
        network = self.classifier(problem)

        def objective(batch: Batch) -> Terms:
            return {"labeled": losses.cross_entropy(network(batch.labeled), batch.labels)}

        update = Update(network, objective, self.peak_rate(problem))
        return Plan(network, [self.labeled_stage("supervised", problem, update)])

    def own_classifier(self, problem: Problem) -> Predictor:
        if convolutions := self.convolutions(problem):
            return NormalizedConvNet(*convolutions, problem.n_classes)
        return super().own_classifier(problem)

    def labeled_stage(self, name: str, problem: Problem, update: Update) -> Stage:
        """A stage that draws no unlabeled rows, and whose length follows the labels."""
        steps = self.count_steps(problem, normal=min(300 + problem.n_labeled // 4, 5000))
        return Stage(name, steps, [update], self.batch_sizes[0], unlabeled_batch=0)
