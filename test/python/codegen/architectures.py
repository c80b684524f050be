"""MobileNetV2 and ResNet-50 as ONNX models with seeded weights, batch norms left unfolded."""

import math

import numpy as np

from onnx_models import ModelBuilder


class _Network:
    def __init__(self):
        self.model, self._generator = ModelBuilder(opset=13), np.random.default_rng(0)
        self.input = self.model.input("input", ("batch", 3, "height", "width"))
        self._channels = {self.input: 3}

    def _uniform(self, shape, low, high):
        return self._generator.random(shape, np.float32) * (high - low) + low

    def _weights(self, *shape):
        limit = math.sqrt(3 / math.prod(shape[1:]))
        return self._uniform(shape, -limit, limit)

    def channels(self, x):
        return self._channels[x]

    def keep(self, y, like):
        self._channels[y] = self._channels[like]
        return y

    def conv(self, x, channels, size=1, stride=1, groups=1):
        weights = self._weights(channels, self.channels(x) // groups, size, size)
        y = self.model.Conv(x, weights, strides=[stride] * 2, pads=[size // 2] * 4, group=groups)
        ranges = [(0.9, 1.4), (-0.1, 0.1), (-0.1, 0.1), (0.7, 1.3)]
        y = self.model.BatchNormalization(y, *(self._uniform(channels, *r) for r in ranges))
        self._channels[y] = channels
        return y

    def relu(self, x):
        return self.keep(self.model.Relu(x), x)

    def relu6(self, x):
        return self.keep(self.model.Clip(x, 0.0, 6.0), x)

    def add(self, x, y):
        return self.keep(self.model.Add(x, y), x)

    def save_classifier(self, x, path):
        features = self.model.Flatten(self.model.GlobalAveragePool(x))
        weights, bias = self._weights(1000, self.channels(x)), self._uniform(1000, -0.1, 0.1)
        return self.model.save(path, self.model.Gemm(features, weights, bias, transB=1))


def mobilenet_v2(path):
    net = _Network()
    x = net.relu6(net.conv(net.input, 32, 3, 2))
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2)]
    stages += [(6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]
    for expansion, channels, blocks, stride in stages:
        for block in range(blocks):
            wide = net.channels(x) * expansion
            y = net.relu6(net.conv(x, wide)) if expansion > 1 else x
            y = net.relu6(net.conv(y, wide, 3, 1 if block else stride, groups=wide))
            y = net.conv(y, channels)
            x = net.add(x, y) if block else y
    return net.save_classifier(net.relu6(net.conv(x, 1280)), path)


def resnet50(path):
    net = _Network()
    x = net.relu(net.conv(net.input, 64, 7, 2))
    x = net.keep(net.model.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), x)
    for channels, blocks, stride in [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]:
        for block in range(blocks):
            y = net.relu(net.conv(x, channels))
            y = net.relu(net.conv(y, channels, 3, 1 if block else stride))
            y = net.conv(y, 4 * channels)
            x = net.relu(net.add(y, x if block else net.conv(x, 4 * channels, 1, stride)))
    return net.save_classifier(x, path)
