"""The locations of the calibrations and genomes that come with screenbot."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries them inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

CALIBRATIONS = _ROOT / "calibration"
GENOMES = _ROOT / "genomes"
DEMO_PAGE = _PACKAGE.resolve() / "pages" / "demo.html"
