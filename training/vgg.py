"""VGG16's convolutions, for LPIPS and perceptual losses. They are built here, so that torchvision is not needed."""

from collections.abc import Collection

from safetensors import safe_open
from torch import Tensor, nn

from renderer.pretrained import fetch_file

MODEL = "timm/vgg16.tv_in1k"  # torchvision's ImageNet weights
# Each block's last ReLU, by its index in the network.
BLOCK_ENDS = RELU1_2, RELU2_2, RELU3_3, RELU4_3, RELU5_3 = 3, 8, 15, 22, 29
_BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # channels, and convolutions
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def build_vgg16(last_layer: int = RELU5_3) -> nn.Sequential:
    """The layers up to and including `last_layer`, with random weights."""
    layers, inputs = list[nn.Module](), 3
    for channels, count in _BLOCKS:
        for _ in range(count):
            layers += [nn.Conv2d(inputs, channels, 3, padding=1), nn.ReLU(inplace=True)]
            inputs = channels
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers[: last_layer + 1])


def load_vgg16(last_layer: int = RELU5_3) -> nn.Sequential:
    """The same with pretrained, frozen weights. The first call downloads 528 MB."""
    path = fetch_file(MODEL, "model.safetensors")
    network = build_vgg16(last_layer)
    with safe_open(path, "pt") as file:
        network.load_state_dict({name: file.get_tensor(f"features.{name}") for name in network.state_dict()})
    return network.requires_grad_(False)


def unit_activations(network: nn.Sequential, images: Tensor, layers: Collection[int]) -> list[Tensor]:
    """The outputs of `layers`, earliest first, scaled to unit length at each pixel. Gradients reach `images`.

    `images` is (count, 3, height, width), from 0 to 1. ImageNet's normalisation is applied here.
    """
    mean, std = (images.new_tensor(each)[:, None, None] for each in (_IMAGENET_MEAN, _IMAGENET_STD))
    maps, activations = (images - mean) / std, []
    for index, layer in enumerate(network):
        maps = layer(maps)
        if index in layers:
            # The constant keeps the gradient finite where every channel is zero.
            activations.append(maps * (maps.square().sum(1, keepdim=True) + 1e-8).rsqrt())
    return activations
