#!/usr/bin/env python3
"""Runs one of torchvision's classifiers through torch.compile, and compares it with eager."""

import argparse

import torch
import torchvision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="resnet18", help="default: resnet18")
    model = torchvision.models.get_model(parser.parse_args().name).eval()
    images = torch.randn(1, 3, 224, 224)

    compiled = torch.compile(model, backend="weft")
    with torch.no_grad():
        got, want = compiled(images), model(images)
    print(f"relative error: {(got - want).norm() / want.norm():.1e}")


if __name__ == "__main__":
    main()
