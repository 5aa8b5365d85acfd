"""The models under examples/, as PyTorch modules."""

import torch
import transformers
from torch import nn


def two_convolutions(channels: int, filters: int) -> nn.Module:
    first, second = nn.Conv2d(channels, filters, 3, padding=1), nn.Conv2d(filters, filters, 3, padding=1)
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU())


class UNetLevel(nn.Module):
    """One level of examples/blocks/unet.json, around all the deeper ones."""

    def __init__(self, channels: int, filters: int) -> None:
        super().__init__()
        self.down = two_convolutions(channels, filters)
        deeper = UNetLevel if filters < 512 else two_convolutions
        self.detour = nn.Sequential(
            nn.MaxPool2d(2), deeper(filters, 2 * filters), nn.ConvTranspose2d(2 * filters, filters, 2, stride=2)
        )
        self.up = two_convolutions(2 * filters, filters)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skip = self.down(x)
        result: torch.Tensor = self.up(torch.cat([skip, self.detour(skip)], 1))
        return result


def unet() -> nn.Module:
    return nn.Sequential(UNetLevel(3, 64), nn.Conv2d(64, 2, 1))


class Bert(nn.Module):
    def __init__(self, attention: str) -> None:
        super().__init__()
        self.bert = transformers.BertModel(transformers.BertConfig(attn_implementation=attention))

    def forward(
        self, tokens: torch.Tensor, types: torch.Tensor | None = None, mask: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        result = self.bert(input_ids=tokens, token_type_ids=types, attention_mask=mask)
        return result.last_hidden_state, result.pooler_output


class Transformer(nn.Module):
    """examples/blocks/transformer.json"""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(32000, 512), nn.Parameter(torch.zeros(1024, 512))
        self.encoder = nn.Sequential(*(nn.TransformerEncoderLayer(512, 8, batch_first=True) for _ in range(3)))
        self.decoder = nn.ModuleList(nn.TransformerDecoderLayer(512, 8, batch_first=True) for _ in range(3))
        self.logits = nn.Linear(512, 32000)

    def embed(self, tokens: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = self.words(tokens) + self.positions[: tokens.shape[1]]
        return result

    def forward(self, source: torch.Tensor, target: torch.Tensor, causal_mask: torch.Tensor) -> torch.Tensor:
        memory, x = self.encoder(self.embed(source)), self.embed(target)
        for layer in self.decoder:
            x = layer(x, memory, causal_mask)
        result: torch.Tensor = self.logits(x)
        return result


class Tagger(nn.Module):
    """examples/blocks/tagger.json"""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(20000, 256)
        self.lstm = nn.LSTM(256, 512, num_layers=2, bidirectional=True, batch_first=True)
        self.tags = nn.Linear(1024, 17)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = self.tags(self.lstm(self.words(tokens))[0])
        return result


class KerasUNet(nn.Module):
    """examples/keras/unet.json, with its channels first."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.ReLU())
        self.detour = nn.Sequential(nn.MaxPool2d(2), nn.BatchNorm2d(16), nn.ConvTranspose2d(16, 16, 2, stride=2))
        self.mask = nn.Sequential(nn.Conv2d(32, 1, 1), nn.Sigmoid())

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        skip = self.stem(image)
        result: torch.Tensor = self.mask(torch.cat([skip, self.detour(skip)], 1))
        return result
