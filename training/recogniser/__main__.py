"""Trains the network that reads scores, on made-up pictures alone.

    python -m training.recogniser FONTS... --game-fonts FOLDER [--refine MODEL] [--out MODEL]

FONTS are folders of open fonts; docs/score.md names those of the shipped network. It needs PyTorch and onnx.
Each round is saved in the work folder, and a second run goes on where the first stopped.
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from screenbot.vision.recogniser import COLUMNS_PER_CLASS, HEIGHT, MODEL
from training.recogniser.samples import NO_CLASS, WIDTH, Mixture, samples
from training.recogniser.texts import ALPHABET
from training.recogniser.typefaces import Fonts, find_fonts


class Part(NamedTuple):
    """A part of the training, in which the rate warms up and then falls to 0."""

    rounds: range
    """Their numbers are also their seeds."""
    rate_share: float
    mixture: Mixture


FROM_NOTHING = (Part(range(100), 1, Mixture()), Part(range(100, 130), 0.3, Mixture(game=0.55)))
REFINING = (Part(range(130, 160), 0.2, Mixture(game=0.35, rare=0.35)),)
SAMPLES_A_ROUND = 16_384
PASSES_A_ROUND = 2
BATCH = 128
LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.03
_STRIDE = 4
_FEATURES = 128
_LETTER_WEIGHT = 0.3
_WARMING_STEPS = 100
_USUAL_WEIGHT = 0.1


def _layer(inputs: int, outputs: int, kernel: tuple[int, int] = (3, 3), **options) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, bias=False, **{"padding": 1} | options)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Network(nn.Module):
    """Convolutions reduce the line to one row, and further ones along it see a character's neighbours."""

    def __init__(self) -> None:
        super().__init__()
        self.shapes = nn.Sequential(
            _layer(3, 32, (4, 4), stride=2),
            _layer(32, 48, stride=(2, 1)),
            _layer(48, 64, (3, 4), stride=(1, 2)),
            _layer(64, 64, stride=(2, 1)),
            _layer(64, _FEATURES, padding=(0, 1)),
        )
        self.context = nn.ModuleList(
            _layer(_FEATURES, _FEATURES, (1, 3), padding=(0, reach), dilation=reach) for reach in (1, 2, 4)
        )
        self._sizes = [
            _STRIDE,
            len(ALPHABET) * _STRIDE // COLUMNS_PER_CLASS,
            2 * _STRIDE // COLUMNS_PER_CLASS,
        ]
        self.head = nn.Conv2d(_FEATURES, sum(self._sizes), 1)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits of presence and of the classes, and the digits' rows, from RGB bytes."""
        levels = pictures.float().permute(0, 3, 1, 2)
        levels = levels - levels.mean((2, 3), keepdim=True)
        features = self.shapes(levels / (levels.square().mean((1, 2, 3), keepdim=True).sqrt() + 8))
        for layer in self.context:
            features = features + layer(features)
        presence, classes, rows = self.head(features)[:, :, 0].transpose(1, 2).float().split(self._sizes, 2)
        count = pictures.shape[0]
        return (
            presence.reshape(count, -1),
            classes.reshape(count, -1, len(ALPHABET)),
            rows.reshape(count, -1, 2),
        )


