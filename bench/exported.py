"""The models that the benchmark exports for itself. They have random weights, and are kept between runs."""

from dataclasses import replace
from pathlib import Path

from architecture import TEXT, TEXT_SIZES, Architecture
from architectures import ARCHITECTURES, from_timm, from_transformers
from harness import ROOT

FOLDER = ROOT / "build/models"
SAMPLE = ["googlenet", "regnet_y", "lraspp_dynamo", "mobilevit", "pvt_v2", "segformer", "hubert", "roberta", "bart"]
SAMPLE += ["conformer", "feature_pyramid_opset9", "pixel_shuffle"]
FULL_SIZE_VISION = ["resnet18", "resnet50", "efficientnet_b0", "mobilenetv3_large_100", "convnext_tiny"]
FULL_SIZE_VISION += ["vit_base_patch16_224", "swin_tiny_patch4_window7_224"]


def export_missing(architectures: dict[str, Architecture]) -> list[Path]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    paths = [FOLDER / f"{name}.onnx" for name in architectures]
    for path, architecture in zip(paths, architectures.values(), strict=True):
        if not path.exists():
            architecture.export(path)
    return paths


def export_sample() -> list[Path]:
    return export_missing({name: ARCHITECTURES[name] for name in SAMPLE})


def export_full_size() -> list[Path]:
    """Common models as people deploy them, since those of the zoo are made small."""
    vision = {
        f"full_{name}": replace(from_timm(name), inputs={"pixel_values": ("batch", 3, 224, 224)}, sizes=[{"batch": 2}])
        for name in FULL_SIZE_VISION
    }
    minilm = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    language = {
        "full_minilm": from_transformers("bert", TEXT, TEXT_SIZES, False, **minilm),
        "full_distilbert": from_transformers("distilbert", TEXT, TEXT_SIZES),
        "full_bert": from_transformers("bert", TEXT, TEXT_SIZES),
        "full_gpt2": from_transformers("gpt2", TEXT, TEXT_SIZES, use_cache=False),
    }
    return export_missing(vision | language)
