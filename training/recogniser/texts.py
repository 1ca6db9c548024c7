"""Makes up the lines in which games show numbers."""

import string
import unicodedata
from random import Random
from typing import NamedTuple

from screenbot.vision.recogniser import COVERED, ICON, OTHER

ALPHABET = string.digits + string.ascii_letters + ".,:'/-+$万億亿点分米 " + OTHER + ICON + COVERED
GAP = "\t"
"""A space so wide that the network need not mark it."""

SCRIPTS = {
    "cyrillic": "".join(map(chr, range(0x410, 0x450))),
    "greek": "".join(map(chr, range(0x3B1, 0x3CA))),
    "hebrew": "".join(map(chr, range(0x5D0, 0x5EB))),
    "arabic": "".join(map(chr, range(0xFE8D, 0xFEF5))),
    "devanagari": "".join(map(chr, range(0x905, 0x93A))),
    "thai": "".join(map(chr, range(0xE01, 0xE2F))),
    "kana": "".join(map(chr, (*range(0x3041, 0x3094), *range(0x30A1, 0x30F7)))),
    "han": "得分数点米距离最高时间生命等级" * 200 + "".join(map(chr, range(0x4E01, 0x9FA0, 7))),
    "hangul": "".join(map(chr, range(0xAC00, 0xD7A4, 11))),
}
_WORDS = """
    score score score score score score score score points points pts best high hi top record level lv lives
    life time distance length lines rows coins gold kills hits wave stage round moves fuel speed health hp
    ammo combo bonus total your you scored player apples stars gems height left next game over press start
    ready play again pause punkte puntos pontos punti puntuación résultat wynik skóre poäng niveau
""".split()  # noqa: SIM905
_UNITS = ("m", " m", "s", " s", "x", " pts", " km", "%", "$", " points", " metres", "px", "ft", "!")
_PREFIXES = ("x", "x ", "\u00d7", "$", "€", "+", "#", "[", "(", ICON, ICON + " ", ICON + " x")
_AFTER_LABEL = (": ", ": ", ": ", " ", " ", " ", ":", "", " : ", GAP, ":" + GAP, " = ", " - ", ". ")


class Piece(NamedTuple):
    text: str
    kind: str
    """ "number", "word" or the name of a script. Each kind may have a typeface and a colour of its own."""


def class_of(character: str) -> int:
    """Return the index in the alphabet of what the network should call a character."""
    base = unicodedata.normalize("NFD", character.replace("\u00d7", "x").replace("€", "$"))[0]
    return ALPHABET.index(base if base in ALPHABET and base != COVERED else OTHER)


def random_line(chance: Random, script: str) -> list[Piece]:
    """Return a line with up to three numbers. Its foreign words are in `script`."""
    if chance.random() < 0.04:
        return []
    if chance.random() < 0.04:
        return [Piece(" ".join(_word(chance) for _ in range(chance.randint(1, 3))), "word")]
    pieces = _labelled_number(chance, script)
    for _ in range(chance.choice((0, 0, 0, 1, 1, 2))):
        between = chance.choice((" ", GAP, GAP, GAP, GAP, ", ", " | ", "/", " / ", " - "))
        pieces += [Piece(between, "word"), *_labelled_number(chance, script)]
    return pieces


def _labelled_number(chance: Random, script: str) -> list[Piece]:
    before, after = [], []
    foreign = Piece("".join(chance.choices(SCRIPTS[script], k=chance.randint(1, 4))), script)
    roll = chance.random()
    if roll < 0.4:
        label = foreign if roll < 0.08 else Piece(_word(chance), "word")
        before = [label, Piece(chance.choice(_AFTER_LABEL), "word")]
    elif roll < 0.5:
        before = [Piece(chance.choice(_PREFIXES), "word")]
    roll = chance.random()
    if roll < 0.08:
        after = [Piece(chance.choice(_UNITS), "word")]
    elif roll < 0.1:
        after = [foreign]
    elif roll < 0.12:
        after = [Piece(chance.choice((ICON, " " + ICON, " " + _word(chance))), "word")]
    elif roll < 0.2 and script == "han":
        after = [Piece(chance.choice("万万億亿点分米"), script)]
    return [*before, Piece(_number(chance), "number"), *after]


def _word(chance: Random) -> str:
    if chance.random() < 0.3:
        word = "".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 7)))
    else:
        word = chance.choice(_WORDS)
    return chance.choice((word, word.upper(), word.upper(), word.title(), word.title()))


def _number(chance: Random) -> str:
    length = chance.choice((1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7))
    # Digits that are easily mixed up come more often, and so do two narrow ones in a row.
    value = int("".join(chance.choices([*"000111234567892345678935689", "11"], k=length)))
    roll = chance.random()
    if roll < 0.6:
        return str(value)
    if roll < 0.7:
        return str(value).zfill(chance.randint(2, 8))
    if roll < 0.82:
        grouped = f"{value * chance.choice((1, 101, 1237)) % 10**8:,}"
        return grouped.replace(",", chance.choice(",,,,..  '"))
    if roll < 0.88:
        fraction = f"{value % 1000}{chance.choice('....,')}{chance.randrange(100):02}"
        return chance.choice(("", "", "", "-")) + fraction[: chance.choice((-1, None))]
    if roll < 0.93:
        minutes, seconds = chance.randrange(chance.choice((3, 60))), chance.randrange(60)
        clock = f"{minutes}:{seconds:02}"
        return chance.choice(
            (clock, clock.zfill(5), f"{clock}.{value % 100:02}", f"{minutes}m {seconds:02}s")
        )
    if roll < 0.97:
        mantissa = chance.choice((f"{value % 1000}", f"{value % 100}.{chance.randrange(10)}"))
        return mantissa + chance.choice(("k", "k", "K", "M", "M", "B", "G", "T", f"e{chance.randint(3, 12)}"))
    return f"-{value}"
