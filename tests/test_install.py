"""The package, installed outside the checkout."""

import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import version

import pytest

from tastedrift.kafka.faust_internals import PINNED
from tests.support.commands import read_lines
from tools import ROOT


def test_faust_and_aiokafka_are_the_versions_whose_internals_we_extend():
    """To move one, read faust_internals.py against its new source and run the long fault trial."""
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for name, pinned in PINNED.items():
        assert version(name) == pinned
        assert any(line.startswith(name) and line.endswith(f"=={pinned}") for line in required)


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_run_works_once_installed(source, tmp_path):
    if source == "wheel":
        build = [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT]
        subprocess.run(build, check=True, capture_output=True)
        (target,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        target = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    installed = tmp_path / "installed"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", installed, target]
    subprocess.run(install, check=True, capture_output=True)

    (tmp_path / "log.csv").write_text("user_id,time,topics\nu,2026-03-01,Drama\n")
    # With -S, the checkout's own editable install is out of sight. Only the wheel pays to compile.
    variables = {"PYTHONPATH": f"{installed}:{sysconfig.get_path('purelib')}"}
    variables["NUMBA_DISABLE_JIT"] = "0" if source == "wheel" else "1"
    command = [sys.executable, "-S", installed / "bin/tastedrift", "run", "log.csv", "--out", "out"]
    subprocess.run(command, check=True, cwd=tmp_path, env=variables)
    (profile,) = read_lines(tmp_path / "out/profiles.jsonl")
    assert profile["primary"][0]["topic"] == "Drama"