class Shipped(nn.Module):
    """The network as the product calls it: on one picture, for probabilities."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        presence, classes, rows = self.network(picture[None])
        return presence[0].sigmoid(), classes[0].softmax(1), rows[0]


def losses(network: Network, pictures: Tensor, presence: Tensor, classes: Tensor, rows: Tensor) -> Tensor:
    # Coarse numbers suit only layers that normalise each batch.
    with torch.autocast("cpu", torch.bfloat16, enabled=network.training):
        presence_logits, class_logits, guessed_rows = network(pictures)
    weights = torch.tensor([_LETTER_WEIGHT if each.isascii() and each.isalpha() else 1 for each in ALPHABET])
    is_labelled = classes != NO_CLASS
    row_errors = (guessed_rows - rows[:, None]).abs().sum(2)[is_labelled & (classes < 10)]
    return torch.stack(
        [
            4 * functional.binary_cross_entropy_with_logits(presence_logits, presence),
            functional.cross_entropy(class_logits[is_labelled], classes[is_labelled].long(), weights),
            row_errors.mean(),
        ]
    )


def batches(fonts: Fonts, game_fonts: Fonts, mixture: Mixture, seed: int) -> Iterator[list[Tensor]]:
    """Yield one round. Painting costs as much as learning, so each picture is used again, recoloured."""
    drawn = itertools.islice(samples(fonts, game_fonts, mixture, seed), SAMPLES_A_ROUND)
    columns = [torch.from_numpy(np.stack(each)) for each in zip(*drawn, strict=True)]
    torch.manual_seed(seed)
    for number in range(PASSES_A_ROUND):
        for chosen in torch.randperm(SAMPLES_A_ROUND).split(BATCH):
            pictures, *labels = (each[chosen] for each in columns)
            yield [255 - pictures.roll(1, 3) if number % 2 else pictures, *labels]


def train(
    network: Network, parts: tuple[Part, ...], fonts: Fonts, game_fonts: Fonts, checkpoint: Path
) -> None:
    network.to(memory_format=torch.channels_last)
    # Muon (Jordan, 2024) suits the hidden layers. It takes matrices, so it gets flat views of the kernels.
    kernels = [each for each in network.parameters() if each.ndim == 4][1:-1]
    matrices = [_flat(each.detach()) for each in kernels]
    others = [each for each in network.parameters() if not any(each is kernel for kernel in kernels)]
    optimisers = [
        torch.optim.Muon(matrices, LEARNING_RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=0),
    ]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for owner, state in zip((network, *optimisers), states, strict=True):
            owner.load_state_dict(state)
    steps = PASSES_A_ROUND * SAMPLES_A_ROUND // BATCH
    remaining = [(number, part) for part in parts for number in part.rounds if number >= done]
    for number, part in remaining:
        began, totals = time.monotonic(), torch.zeros(3)
        drawn = batches(fonts, game_fonts, part.mixture, number)
        for step, batch in enumerate(drawn, start=part.rounds.index(number) * steps):
            terms = losses(network, *batch)
            network.zero_grad()
            terms.sum().backward()
            for matrix, kernel in zip(matrices, kernels, strict=True):
                matrix.grad = _flat(kernel.grad)
            schedule = min((step + 1) / _WARMING_STEPS, 1 - step / (len(part.rounds) * steps))
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = LEARNING_RATE * part.rate_share * schedule
                optimiser.step()
            totals += terms.detach() / steps
        torch.save((number + 1, [each.state_dict() for each in (network, *optimisers)]), checkpoint)
        shown = ", ".join(f"{each:.4f}" for each in totals)
        print(f"round {number + 1}: losses {shown}, in {time.monotonic() - began:.0f} s", flush=True)


def _flat(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def export(network: Network, path: Path) -> None:
    torch.onnx.export(
        Shipped(network).eval(),
        (torch.zeros(HEIGHT, WIDTH, 3, dtype=torch.uint8),),
        path,
        input_names=["picture"],
        output_names=["presence", "classes", "rows"],
        dynamic_axes={"picture": {1: "width"}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"alphabet": ALPHABET})
    onnx.save(model, path)


@torch.no_grad()
def load(path: Path) -> Network:
    """Undo `export`. That folded the normalisation into the kernels, so it stays fixed from here on."""
    graph, network = onnx.load(path).graph, Network().eval()
    arrays = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    *hidden, head = (
        [arrays[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv"
    )
    for (convolution, norm, _), (kernel, bias) in zip(
        (*network.shapes, *network.context), hidden, strict=True
    ):
        # One rate suits all the kernels only if they are of one size.
        scale = kernel.square().mean((1, 2, 3)).sqrt().clamp(min=1e-6) / _USUAL_WEIGHT
        convolution.weight.copy_(kernel / scale[:, None, None, None])
        norm.weight.copy_(scale)
        norm.bias.copy_(bias)
    network.head.load_state_dict(dict(zip(("weight", "bias"), head, strict=True)))
    return network


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("fonts", type=Path, nargs="+")
    parser.add_argument("--game-fonts", type=Path, required=True)
    parser.add_argument("--refine", type=Path, help="a network to train further, on rare forms of digits")
    parser.add_argument("--work", type=Path, default=Path("runs/recogniser"))
    parser.add_argument("--out", type=Path, default=MODEL)
    given = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    given.work.mkdir(parents=True, exist_ok=True)
    fonts = find_fonts(given.fonts)
    print(", ".join(f"{len(families)} families for {script}" for script, families in fonts.items()))
    torch.manual_seed(0)
    network, parts = (load(given.refine), REFINING) if given.refine else (Network(), FROM_NOTHING)
    checkpoint = given.work / f"from-round-{parts[0].rounds.start}.pt"
    train(network, parts, fonts, find_fonts([given.game_fonts]), checkpoint)
    export(network, given.out)


if __name__ == "__main__":
    main()
