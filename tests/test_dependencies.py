import re
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT


def test_the_lock_has_an_allowed_version_of_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = (ROOT / "constraints.txt").read_text("utf-8")
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in (each for each in map(Requirement, group) if each.name != "screenbot"):
            versions = re.findall(rf"(?m)^{canonicalize_name(wanted.name)}==(\S+)", lines)
            assert versions and all(map(wanted.specifier.contains, versions)), wanted


def test_both_scripts_ask_for_the_declared_pythons_and_the_same_uv():
    pythons = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["requires-python"]
    posix, windows = ((ROOT / name).read_text("utf-8") for name in ("run", "run.cmd"))
    assert f"'{pythons}'" in posix and f'"{pythons}"' in windows
    assert f"/uv/{re.search('uv_version=(.*)', posix)[1]}/" in windows
