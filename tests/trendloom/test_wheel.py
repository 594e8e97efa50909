"""The built wheel, installed where the checkout cannot be imported."""

import csv
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.commands import get_user_environment
from tests.support.fixtures import save_photo, save_table

CHECKOUT = Path(__file__).parents[2]

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheel_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory]
    subprocess.run(command, cwd=CHECKOUT, check=True)
    [path] = directory.iterdir()
    return path


def install_wheel(wheel_path, root):
    """Install into a new environment that borrows this one's libraries; return its `bin`."""
    venv.create(root, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", root]
    options = ["--no-deps", "--no-index", "--no-compile", "--quiet"]
    subprocess.run([*pip, "install", *options, wheel_path], check=True)
    # Python reads no .pth file in these directories, so the editable install is not inherited.
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    site_packages = sysconfig.get_path("purelib", "venv", {"base": root})
    Path(site_packages, "libraries.pth").write_text("\n".join(libraries))
    return root / "bin"


def test_wheel_has_every_file_of_the_packages(wheel_path):
    packages = {path.parent for path in CHECKOUT.glob("*/__init__.py")}
    expected = {
        path.relative_to(CHECKOUT).as_posix()
        for package in packages - {CHECKOUT / "tests", CHECKOUT / "benchmarks"}
        for path in package.rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel_path) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert "detect/detector.onnx" in expected and names == expected


def test_installed_command_ranks_a_table_with_photos(wheel_path, tmp_path):
    programs = install_wheel(wheel_path, tmp_path / "environment")

    def run_program(name, *arguments):
        result = subprocess.run(
            [programs / name, *arguments],
            cwd=tmp_path,
            env=get_user_environment(PYTHONPATH=""),
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    search_path = run_program("python", "-c", "import sys; print(*sys.path, sep='\\n')")
    assert str(CHECKOUT) not in search_path.splitlines()
    rows = [
        {"name": name, "image": save_photo(tmp_path, name).name, "rating": stars, "ratings": 50}
        for name, stars in (("red tee", 3.1), ("jeans", 4.9), ("dress", 4))
    ]
    run_program("trendloom", "run", save_table(tmp_path / "shop.csv", rows))
    products = csv.DictReader(run_program("trendloom", "top", "--csv").splitlines())
    assert [(product["name"], product["category"]) for product in products] == [
        ("jeans", "trousers"),
        ("dress", "dress"),
        ("red tee", "top"),
    ]
