"""`--learner physics`."""

import logging
from collections.abc import Iterator

from screenbot.episode.loop import Limits
from screenbot.episode.player import Player
from screenbot.episode.replay import Replay
from screenbot.learn.learners.brief import Study
from screenbot.learn.physics.measure import Flight, measure
from screenbot.learn.physics.prober import Prober
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.seeds import derive_seed
from screenbot.store.planner_genomes import planner_genome, planner_model
from screenbot.store.recordings import open_recording

log = logging.getLogger(__name__)

_SPELL_SECONDS = 20
_MOST_RECORDED_SECONDS = 120
_MOST_GAMES = 15


def fit_physics(study: Study) -> Genome:
    """A genome that plans, with physics from the recordings, or else from a short spell of play."""
    model = planner_model(study.game.calibration)
    observed = [each.value for each in study.game.calibration.observations[model.observation]]
    flights = list(_recorded(study, observed) if study.recordings else _flown(study, observed))
    physics, presses, error = measure(flights, model)
    if misfit := model.misfit(physics):
        raise BadInputError(f"The fitted {misfit}. Check planner.floor and planner.ceiling.")
    seconds = sum(flight[-1].time for flight in flights if flight)
    log.info(
        "Fitted %s, from %d presses in %.0f s of play, to within %.1f pixels.",
        ", ".join(f"{name} {figure:g}" for name, figure in physics if figure is not None),
        *(presses, seconds, error),
    )
    origin = Origin(
        learner="physics",
        settings={"flight_seconds": round(seconds, 1), "presses": presses, "error_pixels": round(error, 2)},
    )
    return planner_genome(study.game, physics).model_copy(update={"trained": origin})


def _flown(study: Study, observed: list[str]) -> Iterator[Flight]:
    game, seed, seconds = study.game, study.settings.seed, 0.0
    prober = Prober(planner_model(game.calibration), seed)
    with Player(game, study.settings.launch) as player:
        for number in range(_MOST_GAMES):
            played = player.drive(
                prober, observed, derive_seed(seed, "physics", number), Limits(_SPELL_SECONDS)
            )
            seconds += played.game_seconds
            if player.loss:
                raise player.loss
            yield prober.flight
            if seconds >= _SPELL_SECONDS:
                return


def _recorded(study: Study, observed: list[str]) -> Iterator[Flight]:
    seconds = 0.0
    for folder in study.recordings:
        for recorded in open_recording(folder, study.game).episodes:
            flight = []
            for decision in Replay(study.game, recorded, observed).decisions():
                flight.append(decision)
                if seconds + decision.time >= _MOST_RECORDED_SECONDS:
                    yield flight
                    return
            seconds += flight[-1].time if flight else 0
            yield flight
