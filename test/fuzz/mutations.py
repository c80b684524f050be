"""Small changes to a model's file, mostly to what is not weights."""

import re
import struct

import onnx

_WHOLE_NUMBERS = [0, 0, 1, 1, -1, -1, 2, 3, 4, 5, -2, 7, 64, 1000, 2**16, 2**31 - 1, -(2**31)]
_REALS = [0.0, -1.0, 0.5, 1e-30, 1e30, float("inf"), float("nan")]


def mutate(data, suffix, rng):
    change = {".onnx": _change_onnx, ".tflite": _change_word, ".mlir": _change_token}[suffix]
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        data = change(data, rng)
    if rng.random() < 0.1:
        at = rng.randrange(len(data))
        data = data[:at] + rng.choice([b"", rng.randbytes(1) + data[at + 1 :], data[at + 1 :]])
    return data


def _change_onnx(data, rng):
    model = onnx.load_model_from_string(data)
    graph = model.graph
    node = rng.choice(graph.node)
    small = [x for x in graph.initializer if x.ByteSize() < 200]
    tensors = [x for x in graph.initializer if x.name in node.input]
    choices = [node, node, *node.attribute, *tensors, *rng.sample(small, min(len(small), 1))]
    if rng.random() < 0.1:
        choices = [*graph.input, *model.opset_import, graph]
    names = [name for each in graph.node for name in (*each.input, *each.output)]
    _change_message(rng.choice(choices), [*names, *(x.op_type for x in graph.node), ""], rng)
    return model.SerializeToString() if graph.node else data


def _change_message(message, texts, rng):
    fields = [x for x in message.ListFields() if x[0].name not in ("name", "doc_string")]
    if not fields:
        return
    field, value = rng.choice(fields)

    def change(old):
        if isinstance(old, bytes):
            return _overwrite(old, rng.randrange(len(old) // 4 + 1) * 4, rng)[: len(old)]
        if isinstance(old, str):
            return rng.choice(texts)
        if field.enum_type:
            return rng.choice(field.enum_type.values).number
        return rng.choice(_REALS if isinstance(old, float) else _WHOLE_NUMBERS)

    if rng.random() < 0.1:
        message.ClearField(field.name)
    elif field.is_repeated and rng.random() < 0.3:
        at = rng.randrange(len(value))
        value.pop(at) if rng.random() < 0.5 else value.append(value[at])
    elif field.message_type:
        _change_message(rng.choice(value) if field.is_repeated else value, texts, rng)
    elif field.is_repeated:
        at = rng.randrange(len(value))
        value[at] = change(value[at])
    else:
        setattr(message, field.name, change(value))


def _overwrite(data, at, rng):
    if rng.random() < 0.8:
        word = struct.pack("<i", rng.choice(_WHOLE_NUMBERS))
    else:
        word = struct.pack("<f", rng.choice(_REALS))
    return data[:at] + word + data[at + 4 :]


def _change_word(data, rng):
    """A FlatBuffer's indices, extents and offsets are small numbers, which weights seldom are."""
    while True:
        at = rng.randrange(len(data) // 4) * 4
        (word,) = struct.unpack_from("<i", data, at)
        if -(2**16) < word < 2**16 or rng.random() < 0.01:
            break
    if rng.random() < 0.3:
        return data[:at] + bytes([(data[at] + rng.choice([1, 255])) % 256]) + data[at + 1 :]
    return _overwrite(data, at, rng)


def _change_token(data, rng):
    tokens = list(re.finditer(rb"(?<![0-9A-F])\d{1,10}(?![0-9A-F])|tosa\.\w+|\b[if]\d+\b", data))
    token = rng.choice(tokens)
    if token[0].isdigit():
        new = str(rng.choice(_WHOLE_NUMBERS)).encode()
    else:
        new = rng.choice([x[0] for x in tokens if not x[0].isdigit()])
    # A type is written in several places, which must agree for the text to parse.
    before, after = data[: token.start()], data[token.end() :]
    if not (typed := re.search(rb"tensor<[\dx]*$", before[-40:])):
        return before + new + after
    rest = after[: after.find(b">") + 1]
    return data.replace(typed[0] + token[0] + rest, typed[0] + new + rest)
