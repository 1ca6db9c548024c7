"""Sorting a game's colours into the backdrop and kinds of object, from pictures of its play."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats, Labels, Palette, code_colours, colour_codes

_COLOURS = 28
_KINDS = 11
_LEAST_COLOUR_DISTANCE = 40
_LEAST_GAIN = 0.001
_EDGE_WEIGHT = 0.1
_CANDIDATES = 900
_WIDE = np.ones((7, 7), np.uint8)
_WIDE_DRIFT, _DRIFT = 6, 3
_MANY_LOOSE = 8
_LEAST_WIDE_SHARE = 0.01
_LEAST_TEXTURE_SHARE = 0.1
_LEAST_BUSY_SHARE = 0.18
_BACKDROP_DISTANCE = 65
_LEAST_BAND_SHARE = 0.35
_LEAST_LOOSE_SHARE = 0.1
_LEAST_CONTRAST = 75
_MOST_FLAT_SHARE = 0.25
_BLEND_ERROR = 28


def histogram(parts: Iterable[tuple[Pixels, Mask]]) -> Floats:
    """Return each colour code's share of the chosen cells."""
    counts = np.zeros(1 << 16, np.float32)
    for picture, cells in parts:
        codes = colour_codes(picture)
        # A cell unlike its neighbours is mostly the blend of two colours at an edge.
        flat = (codes == np.roll(codes, 1, axis=0)) | (codes == np.roll(codes, 1, axis=1))
        counts += np.bincount(codes[cells], np.where(flat[cells], 1, _EDGE_WEIGHT), len(counts))
    return np.asarray(counts / max(counts.sum(), 1))


def small_things(changes: Mask) -> Mask:
    """Return the changed cells that have few others round them, such as a shot."""
    return changes & (cv2.boxFilter(changes.view(np.uint8), -1, (5, 5), normalize=False) <= 4)


def choose_palette(*histograms: Floats) -> Palette:
    """Choose colours one at a time, each the one that most reduces the error of the others.

    The shares are flattened by a root, so that a small ball gets a colour beside a large textured background.
    """
    total = np.sum(histograms, axis=0)
    codes = np.argsort(-total, kind="stable")[: min(_CANDIDATES, np.count_nonzero(total))]
    colours, weights = code_colours()[codes], total[codes] ** 0.7
    distances = np.linalg.norm(colours[:, None] - colours, axis=2)
    # Beyond this distance a colour is simply another one, however far.
    errors = np.minimum(distances, 2.5 * _LEAST_COLOUR_DISTANCE)
    chosen, remaining = [0], errors[0]
    while len(chosen) < _COLOURS:
        gains = (
            np.maximum(remaining - errors, 0)
            @ weights
            * (distances[chosen].min(axis=0) >= _LEAST_COLOUR_DISTANCE)
        )
        if gains.max() <= _LEAST_GAIN * errors.max() * weights.sum():
            break
        chosen.append(int(gains.argmax()))
        remaining = np.minimum(remaining, errors[chosen[-1]])
    return tuple((int(red), int(green), int(blue)) for red, green, blue in colours[chosen])


