"""Counts what followed each contact between the player, or its click, and an object."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.objects import ObjectKind, Outcomes
from screenbot.spec.rollout import Rollout
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import distances, vectors_of
from screenbot.world.objects.watching import Watched

_TOUCHING_GAP = 1
# A score is confirmed a little after its cause, and a game is over only once its player has fallen.
_REWARD_SECONDS, _ENDING_SECONDS = 0.5, 2
_VANISHING_SECONDS = 0.2
_ABSENCE_SECONDS = 0.5
_LEAST_AGE = 3
_BLAMING_ROUNDS, _DELAY_BINS = 30, 8
_MOST_REWARDS_A_SECOND = 2
# Two boxes may touch where their shapes do not, so even a deadly kind is survived now and then.
_PRIOR_LOSS, _DEADLY_SHARE = 0.4, 0.75
_SUREST_LOSS = 0.95
_MOST_LENT, _MOST_BORROWED = 3, 2


class _Contact(NamedTuple):
    kind: int
    loss: tuple[int, ...] | None
    """Contacts that may have caused one loss have the same numbers: its episode's, and its second's."""
    points: float
    delay: float = 0
    """The seconds from it to the loss."""


def _pooled(kinds: Sequence[ObjectKind]) -> tuple[Floats, Floats, Floats]:
    """Return each kind's contacts, losses and points, with a few borrowed from the kinds that are like it."""
    own = np.array([(o.contacts, o.losses, o.points) for o in (each.outcomes for each in kinds)], np.float32)
    looks = vectors_of([each.look for each in kinds])
    likeness = 1 / (1 + np.square(distances(looks, looks))) - np.eye(len(kinds), dtype=np.float32)
    lent = likeness @ (own * _MOST_LENT / np.maximum(own[:, :1], _MOST_LENT))
    # What a kind has shown by itself outweighs its likeness to others.
    contacts, losses, points = (own + lent * _MOST_BORROWED / (_MOST_BORROWED + lent[:, :1] + own[:, :1])).T
    return contacts, losses, points


def hazards_of(kinds: Sequence[ObjectKind]) -> Floats:
    """Return how much a contact with each kind is to be feared, from 0 to 1.

    What was never touched is feared less than what is known to kill, so that it is the one to be tried.
    The share of losses is squared, as some losses follow any contact by chance.
    """
    contacts, losses, _ = _pooled(kinds)
    return np.square(np.minimum((losses + _PRIOR_LOSS) / (contacts + 1) / _DEADLY_SHARE, 1), dtype=np.float32)


def worths_of(kinds: Sequence[ObjectKind]) -> Floats:
    """Return the points that a contact with each kind is expected to bring."""
    contacts, _, points = _pooled(kinds)
    return np.asarray(points / (contacts + 1))


def with_touches(
    kinds: Sequence[ObjectKind], episodes: Sequence[Watched], player_size: tuple[float, float]
) -> list[ObjectKind]:
    """Return the kinds, with the player's contacts in these episodes added to their outcomes."""
    size = np.array(player_size, np.float32)
    touches = (_touches(episode, number, size) for number, episode in enumerate(episodes))
    return _added(kinds, list(itertools.chain(*touches)), episodes)


def with_clicks(
    kinds: Sequence[ObjectKind], episodes: Sequence[Watched], button: int, step: int
) -> list[ObjectKind]:
    """Return the kinds, with the clicks in these episodes added. `step` is the game pixels to a cell."""
    clicks = (_clicks(episode, number, button, step) for number, episode in enumerate(episodes))
    return _added(kinds, list(itertools.chain(*clicks)), episodes)


def _added(
    kinds: Sequence[ObjectKind], contacts: Sequence[_Contact], episodes: Sequence[Watched]
) -> list[ObjectKind]:
    contacts = [each for each in contacts if each.kind < len(kinds)]
    counts, blames = _blames(kinds, contacts, [each.rollout for each in episodes])
    updated = []
    for number, kind in enumerate(kinds):
        points = kind.outcomes.points + sum(each.points for each in contacts if each.kind == number)
        outcomes = Outcomes(
            contacts=round(counts[number]),
            losses=round(float(blames[number]), 2),
            points=float(np.clip(points, -1e6, 1e6)),
        )
        updated.append(kind.model_copy(update={"outcomes": outcomes}))
    return updated


