"""The networks that are timed: each one's title and the side of its square input, or its length."""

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
ENCODERS = {"minilm": ("all-MiniLM", 128)}
SUITES = {"classifiers": CLASSIFIERS, "further": FURTHER}


def get_title(name: str) -> str:
    return _look_up(name)[0]


def get_input_shape(name: str) -> tuple[int, ...]:
    side = _look_up(name)[1]
    return (side,) if name in ENCODERS else (3, side, side)


def _look_up(name: str) -> tuple[str, int]:
    return (CLASSIFIERS | FURTHER | ENCODERS).get(name, (name, 224))
