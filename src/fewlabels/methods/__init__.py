"""The published methods, one a file."""

from fewlabels.methods.base import Method
from fewlabels.methods.gan import GAN
from fewlabels.methods.improved_vat import ImprovedVAT
from fewlabels.methods.supervised import Supervised
from fewlabels.methods.vat import VAT

__all__ = ["GAN", "METHODS", "VAT", "ImprovedVAT", "Method", "Supervised"]

METHODS: dict[str, type[Method]] = {
    "supervised": Supervised,
    "vat": VAT,
    "improved-vat": ImprovedVAT,
    "gan": GAN,
}