def _blames(
    kinds: Sequence[ObjectKind], contacts: Sequence[_Contact], rollouts: Sequence[Rollout]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each kind's contacts with a living player, and the losses that they caused, in all play so far.

    Each loss is shared among its contacts and other causes by expectation-maximisation. A contact is blamed
    by how often its kind is to blame, and by how usual its delay is. So a cloud that was passed before a
    crash is cleared by those that were passed unharmed, and a caught ball by the games that were lost with
    no contact.
    """
    suspects = sorted((each for each in contacts if each.loss), key=lambda each: (each.loss, -each.delay))
    numbers = {loss: number for number, loss in enumerate(dict.fromkeys(each.loss for each in suspects))}
    losses = np.array([numbers[each.loss] for each in suspects], np.intp)
    is_earlier = np.tril(losses[:, None] == losses, -1)
    own_kinds = np.array([each.kind for each in suspects], np.intp)
    bins = np.array([_DELAY_BINS * each.delay / _ENDING_SECONDS for each in suspects], np.intp)
    all_counts = np.bincount([each.kind for each in contacts], minlength=len(kinds)).astype(float)
    all_counts += [each.outcomes.contacts for each in kinds]
    earlier_blames = np.array([each.outcomes.losses for each in kinds], float)
    endings = {(number,) for number, rollout in enumerate(rollouts) if rollout.terminated}
    all_losses, seconds = len(endings | numbers.keys()), sum(float(each.times[-1]) for each in rollouts)

    counts, blames, unexplained = all_counts, earlier_blames, float(all_losses - len(numbers))
    # Until the losses tell otherwise, the latest contact is the likeliest cause.
    delays = expected_delays = 1 / np.arange(1, _DELAY_BINS + 1)
    for _ in range(_BLAMING_ROUNDS):
        densities = delays / delays.sum() * _DELAY_BINS / _ENDING_SECONDS
        chances = ((blames + _PRIOR_LOSS) / (counts + 1)).clip(max=_SUREST_LOSS)[own_kinds]
        rates = chances * densities[bins] * np.exp(is_earlier @ np.log1p(-chances))
        shares = rates / (np.bincount(losses, rates) + unexplained / max(seconds, 1))[losses]
        blames = earlier_blames + np.bincount(own_kinds, shares, len(kinds))
        # What a player touches as it falls, once it has lost, says nothing of that kind.
        counts = all_counts - np.bincount(own_kinds, is_earlier @ shares, len(kinds))
        delays = expected_delays + np.bincount(bins, shares, _DELAY_BINS)
        unexplained = all_losses - float(shares.sum())
    return counts, blames


def _touches(episode: Watched, number: int, player_size: Floats) -> Iterator[_Contact]:
    rollout, player = episode.rollout, episode.player_places
    times, (following, usual) = rollout.times, _following_rewards(rollout)
    # A game may go on for seconds without its player, before it shows its ending.
    lost_at = times[np.flatnonzero(~np.isnan(player[:, 0])).max(initial=0)]
    for steps, seen, _ in episode.tracks:
        # Two shapes that touch are one, so an object's last sighting may be just before the contact.
        offsets = seen.places + seen.velocities - player[steps]
        gaps = (abs(offsets) - (seen.sizes + player_size) / 2).max(axis=1)
        touching = np.flatnonzero(gaps <= _TOUCHING_GAP)
        if not len(touching) or touching[0] < _LEAST_AGE - 1:  # It came out of the player, as a shot does.
            continue
        first = steps[touching[0]]
        if not rollout.terminated and times[-1] - times[first] < _ABSENCE_SECONDS:
            continue
        has_vanished = (
            len(touching) == len(steps) - touching[0] and times[steps[-1]] - times[first] < _VANISHING_SECONDS
        )
        points = float(following[first]) - usual if has_vanished else 0
        soon = (times > times[first] + _VANISHING_SECONDS) & (times <= times[first] + _ABSENCE_SECONDS)
        is_player_gone = bool(np.isnan(player[soon, 0]).all())
        # What was collected for points is not to blame for a loss that came later.
        suspect_seconds = _VANISHING_SECONDS if points > 0 else _ENDING_SECONDS
        is_ending = rollout.terminated and lost_at - times[first] < suspect_seconds
        # A life may be lost with nothing to see but that the thing which took it is gone.
        has_taken_life = is_player_gone or (has_vanished and following[first] <= 0)
        kind = int(np.bincount(seen.kinds[: touching[0] + 1]).argmax())
        if is_ending:
            yield _Contact(kind, (number,), points, lost_at - times[first])
        else:
            yield _Contact(kind, (number, round(times[first])) if has_taken_life else None, points)


def _clicks(episode: Watched, number: int, button: int, step: int) -> Iterator[_Contact]:
    rollout = episode.rollout
    clicks = np.flatnonzero(rollout.pressed[:, button]).tolist()
    for click, following in zip(clicks, [*clicks[1:], len(rollout) + 1], strict=False):
        objects = episode.sights[click].objects
        offsets = objects.places + objects.velocities - rollout.pointers[click] / step
        hit = np.flatnonzero((abs(offsets) <= objects.sizes / 2 + _TOUCHING_GAP).all(axis=1))
        if len(hit):
            is_last = (
                following > len(rollout) or rollout.times[-1] - rollout.times[click] < _VANISHING_SECONDS
            )
            is_ending = (
                rollout.terminated and is_last and rollout.times[-1] - rollout.times[click] < _ENDING_SECONDS
            )
            is_soon = rollout.times[click:following] < rollout.times[click] + _REWARD_SECONDS
            points = float(rollout.rewards[click:following][is_soon].sum())
            yield _Contact(
                int(objects.kinds[hit[objects.sizes[hit].prod(axis=1).argmax()]]),
                (number,) if is_ending else None,
                points,
            )


def _following_rewards(rollout: Rollout) -> tuple[Floats, float]:
    """Return the rewards that soon follow each step, and how much of those chance or mere time may bring."""
    sums = np.concatenate([[0], np.cumsum(rollout.rewards)])
    following = sums[np.searchsorted(rollout.times, rollout.times + _REWARD_SECONDS)] - sums[:-1]
    counts_time = np.count_nonzero(rollout.rewards) > _MOST_REWARDS_A_SECOND * rollout.times[-1]
    return following, float(following.max() if counts_time else following.mean() + following.std() / 2)
