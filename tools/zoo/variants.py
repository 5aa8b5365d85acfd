"""The same architecture by another exporter, at another opset, or rewritten by ONNX Runtime's tools."""

import pathlib
from dataclasses import replace

import onnx
import onnxruntime
from architecture import Architecture
from onnxruntime import quantization
from onnxruntime.transformers import float16, optimizer


def by_dynamo(architecture: Architecture, opset: int | None = None) -> Architecture:
    return replace(architecture, dynamo=True, opset=opset)


def at_opset(architecture: Architecture, opset: int) -> Architecture:
    return replace(architecture, opset=opset)


def optimised(architecture: Architecture) -> Architecture:
    def convert(path: pathlib.Path) -> None:
        settings = onnxruntime.SessionOptions()
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        settings.optimized_model_filepath = str(path)
        onnxruntime.InferenceSession(path.read_bytes(), settings)

    return replace(architecture, convert=convert)


def fused(architecture: Architecture, kind: str) -> Architecture:
    def convert(path: pathlib.Path) -> None:
        optimizer.optimize_model(str(path), kind, opt_level=0).save_model_to_file(str(path))

    return replace(architecture, convert=convert)


def in_float16(architecture: Architecture) -> Architecture:
    def convert(path: pathlib.Path) -> None:
        onnx.save(float16.convert_float_to_float16(onnx.load(path), keep_io_types=True), path)

    return replace(architecture, convert=convert)


def quantised(architecture: Architecture, form: str) -> Architecture:
    class Calibration:
        def __init__(self) -> None:
            self.feeds = [{name: x.numpy() for name, x in architecture.inputs_at(architecture.sizes[0]).items()}]

        def get_next(self) -> object:
            return self.feeds.pop() if self.feeds else None

    def convert(path: pathlib.Path) -> None:
        quantization.quantize_static(path, path, Calibration(), quant_format=quantization.QuantFormat[form])

    return replace(architecture, convert=convert)