class ColourUse:
    """Where and how each colour of a palette shows in many pictures."""

    def __init__(self, colours: Labels, palette: Palette, active: Mask) -> None:
        self._colours, self._palette, count = colours, np.array(palette, np.float32), len(palette)
        self._shares = np.array([(colours == colour).mean(axis=0) for colour in range(count)])
        self.usual = self._shares.argmax(axis=0).astype(np.uint8)
        cores = np.array([cv2.erode((self.usual == n).view(np.uint8), _WIDE) for n in range(count)])
        # A texture that scrolls shows several colours in turn.
        self._is_busy = (colours[1:] != colours[:-1]).mean(axis=0) >= _LEAST_BUSY_SHARE
        # The backdrop is the colour on which most happens.
        self._backdrop = int(
            np.bincount(self.usual.ravel(), (active & ~self._is_busy).ravel() + 0.05).argmax()
        )
        self._is_wide = cores.mean(axis=(1, 2)) >= _LEAST_WIDE_SHARE
        self._is_wide[self._backdrop] = True
        self._distances = np.linalg.norm(self._palette[:, None] - self._palette, axis=2)

    def background(
        self, kinds: Sequence[int], player_weights: Sequence[float], moved: Mask
    ) -> NDArray[np.uint16]:
        """Return for each cell a bit for every kind that is no object there.

        `moved` holds cells that a key was seen to change, where the player may rest for most of the time.
        """
        bits = np.zeros(self.usual.shape, np.uint16)
        for colour, shares in enumerate(self._shares):
            cells = (self.usual == colour) | (self._is_busy & (shares >= _LEAST_TEXTURE_SHARE))
            # A texture's rare colours show all along its band at once, and an object's do not.
            showing = (self._colours == colour) & self._is_busy
            cells |= self._is_busy & (showing.mean(axis=2, keepdims=True).max(axis=0) >= _LEAST_BAND_SHARE)
            if self._is_wide[colour]:  # Its edge may drift, as a cloud's does.
                cells = _grown(cells, _WIDE_DRIFT)
            elif player_weights and player_weights[colour]:
                cells = _grown(cells & ~(_grown(moved, _DRIFT) & (self._shares[self._backdrop] > 0)), _DRIFT)
            else:
                cells = self._fixed_part(colour, cells)
            bits[cells] |= 1 << kinds[colour]
        return bits | np.uint16(1)

    def kinds(self) -> tuple[int, ...]:
        """Return the kind of each colour, and last that of any other. Alike colours share one."""
        count, inner = len(self._palette), self._colours[:, 1:, 1:]
        is_flat = (inner == self._colours[:, :-1, 1:]) & (inner == self._colours[:, 1:, :-1])
        cells, flat = (
            np.bincount(each.ravel(), minlength=count + 1)[:count] for each in (inner, inner[is_flat])
        )
        groups = np.arange(count)
        # Blends that are nearest to a wide colour come last, so that they follow what they are blends of.
        for colour in np.argsort(-self._distances[self._backdrop], kind="stable"):
            if flat[colour] < _MOST_FLAT_SHARE * cells[colour] and not self._is_wide[colour]:
                groups[colour] = groups[self._unblended(colour)]
        is_common = np.bincount(self.usual.ravel(), minlength=count) >= _LEAST_WIDE_SHARE * self.usual.size
        groups[is_common & (self._distances[self._backdrop] < _BACKDROP_DISTANCE)] = self._backdrop
        while len(np.unique(groups)) > _KINDS:
            one, other = self._nearest_groups(groups)
            groups[groups == other] = one
        order = [*dict.fromkeys([groups[self._backdrop], *groups])]
        return *(order.index(group) for group in groups), len(order)

    def _nearest_groups(self, groups: NDArray[np.intp]) -> tuple[int, int]:
        leaders = np.setdiff1d(groups, [self._backdrop])
        distances = self._distances[np.ix_(leaders, leaders)] + np.diag(np.full(len(leaders), np.inf))
        one, other = np.unravel_index(distances.argmin(), distances.shape)
        return int(leaders[one]), int(leaders[other])

    def _unblended(self, colour: int) -> int:
        """Return the colour of which this one is a blend with the backdrop, or else itself."""
        others, own = (
            each - self._palette[self._backdrop] for each in (self._palette, self._palette[colour])
        )
        lengths = np.linalg.norm(others, axis=1)
        shares = others @ own / np.maximum(lengths**2, 1)
        errors = np.linalg.norm(own - shares[:, None] * others, axis=1)
        fits = (errors < _BLEND_ERROR) & (shares > 0) & (shares < 1)
        return int(np.argmax(lengths * fits)) if fits.any() else colour

    def _fixed_part(self, colour: int, cells: Mask) -> Mask:
        """Keep walls and textures, and leave out pellets and invaders, which give way to the backdrop."""
        empty = self._shares[self._backdrop]
        uncovered = cells & (empty >= 0.02) & (2 * empty >= 1 - self._shares[colour])
        around = _grown(cells, 2) & ~cells
        is_alone = around.any() and empty[around].mean() > 0.5
        if not (is_alone and self._distances[colour, self._backdrop] >= _LEAST_CONTRAST):
            return _grown(cells, _DRIFT)
        shapes = np.asarray(cv2.connectedComponents(_grown(cells, 1).view(np.uint8))[1], np.intp)
        is_loose = np.bincount(
            shapes[uncovered], minlength=shapes.max() + 1
        ) > _LEAST_LOOSE_SHARE * np.bincount(shapes[cells])
        # Where many have gone, the rest can go too.
        return np.asarray(cells & ~is_loose[shapes] & (is_loose.sum() < _MANY_LOOSE))


def _grown(cells: Mask, by: int) -> Mask:
    return np.asarray(cv2.dilate(cells.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)) > 0)
