"""The classifiers of the VAT and GAN papers: dense for vectors, convolutional for images."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from fewlabels.networks.base import Predictor
from fewlabels.networks.images import as_images
from fewlabels.networks.noise import Noise
from fewlabels.networks.normalization import WeightNormalized


class Classifier(Predictor):
    """A `body` from rows or images to features, and a `head` from features to logits."""

    body: nn.Sequential
    head: nn.Sequential

    def features(self, rows: Tensor) -> Tensor:
        if "image_shape" in self.settings:
            return self.body(as_images(2 * rows - 1, self.settings["image_shape"]))
        return self.body(rows)

    def features_and_logits(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(rows)
        return features, self.head(features)

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(self.features(rows))


class NormalizedMLP(Classifier, kind="normalized-mlp"):
    """VAT's dense network: batch normalization on every layer, and noise on the hidden ones."""

    def __init__(self, widths: Sequence[int], noise: float) -> None:
        super().__init__(widths=list(widths), noise=noise)
        self.body = nn.Sequential()
        for inputs, outputs in pairwise(widths[:-1]):
            linear = nn.Linear(inputs, outputs, bias=False)
            self.body.extend([linear, nn.BatchNorm1d(outputs), nn.ReLU(inplace=True), Noise(noise)])
        output = nn.Linear(widths[-2], widths[-1], bias=False)
        self.head = nn.Sequential(output, nn.BatchNorm1d(widths[-1]))


class NormalizedConvNet(Classifier, kind="normalized-convnet"):
    """VAT's nine convolutions. The published network has 128 `channels`."""

    def __init__(self, image_shape: Sequence[int], channels: int, n_classes: int) -> None:
        super().__init__(image_shape=list(image_shape), channels=channels, n_classes=n_classes)

        def block(inputs: int, outputs: int, kernel: int = 3, padding: int = 1) -> nn.Module:
            convolution = nn.Conv2d(inputs, outputs, kernel, padding=padding, bias=False)
            return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.LeakyReLU(0.1, True))

        self.body = nn.Sequential()
        for inputs, width in pairwise([image_shape[2], channels, 2 * channels]):
            self.body.extend([block(inputs, width), block(width, width), block(width, width)])
            self.body.extend([nn.MaxPool2d(2, ceil_mode=True), nn.Dropout(0.5)])
        self.body.append(block(2 * channels, 4 * channels, padding=_last_padding(image_shape)))
        self.body.append(block(4 * channels, 2 * channels, 1, 0))
        self.body.extend([block(2 * channels, channels, 1, 0), GlobalMean()])
        self.head = nn.Sequential(nn.Linear(channels, n_classes), nn.BatchNorm1d(n_classes))


class Discriminator(Classifier, kind="discriminator"):
    """The dense network of Salimans et al.: weight normalization, and noise before each layer."""

    def __init__(self, widths: Sequence[int], input_noise: float, noise: float) -> None:
        super().__init__(widths=list(widths), input_noise=input_noise, noise=noise)
        self.body = nn.Sequential()
        for depth, sizes in enumerate(pairwise(widths[:-1])):
            jitter = Noise(noise if depth else input_noise)
            self.body.extend([jitter, WeightNormalized(*sizes), nn.ReLU(inplace=True)])
        output = WeightNormalized(widths[-2], widths[-1], output=True)
        self.head = nn.Sequential(Noise(noise), output)


class ConvDiscriminator(Classifier, kind="conv-discriminator"):
    """Their nine convolutions, with 64 `channels` for SVHN and 96 for CIFAR-10."""

    def __init__(self, image_shape: Sequence[int], channels: int, n_classes: int) -> None:
        super().__init__(image_shape=list(image_shape), channels=channels, n_classes=n_classes)

        def block(
            inputs: int, outputs: int, kernel: int = 3, padding: int = 1, stride: int = 1
        ) -> nn.Module:
            layer = WeightNormalized(inputs, outputs, kernel, stride=stride, padding=padding)
            return nn.Sequential(layer, nn.LeakyReLU(0.2, True))

        wide = 2 * channels
        self.body = nn.Sequential(nn.Dropout(0.2))
        for inputs, width in pairwise([image_shape[2], channels, wide]):
            self.body.extend([block(inputs, width), block(width, width)])
            self.body.extend([block(width, width, stride=2), nn.Dropout(0.5)])
        self.body.append(block(wide, wide, padding=_last_padding(image_shape)))
        self.body.extend([block(wide, wide, 1, 0), block(wide, wide, 1, 0), GlobalMean()])
        self.head = nn.Sequential(WeightNormalized(wide, n_classes, output=True))


class GlobalMean(nn.Module):
    """The mean of each channel over the image."""

    def forward(self, images: Tensor) -> Tensor:
        return images.mean((2, 3))


def _last_padding(image_shape: Sequence[int]) -> int:
    """The last 3 x 3 convolution is unpadded, unless two halvings leave it too little."""
    return 0 if min(image_shape[:2]) > 8 else 1
