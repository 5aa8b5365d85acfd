"""Small models in plain PyTorch, each built around a way of computing sizes that exported models use."""

import math
from collections.abc import Callable
from typing import Any

import torch
from architecture import AUDIO, IMAGE, Architecture, Formula, Shape, Sizes, table
from torch import Tensor, nn
from torch.nn import functional

Layers = Any  # a ModuleList, whose items have no static type

FRAMES: dict[str, Shape] = {"frames": ("batch", "time", 8)}
COUNTED: dict[str, Shape] = {**FRAMES, "lengths": ("batch",)}
VIDEO: dict[str, Shape] = {"video": ("batch", 3, "time", "height", "width")}
FRAME_SIZES = table("batch time", (2, 37), (1, 1), (3, 2), (1, 6), (1, 7), (2, 16), (1, 64), (1, 203), (1, 270))
WAVE_SIZES = table("batch samples", (2, 1000), (1, 777), (3, 256), (1, 65), (1, 33), (1, 32), (1, 7), (1, 2), (1, 1))
PICTURE_SIZES = table(
    "batch height width",
    *[(2, 48, 72), (1, 37, 51), (3, 24, 24), (1, 40, 30), (1, 32, 64), (1, 50, 90), (1, 9, 14), (1, 4, 8), (1, 1, 3)],
)
VIDEO_SIZES = table(
    "batch time height width", (2, 8, 24, 32), (1, 5, 17, 23), (1, 16, 8, 8), (1, 2, 4, 12), (1, 1, 9, 9), (1, 4, 3, 8)
)


def attend(x: Tensor) -> Tensor:
    return torch.softmax(x @ x.transpose(-1, -2), -1) @ x


def feature_pyramid(layers: Layers, x: Tensor) -> Tensor:
    levels = [layers[0](x)]
    for _ in range(3):
        levels.append(layers[1](levels[-1]))
    top = levels[-1]
    for level in reversed(levels[:-1]):
        top = level + functional.interpolate(top, size=level.shape[-2:], mode="nearest")
    return torch.cat([level.flatten(2) for level in [top, *levels]], 2)


def odd_scales(layers: Layers, x: Tensor) -> list[Tensor]:
    x = layers[0](x)
    scaled = [functional.interpolate(x, scale_factor=scale, mode="nearest") for scale in (0.75, 1.5, 2.5)]
    again = functional.interpolate(x, scale_factor=1.25, mode="bilinear", recompute_scale_factor=True)
    return [functional.interpolate(y, size=x.shape[2:], mode="bilinear") + x for y in [*scaled, again]]


def pixel_shuffle(layers: Layers, x: Tensor) -> Tensor:
    height, width = x.shape[2:]
    padded = functional.pad(x, (0, (4 - width % 4) % 4, 0, (4 - height % 4) % 4), mode="reflect")
    y = functional.pixel_shuffle(layers[0](functional.pixel_unshuffle(padded, 4)), 8)
    return y[:, :, : height * 2, : width * 2] + functional.interpolate(x, scale_factor=2)


def diffusion(layers: Layers, x: Tensor, step: Tensor, context: Tensor) -> Tensor:
    stem, norm, down, merge = layers
    angles = step[:, None] * torch.exp(-torch.arange(4.0))[None]
    x = stem(x) + torch.cat([angles.sin(), angles.cos()], -1)[:, :, None, None]
    skips = []
    for _ in range(3):
        skips.append(x)
        x = down(x)
        batch, channels, height, width = x.shape
        tokens = norm(x).permute(0, 2, 3, 1).reshape(batch, height * width, channels)
        query, key = (t.view(batch, -1, 2, 4).transpose(1, 2) for t in (tokens, context))
        tokens = functional.scaled_dot_product_attention(query, key, key).transpose(1, 2).reshape(batch, -1, 8)
        x = x + tokens.reshape(batch, height, width, channels).permute(0, 3, 1, 2)
    for skip in reversed(skips):
        x = merge(torch.cat([functional.interpolate(x, scale_factor=2.0), skip], 1))
    return x


def video(layers: Layers, x: Tensor) -> Tensor:
    fast = layers[0](x)
    slow = layers[0](x[:, :, ::4])
    x = torch.cat([slow, layers[1](fast)], 1)
    x = functional.max_pool3d(x, (1, 3, 3), (1, 2, 2), (0, 1, 1), ceil_mode=True)
    batch, channels, time, height, width = x.shape
    x = attend(x.permute(0, 3, 4, 2, 1).reshape(-1, time, channels))
    x = attend(x.view(batch, height * width, time, channels).transpose(1, 2).reshape(batch * time, -1, channels))
    return x.view(batch, time, height, width, -1).mean((1, 2, 3))


