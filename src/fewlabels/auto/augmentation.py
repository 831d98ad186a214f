"""Random distortions of a batch of small images."""

import torch
from torch import Tensor
from torch.nn import functional

from fewlabels.networks.images import as_images, as_rows

# The largest change of each entry of the affine map: scale and shear, then the shift.
AFFINE = ((0.16, 0.2, 0.16), (0.2, 0.16, 0.16))
WARP = 0.064  # the deviation of a smooth displacement, where the image is 2 wide
WARP_KNOTS = 4


def distort(rows: Tensor, image_shape: tuple[int, int, int]) -> Tensor:
    """Shift, turn, stretch and warp each image a little. Nothing is mirrored."""
    images, device = as_images(rows, image_shape), rows.device
    changes = (2 * torch.rand(len(rows), 2, 3, device=device) - 1) * rows.new_tensor(AFFINE)
    with torch.autocast(device.type, enabled=False):
        maps = torch.eye(2, 3, device=device) + changes
        grid = functional.affine_grid(maps, list(images.shape), align_corners=False)
        knots = WARP * torch.randn(len(rows), 2, WARP_KNOTS, WARP_KNOTS, device=device)
        warp = functional.interpolate(knots, image_shape[:2], mode="bilinear", align_corners=True)
        grid += warp.permute(0, 2, 3, 1)
        return as_rows(
            functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
        )
