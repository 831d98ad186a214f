"""The K+1-class GAN with feature matching (Salimans et al., 2016; Liu and Xiang, 2020)."""

from dataclasses import dataclass

import torch

from fewlabels import losses
from fewlabels.methods.base import Batch, Method, Plan, Problem, Stage, Terms, Update
from fewlabels.networks.generator import Generator


@dataclass(kw_only=True, repr=False, eq=False)
class GAN(Method):
    """A classifier that also tells the pool from a generator's samples."""

    def plan(self, problem: Problem) -> Plan:
        discriminator = self.classifier(problem)
        generator = Generator([100, 256, 256, problem.width])

        def discriminate(batch: Batch) -> Terms:
            with torch.no_grad():
                generated = generator(len(batch.unlabeled))
            return {
                "labeled": losses.cross_entropy(discriminator(batch.labeled), batch.labels),
                "real": 0.5 * losses.real(discriminator(batch.unlabeled)),
                "fake": 0.5 * losses.fake(discriminator(generated)),
            }

        def generate(batch: Batch) -> Terms:
            real = batch.mean(discriminator.features(batch.unlabeled))
            generated = batch.mean(discriminator.features(generator(len(batch.unlabeled))))
            return {"feature matching": losses.feature_matching(real, generated)}

        updates = [
            Update(discriminator, discriminate, self.learning_rate, betas=(0.5, 0.999)),
            Update(generator, generate, self.learning_rate, betas=(0.5, 0.999)),
        ]
        stage = Stage("gan", self.count_steps(problem, 2000), updates, unlabeled_batch=100)
        return Plan(discriminator, [stage], {"generator": generator})
