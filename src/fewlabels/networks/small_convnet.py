"""The default method's student for small images."""

from collections.abc import Sequence

from torch import Tensor, nn

from fewlabels.networks.base import Predictor
from fewlabels.networks.images import as_images

HIDDEN = 128


class SmallConvNet(Predictor, kind="small-convnet"):
    """Four convolutions, two of them strided, and a dense layer. Narrow, to suit a processor."""

    def __init__(self, image_shape: Sequence[int], channels: int, n_classes: int) -> None:
        super().__init__(image_shape=list(image_shape), channels=channels, n_classes=n_classes)
        self.image_shape = image_shape
        layers = [(channels, 5, 2), (channels, 3, 1), (2 * channels, 3, 2), (2 * channels, 3, 1)]
        self.body = nn.Sequential()
        inputs = image_shape[2]
        for outputs, kernel, stride in layers:
            convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
            self.body.extend([convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])
            inputs = outputs
        self.body.extend(
            [nn.AdaptiveMaxPool2d(3), nn.Flatten(), nn.Linear(9 * inputs, HIDDEN), nn.ReLU()]
        )
        self.output = nn.Linear(HIDDEN, n_classes)

    def features(self, rows: Tensor) -> Tensor:
        return self.body(as_images(rows, self.image_shape))

    def forward(self, rows: Tensor) -> Tensor:
        return self.output(self.features(rows))