def conformer(layers: Layers, x: Tensor, lengths: Tensor) -> Tensor:
    x = layers[0](layers[0](x.transpose(1, 2))).transpose(1, 2)
    valid = (torch.arange(x.size(1) * 4 + 3)[None] < lengths[:, None])[:, :-2:2][:, :-2:2]
    encodings = torch.ones(1, 2 * 64 - 1, 8)
    positions = encodings[:, 64 - x.size(1) : 63 + x.size(1)]
    scores = x @ positions.transpose(1, 2)
    batch, time, span = scores.shape
    padded = torch.cat([scores.new_zeros(batch, time, 1), scores], -1).view(batch, span + 1, time)
    shifted = padded[:, 1:].view_as(scores)[:, :, : span // 2 + 1]
    return (x @ x.transpose(1, 2) + shifted).masked_fill(~valid[:, None], -1e4).softmax(-1) @ x


def demucs(layers: Layers, x: Tensor) -> Tensor:
    length = x.shape[-1]
    valid: Any = length
    for _ in range(3):
        valid = torch.clamp(torch.ceil((valid - 8) / 4).long() + 1, min=1)
    for _ in range(3):
        valid = (valid - 1) * 4 + 8
    x = functional.pad(x[:, None], (0, valid - length))
    skips = []
    for _ in range(3):
        x = layers[0](x)
        skips.append(x)
    for skip in reversed(skips):
        x = layers[1](x + skip[..., : x.shape[-1]])
    return x[..., :length]


def spectrogram(layers: Layers, x: Tensor) -> Tensor:
    spectrum = torch.stft(x, 64, 16, window=torch.hann_window(64), return_complex=False)
    power = layers[0](spectrum.pow(2).sum(-1)[..., :-1])
    return layers[1](power)[:, 0, : x.shape[1]]


def length_regulator(layers: Layers, x: Tensor) -> Tensor:
    """As in VITS: the longest total of the durations sizes both a mask and an alignment."""
    durations = torch.ceil(layers[0](x).exp())[..., 0]
    totals = durations.sum(1).clamp_min(1).long()
    mask = torch.arange(totals.max())[None] < totals[:, None]
    ends = torch.arange(totals.max())[None, None] < durations.cumsum(1)[..., None]
    path = ends.float() - functional.pad(ends.float(), (0, 0, 1, 0))[:, :-1]
    frames = (path * mask[:, None]).transpose(1, 2) @ x
    return layers[1]((frames + torch.randn_like(frames)).transpose(1, 2))


def longest_length(layers: Layers, x: Tensor, lengths: Tensor) -> Tensor:
    """One value from the data sizes a range, a new tensor, an expansion and a tiling."""
    longest: Any = lengths.max() + 2
    mask = torch.arange(longest)[None] < lengths[:, None]
    start = torch.zeros(x.size(0), longest, 8) + x[:, :1].expand(-1, longest, -1)
    return layers[0](torch.cat([start, x[:, :1].repeat(1, longest, 1), mask[..., None]], 2))


def repeat_frames(layers: Layers, x: Tensor) -> Tensor:
    durations = torch.ceil(layers[0](x[0]).exp())[:, 0].long()
    frames = torch.repeat_interleave(x[0], durations, 0)
    return torch.cat([attend(frames), torch.repeat_interleave(x, 3, 1)[0]])


def repeat_by_size(layers: Layers, x: Tensor) -> Tensor:
    return layers[0](x[:, -1:]).repeat_interleave(x.size(1), 1) + x


def packed_recurrence(layers: Layers, x: Tensor, lengths: Tensor) -> Tensor:
    packed = nn.utils.rnn.pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
    y, last = layers[0](packed)
    y = nn.utils.rnn.pad_packed_sequence(y, batch_first=True)[0]
    return y @ last.transpose(0, 1).reshape(x.size(0), -1, 1)


def boolean_masks(layers: Layers, x: Tensor) -> Tensor:
    keep = x[..., 0] > 0.5
    y = torch.zeros_like(x)
    y[keep] = layers[0](x[keep]) * x[..., 1][keep][:, None]
    y[:, 1:, :4] = x[:, :-1, 4:]
    return y + torch.masked_select(x, x > 0.5).sum()


def experts(layers: Layers, x: Tensor) -> Tensor:
    tokens = x.view(-1, 8)
    weights, chosen = layers[0](tokens).softmax(-1).topk(2)
    routes = functional.one_hot(chosen, 3).permute(2, 1, 0)
    y = torch.zeros_like(tokens)
    for expert in range(3):
        rank, token = torch.where(routes[expert])
        result = layers[1](tokens[None, token].reshape(-1, 8)) * weights[token, rank, None]
        y = y.scatter_add(0, token[:, None].expand(-1, 8), result)
    return y.view_as(x)


def patches(layers: Layers, x: Tensor) -> Tensor:
    columns = functional.unfold(x, 3, padding=1, stride=2)
    weights = layers[0](x).flatten(2)
    return functional.fold(columns * weights, (x.size(2), x.size(3)), 3, padding=1, stride=2) + x


def dual_path(layers: Layers, x: Tensor) -> Tensor:
    """As in DPRNN: half-overlapping chunks, and back."""
    batch, time, width = x.shape
    gap = 8 - (4 + time % 8) % 8
    padded = functional.pad(x, (0, 0, 4, gap + 4))
    halves = [part.reshape(batch, -1, 8, width) for part in (padded[:, :-4], padded[:, 4:])]
    chunks = attend(layers[0](torch.cat(halves, 2).view(batch, -1, 8, width))).view(batch, -1, 16, width)
    first, second = (part.reshape(batch, -1, width) for part in chunks.chunk(2, 2))
    return (first[:, 4:] + second[:, :-4])[:, :-gap] * x


def detector(layers: Layers, x: Tensor) -> Tensor:
    """A focus stem, grids of anchors, the best few of them, and sampling around those."""
    x = torch.cat([x[..., ::2, ::2], x[..., 1::2, ::2], x[..., ::2, 1::2], x[..., 1::2, 1::2]], 1)
    levels, grids = [], []
    for _ in range(2):
        x = layers[0](x)
        rows, columns = torch.meshgrid(torch.arange(x.size(2)), torch.arange(x.size(3)), indexing="ij")
        grids.append(torch.stack([columns, rows], -1).view(1, -1, 2))
        levels.append(x)
    memory = torch.cat([level.flatten(2) for level in levels], 2).transpose(1, 2)
    best = memory.amax(-1).topk(10, 1).indices
    points = (memory[..., :2] + torch.cat(grids, 1)).gather(1, best[..., None].repeat(1, 1, 2))
    values = memory.split([level.size(2) * level.size(3) for level in levels], 1)
    maps = [value.transpose(1, 2).reshape(level.shape) for value, level in zip(values, levels, strict=True)]
    return torch.cat([functional.grid_sample(y, points[:, None], align_corners=False) for y in maps], 2)


def vision_tokens(layers: Layers, x: Tensor) -> Tensor:
    """Padded windows, shifted by a roll, with a resized table of positions."""
    x = layers[0](x)
    x = x + functional.interpolate(torch.ones(1, 8, 5, 5), size=x.shape[2:], mode="bicubic")
    batch, channels, height, width = x.shape
    y = functional.pad(x, (0, -width % 7, 0, -height % 7)).roll((-3, -3), (2, 3))
    rows, columns = y.size(2) // 7, y.size(3) // 7
    y = attend(y.view(batch, channels, rows, 7, columns, 7).permute(0, 2, 4, 3, 5, 1).reshape(-1, 49, channels))
    y = y.view(y.size(0) // (rows * columns), rows, columns, 7, 7, -1).permute(0, 5, 1, 3, 2, 4)
    y = y.flatten(4).flatten(2, 3).roll((3, 3), (2, 3))
    return x + y[:, :, :height, :width] / math.sqrt(8)


class Stepper(nn.Module):
    """Scripted loops that stack, grow and halve."""

    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.Linear(8, 8)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        state = torch.zeros(x.size(0), 8)
        steps = []
        for step in range(x.size(1)):
            state = torch.tanh(self.cell(x[:, step]) + state)
            steps.append(state)
        grown = x[:, :1]
        for _ in range(x.size(1) // 2):
            grown = torch.cat([grown, self.cell(grown[:, -1:])], 1)
        chunks = []
        for start in range(0, x.size(1), 5):
            chunks.append(self.cell(x[:, start : start + 5]))
        if x.size(1) % 2 == 1:
            x = torch.cat([x, x[:, -1:]], 1)
        return torch.stack(steps, 1) + torch.cat(chunks, 1), grown, x.reshape(x.size(0), -1, 16)


def formula(
    function: Callable[..., Any],
    inputs: dict[str, Shape],
    sizes: list[Sizes],
    layers: Callable[[], list[nn.Module]],
    **options: Any,
) -> Architecture:
    return Architecture(lambda: Formula(list(inputs), function, layers()), inputs, sizes, **options)


def halving(inputs: int, outputs: int) -> nn.Module:
    return nn.Conv2d(inputs, outputs, 3, 2, 1)


IDIOMS = {
    "feature_pyramid": formula(feature_pyramid, IMAGE, PICTURE_SIZES, lambda: [halving(3, 8), halving(8, 8)]),
    "odd_scales": formula(odd_scales, IMAGE, PICTURE_SIZES, lambda: [halving(3, 4)]),
    "pixel_shuffle": formula(pixel_shuffle, IMAGE, PICTURE_SIZES, lambda: [nn.Conv2d(48, 192, 1)]),
    "diffusion": formula(
        diffusion,
        {**IMAGE, "step": ("batch",), "context": ("batch", "tokens", 8)},
        [sizes | {"tokens": 5} for sizes in PICTURE_SIZES],
        lambda: [nn.Conv2d(3, 8, 1), nn.GroupNorm(2, 8), halving(8, 8), nn.Conv2d(16, 8, 1)],
    ),
    "video": formula(
        video,
        VIDEO,
        VIDEO_SIZES,
        lambda: [nn.Conv3d(3, 4, (1, 4, 4), (1, 2, 2)), nn.Conv3d(4, 4, (5, 1, 1), (4, 1, 1), (2, 0, 0))],
    ),
    "conformer": formula(conformer, COUNTED, FRAME_SIZES, lambda: [nn.Conv1d(8, 8, 3, 2)]),
    "demucs": formula(demucs, AUDIO, WAVE_SIZES, lambda: [nn.Conv1d(1, 1, 8, 4), nn.ConvTranspose1d(1, 1, 8, 4)]),
    "spectrogram": formula(
        spectrogram, AUDIO, WAVE_SIZES, lambda: [nn.Conv1d(33, 8, 3, 2, 1), nn.ConvTranspose1d(8, 1, 64, 32, 16)]
    ),
    "length_regulator": formula(
        length_regulator,
        FRAMES,
        FRAME_SIZES,
        lambda: [nn.Linear(8, 1), nn.ConvTranspose1d(8, 1, 8, 4, 2)],
        sized_by="ReduceMax",
    ),
    "longest_length": formula(longest_length, COUNTED, FRAME_SIZES, lambda: [nn.Linear(17, 1)], sized_by="ReduceMax"),
    "repeat_frames": formula(repeat_frames, FRAMES, FRAME_SIZES, lambda: [nn.Linear(8, 1)], sized_by="Loop"),
    "packed_recurrence": formula(
        packed_recurrence, COUNTED, FRAME_SIZES, lambda: [nn.GRU(8, 4, 1, bidirectional=True)]
    ),
    "repeat_by_size": formula(repeat_by_size, FRAMES, FRAME_SIZES, lambda: [nn.Linear(8, 8)]),
    "boolean_masks": formula(boolean_masks, FRAMES, FRAME_SIZES, lambda: [nn.Linear(8, 8)]),
    "experts": formula(experts, FRAMES, FRAME_SIZES, lambda: [nn.Linear(8, 3), nn.Linear(8, 8)]),
    "dual_path": formula(dual_path, FRAMES, FRAME_SIZES, lambda: [nn.Linear(8, 8)]),
    "detector": formula(detector, IMAGE, PICTURE_SIZES, lambda: [halving(12, 12)]),
    "vision_tokens": formula(vision_tokens, IMAGE, PICTURE_SIZES, lambda: [nn.Conv2d(3, 8, 2, 2)]),
    "patches_dynamo": formula(patches, IMAGE, PICTURE_SIZES, lambda: [halving(3, 27)], dynamo=True),
    "scripted_loops": Architecture(lambda: torch.jit.script(Stepper()), FRAMES, FRAME_SIZES),
}
