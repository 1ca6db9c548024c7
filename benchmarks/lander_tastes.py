"""Two ideas of a good landing. The shipped genomes of the same names were trained by them.

screenbot train lander --genome champion --fitness benchmarks/lander_tastes.py:thrifty \\
    --generations 6 --seed 1
screenbot compare lander thrifty gentle
"""


def thrifty(episode):
    measures = episode.measures
    return measures["won"] + measures["centre"] + measures["softness"] + 3 * measures["fuel"]


def gentle(episode):
    measures = episode.measures
    return measures["won"] + measures["centre"] + 8 * measures["softness"]
