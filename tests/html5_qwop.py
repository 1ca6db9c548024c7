"""Pictures that are laid out like QWOP's HTML5 build, made from those of its Flash build."""

import json
import shutil

import numpy as np
from PIL import Image

from tests.support import ROOT

FIXTURES = ROOT / "fixtures/qwop"


def flash(name):
    left, top, width, height = json.loads((FIXTURES / "expected.json").read_text())[f"{name}.png"]["region"]
    return np.array(Image.open(FIXTURES / f"{name}.png").convert("RGB"))[
        top : top + height, left : left + width
    ]


def html5(name):
    """The keys lie lower, O and P further right, and the opening box higher over a dimmed distance."""
    picture = flash(name).copy()
    for left, right, shift in ((8, 130, 0), (490, 622, 9)):
        picture[18:96, left + shift : right + shift] = picture[16:94, left:right].copy()
    if name == "intro":
        picture[96:300, 124:507] = picture[103:307, 124:507].copy()
        picture[22:50, 210:412] = np.minimum(picture[22:50, 210:412], 100)
    return picture


def write_site(tmp_path):
    """Write a WebGL page that shows these pictures, and return its path."""
    folder = tmp_path / "a site"
    folder.mkdir()
    for name in ("intro", "standing", "fallen", "finished"):
        Image.fromarray(html5(name)).save(folder / f"{name}.png", compress_level=1)
    return shutil.copy(ROOT / "tests/webgl_qwop.html", folder / "index.html")
