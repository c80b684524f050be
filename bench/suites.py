"""The networks that are timed: each one's title and the size of its input."""

from collections.abc import Mapping
from typing import Any

# A square's side, or a whole shape without the batch: that of an image, or a number of tokens.
Size = int | tuple[int, ...]
# A decoder's, as Transformers names the entries.
Config = dict[str, Any]

# The cost model was fitted to these.
CLASSIFIERS = {
    "mobilenet_v2": ("MobileNetV2", 224),
    "efficientnet_b0": ("EfficientNet-B0", 224),
    "resnet18": ("ResNet-18", 224),
    "resnet50": ("ResNet-50", 224),
    "convnext_tiny": ("ConvNeXt-T", 224),
    "vit_b_16": ("ViT-B/16", 224),
}
# A light and a heavy one for detection and for segmentation, and one of four more families.
FURTHER = {
    "ssdlite320_mobilenet_v3_large": ("SSDLite", 320),
    "fcos_resnet50_fpn": ("FCOS", 512),
    "deeplabv3_mobilenet_v3_large": ("DeepLabV3", 512),
    "unet": ("U-Net", 256),
    "edsr": ("EDSR", 128),
    "resnext50_32x4d": ("ResNeXt-50", 224),
    "densenet121": ("DenseNet-121", 224),
    "swin_t": ("Swin-T", 224),
}
# The sizes at which networks are deployed. Fit the cost model to none of these.
REAL = {
    "yolov8s": ("YOLOv8-s", (3, 640, 640)),
    "resnet50_720p": ("ResNet-50, 720p", (3, 720, 1280)),
    "deeplabv3_720p": ("DeepLabV3, 720p", (3, 720, 1280)),
    "esrgan_540p": ("ESRGAN, 540p", (3, 540, 960)),
    "dinov2_b": ("DINOv2-B", (3, 518, 518)),
    "bert_2048": ("BERT, 2,048", (2048,)),
    "llama_prefill": ("Prefill, 4,096", (4096,)),
}
ENCODERS = {"minilm": ("all-MiniLM", (128,))}
SUITES: dict[str, Mapping[str, tuple[str, Size]]] = {
    "classifiers": CLASSIFIERS,
    "further": FURTHER,
    "real": REAL,
}

SMOLLM2_135M: Config = {
    "vocab_size": 49152,
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_hidden_layers": 30,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1e5,
}
# Six of SmolLM2-360M's 32 layers.
PREFILLED = SMOLLM2_135M | {
    "hidden_size": 960,
    "intermediate_size": 2560,
    "num_hidden_layers": 6,
    "num_attention_heads": 15,
    "num_key_value_heads": 5,
}


def get_title(name: str) -> str:
    return _look_up(name)[0]


def get_input_shape(name: str) -> tuple[int, ...]:
    size = _look_up(name)[1]
    return (3, size, size) if isinstance(size, int) else size


def _look_up(name: str) -> tuple[str, Size]:
    return (CLASSIFIERS | FURTHER | REAL | ENCODERS).get(name, (name, 224))
