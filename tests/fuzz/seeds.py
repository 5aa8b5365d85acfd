"""Write each fuzz target's seeds and dictionary into a folder, from examples/ and tests/cases."""

import hashlib
import io
import json
import re
import struct
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
NUMBERS = ["0", "-1", "64", "65", "129", "2147483648", "9223372036854775807", "-9223372036854775808", "1e308", "0.5"]
OPERATORS = [" + ", " - ", " * ", " // ", " % ", "min(", "max(", ")", ", ", "_1", "bind=n=0", "input=x:n,3"]
EXPRESSIONS = [
    "(h + 31) // 32\n2 * (h // 64)\n",
    "min(seq, 512)\npast + seq\nbind=seq=7",
    "batch-size\nbatch size\nformat=text",
    "max(n % 3, -m) * (n - 1) // m\nn * m\nbind=n=4,m=2",
]
IS_TREE = re.compile('"block"|"class_name"')
DTYPES = ["", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool", "float16", "float64"]


def varint(number: int) -> bytes:
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, *values: float | str | bytes) -> bytes:
    """A protobuf field, once for each value."""
    encoded = bytearray()
    for value in values:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        elif isinstance(value, float):
            encoded += varint(number << 3 | 5) + struct.pack("<f", value)
        else:
            payload = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(payload)) + payload
    return bytes(encoded)


def tensors(given: Any) -> list[dict[str, Any]]:
    pairs = given.items() if isinstance(given, dict) else [("", tensor) for tensor in given]
    return [{"name": name, **(t if isinstance(t, dict) else {"shape": t})} for name, t in pairs]


def stored_tensor(tensor: dict[str, Any]) -> bytes:
    dtype, value = tensor.get("dtype", "float32"), tensor.get("value", [])
    data = (
        field(4, *map(float, value)) if dtype == "float32" else field({"int64": 7, "string": 6}.get(dtype, 5), *value)
    )
    return (
        field(1, *tensor.get("shape", [len(value)]))
        + field(2, DTYPES.index(dtype))
        + field(8, tensor.get("name", ""))
        + data
    )


def value_info(tensor: dict[str, Any]) -> bytes:
    kind = field(1, DTYPES.index(tensor.get("dtype", "float32")))
    if tensor.get("shape") is not None:
        sizes = [b"" if size is None else field(2 if isinstance(size, str) else 1, size) for size in tensor["shape"]]
        kind += field(2, field(1, *sizes))
    proto = field(4, field(1, field(1, kind))) if tensor.get("kind") == "sequence" else field(1, kind)
    return field(1, tensor["name"]) + field(2, proto)


def attribute(name: str, value: Any) -> bytes:
    if isinstance(value, dict):
        return field(1, name) + (field(6, graph(value)) if "nodes" in value else field(5, stored_tensor(value)))
    if isinstance(value, list):
        return field(1, name) + b"".join(field({float: 7, int: 8, str: 9}[type(item)], item) for item in value)
    return field(1, name) + field({float: 2, int: 3, bool: 3, str: 4}[type(value)], value)


def node(given: dict[str, Any]) -> bytes:
    ports = field(1, *given.get("inputs", [])) + field(2, *given.get("outputs", [given.get("name", "")]))
    attributes = [attribute(name, value) for name, value in given.get("attrs", {}).items()]
    return ports + field(4, given["op"]) + field(5, *attributes) + field(7, given.get("domain", ""))


def graph(given: dict[str, Any]) -> bytes:
    return (
        field(1, *map(node, given.get("nodes", [])))
        + field(5, *map(stored_tensor, tensors(given.get("constants", []))))
        + field(11, *map(value_info, tensors(given.get("inputs", []))))
        + field(12, *(field(1, name) for name in given.get("outputs", [])))
    )


def as_onnx(request: Any) -> bytes | None:
    """The request as a binary model, if it keeps to what this small encoder knows."""
    try:
        return field(1, 10) + field(7, graph(request)) + field(8, field(2, request.get("opset", 24)))
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        return None


def weighty_models() -> Iterator[bytes]:
    """A tensor with more data than the weight filter lets through, in each place that can hold one."""
    shape = field(1, 2, 200) + field(2, 1) + field(8, "w")
    for tensor in (shape + field(9, bytes(1600)), field(4, bytes(1400), bytes(200)) + shape):
        sparse = field(1, tensor) + field(2, tensor) + field(3, 9999)
        values = [field(5, tensor), field(5, tensor, field(1, 1)), field(10, tensor), field(22, sparse)]
        attributes = [field(1, "value") + value for value in [*values, field(6, field(5, tensor))]]
        nodes = [field(2, "c") + field(4, "Constant") + field(5, attribute) for attribute in attributes]
        parts = [field(7, part) for part in [field(5, tensor), field(15, sparse), *(field(1, node) for node in nodes)]]
        for part in [*parts, field(7, b"") + field(25, field(7, nodes[0]) + field(11, attributes[0]))]:
            yield field(1, 10) + part + field(8, field(2, 21))


def cases() -> Iterator[dict[str, Any]]:
    for path in sorted(ROOT.glob("tests/cases/*.json")):
        yield from json.loads(path.read_text())
    for path in sorted([*ROOT.glob("examples/*.json"), *ROOT.glob("examples/blocks/*.json")]):
        yield {"request": json.loads(path.read_text())}


def json_seed(case: dict[str, Any]) -> bytes:
    body = case["request"] if isinstance(case["request"], str) else json.dumps(case["request"], separators=(",", ":"))
    return (f"?{case['query']}\n{body}" if "query" in case else body).encode()


def keras_archive(config: Path) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(zipfile.ZipInfo("config.json"), config.read_bytes())
        files.writestr(zipfile.ZipInfo("model.weights.h5"), b"\x89HDF")
    return archive.getvalue()


def write_target(folder: Path, seeds: list[bytes], words: list[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (folder / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)
    lines = ['"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in words]
    folder.with_suffix(".dict").write_text("".join(lines))


def main(corpus: Path) -> None:
    all_cases = list(cases())
    bodies = [json_seed(case) for case in all_cases]
    words = sorted({word for body in bodies for word in re.findall(rb'"(\w{3,40})"', body)})
    tokens = [token.encode() for token in NUMBERS + OPERATORS]
    models = [as_onnx(case["request"]) for case in all_cases if not IS_TREE.search(json.dumps(case["request"]))]
    models += [path.read_bytes() for path in ROOT.glob("examples/*.onnx")]
    models += weighty_models()
    for path in ROOT.glob("examples/keras/*.json"):
        bodies += [path.read_bytes(), keras_archive(path)]
    write_target(corpus / "json", bodies, [b'"%s"' % word for word in words] + tokens + [b"null", b"[]"])
    write_target(corpus / "onnx", [model for model in models if model], words + [varint(-1), varint(2**63 - 1)])
    write_target(corpus / "expression", [text.encode() for text in EXPRESSIONS], tokens)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
