"""Parts of ONNX files, for tests. Protobuf merges one that is appended to a file into it."""

TENSOR_BYTES = 64 << 10  # so small that the pages around the tensors' names are the whole file


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def weight(name: bytes, rest: bytes) -> bytes:
    """A uint8 initializer, as a part of a graph."""
    return field(5, field(8, name) + field(2, 2) + field(1, TENSOR_BYTES) + rest)
