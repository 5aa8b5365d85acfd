"""Architectures from torchvision, timm and transformers, made small and given random weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import timm
import torch
import torchvision
import transformers

Shape = tuple[int | str, ...]
Sizes = dict[str, int]


@dataclass(frozen=True)
class Architecture:
    build: Callable[[], torch.nn.Module]
    inputs: dict[str, Shape]  # names that end in "ids" or "mask" are integers
    sizes: list[Sizes]  # the first is traced; some others cannot run
    dynamo: bool = False


class ByKeyword(torch.nn.Module):
    """Passes its arguments by name, and returns the first result."""

    def __init__(self, model: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, *arguments: torch.Tensor) -> Any:
        return self.model(**dict(zip(self.names, arguments, strict=True)), return_dict=False)[0]


IMAGE: dict[str, Shape] = {"pixel_values": ("batch", 3, "height", "width")}
AUDIO: dict[str, Shape] = {"input_values": ("batch", "samples")}
TEXT: dict[str, Shape] = {"input_ids": ("batch", "seq"), "attention_mask": ("batch", "seq")}
PAIR: dict[str, Shape] = {**TEXT, "decoder_input_ids": ("batch", "target")}
IMAGE_SIZES = [
    {"batch": batch, "height": height, "width": width}
    for batch, height, width in [
        (2, 128, 160),
        (1, 97, 131),
        (3, 64, 64),
        (1, 96, 66),
        (1, 33, 47),
        (1, 9, 14),
        (1, 1, 3),
    ]
]
AUDIO_SIZES = [{"batch": batch, "samples": n} for batch, n in [(2, 4000), (1, 1777), (3, 400), (1, 399), (1, 20)]]
TEXT_SIZES = [{"batch": batch, "seq": n} for batch, n in [(2, 24), (1, 1), (3, 7), (1, 33), (1, 64), (1, 65), (2, 90)]]
PAIR_SIZES = [sizes | {"target": n} for sizes, n in zip(TEXT_SIZES, [5, 3, 1, 70, 64, 2, 9], strict=True)]
SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 48,
    "vocab_size": 100,
    "max_position_embeddings": 64,
    "pad_token_id": 0,
    "use_cache": False,
}
SMALL_PAIR = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 48,
    "vocab_size": 100,
    "max_position_embeddings": 64,
    "use_cache": False,
}


def from_torchvision(name: str, dynamo: bool = False, **options: Any) -> Architecture:
    return Architecture(lambda: torchvision.models.get_model(name, **options), IMAGE, IMAGE_SIZES, dynamo)


def from_timm(name: str, dynamo: bool = False, **options: Any) -> Architecture:
    return Architecture(lambda: timm.create_model(name, num_classes=10, **options), IMAGE, IMAGE_SIZES, dynamo)


def from_transformers(
    kind: str, inputs: dict[str, Shape], sizes: list[Sizes], dynamo: bool = False, **options: Any
) -> Architecture:
    def build() -> torch.nn.Module:
        config = transformers.AutoConfig.for_model(kind, **options)
        return ByKeyword(transformers.AutoModel.from_config(config, attn_implementation="eager"), list(inputs))

    return Architecture(build, inputs, sizes, dynamo)


def language_model(kind: str, dynamo: bool = False, **options: Any) -> Architecture:
    return from_transformers(kind, TEXT, TEXT_SIZES, dynamo, **(SMALL | options))


ARCHITECTURES = {
    "googlenet": from_torchvision("googlenet", init_weights=False, aux_logits=False),
    "regnet_y": from_torchvision("regnet_y_400mf"),
    "lraspp": from_torchvision("lraspp_mobilenet_v3_large", weights_backbone=None),
    "lraspp_dynamo": from_torchvision("lraspp_mobilenet_v3_large", dynamo=True, weights_backbone=None),
    "ssdlite": from_torchvision("ssdlite320_mobilenet_v3_large", weights_backbone=None, num_classes=3),
    "hrnet": from_timm("hrnet_w18_small"),
    "mobilevit": from_timm("mobilevit_xxs"),
    "mobilevit_v2": from_timm("mobilevitv2_050"),
    "pvt_v2": from_timm("pvt_v2_b0"),
    "poolformer": from_timm("poolformer_s12"),
    "ghostnet": from_timm("ghostnet_050"),
    "edgenext": from_timm("edgenext_xx_small"),
    "davit": from_timm("davit_tiny", depths=(1, 1, 1, 1)),
    "tresnet": from_timm("tresnet_m", layers=[1, 1, 1, 1]),
    "coat_lite": from_timm("coat_lite_tiny", img_size=(128, 160)),
    "segformer": from_transformers("segformer", IMAGE, IMAGE_SIZES, depths=[1, 1, 1, 1]),
    "segformer_dynamo": from_transformers("segformer", IMAGE, IMAGE_SIZES, True, depths=[1, 1, 1, 1]),
    "swin_v2": from_transformers("swinv2", IMAGE, IMAGE_SIZES, embed_dim=16, depths=[2, 2], num_heads=[2, 2]),
    "yolos": from_transformers("yolos", IMAGE, IMAGE_SIZES, **SMALL),
    "glpn": from_transformers("glpn", IMAGE, IMAGE_SIZES, depths=[1, 1, 1, 1]),
    "hubert": from_transformers("hubert", AUDIO, AUDIO_SIZES, **SMALL, conv_dim=[16] * 7),
    "wavlm": from_transformers("wavlm", AUDIO, AUDIO_SIZES, **SMALL, conv_dim=[16] * 7),
    "sew": from_transformers("sew", AUDIO, AUDIO_SIZES, **SMALL, conv_dim=[16] * 13),
    "roberta": language_model("roberta"),
    "convbert": language_model("convbert", embedding_size=32),
    "longformer": language_model("longformer", attention_window=8),
    "mpnet": language_model("mpnet"),
    "roformer": language_model("roformer"),
    "modernbert_dynamo": language_model("modernbert", True, local_attention=8),
    "bloom": language_model("bloom"),
    "gpt_neox": language_model("gpt_neox"),
    "opt": language_model("opt", ffn_dim=48, word_embed_proj_dim=32),
    "mistral_dynamo": language_model("mistral", True, num_key_value_heads=2, sliding_window=8),
    "gemma2_dynamo": language_model("gemma2", True, num_key_value_heads=2, head_dim=8),
    "bart": from_transformers("bart", PAIR, PAIR_SIZES, **SMALL_PAIR),
    "marian_dynamo": from_transformers("marian", PAIR, PAIR_SIZES, True, **SMALL_PAIR, pad_token_id=0),
}
