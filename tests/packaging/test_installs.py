"""Each way to install, from outside the checkout, against the program in build/."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import saddlefield as sf


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def check_pip_install(requirement, program, game_file):
    run(sys.executable, "-m", "venv", "--without-pip", "clean")
    pip = [sys.executable, "-m", "pip", "--python", "clean/bin/python"]
    run(*pip, "install", "--quiet", "--no-compile", requirement)
    script = f"import saddlefield; saddlefield.run({str(game_file)!r}, 'python').plot()"
    run("clean/bin/python", "-I", "-c", script)
    run("clean/bin/saddlefield", "run", game_file, "-o", "command")
    run(program, "run", game_file, "-o", "expected")
    for name in ("x.npy", "y.npy", "diagnostics.csv"):
        expected = Path("expected", name).read_bytes()
        assert Path("python", name).read_bytes() == expected
        assert Path("command", name).read_bytes() == expected


def test_the_wheel(root, program, game_file):
    (wheel,) = (root / "build" / "wheel").glob("*.whl")
    check_pip_install(wheel, program, game_file)


def test_pip_install_from_git(root, program, game_file):
    """Commits the working tree to a new repository, so that uncommitted work is tested too."""
    shutil.copytree(
        root, "repository", ignore=shutil.ignore_patterns(".*", "build", "build-*", "out")
    )
    git = ["git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--quiet")
    run(*git, "add", "--all")
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message", "Snapshot")
    check_pip_install(f"git+{Path('repository').resolve().as_uri()}", program, game_file)


def test_the_cmake_package_builds_the_example(root):
    run("cmake", "--install", root / "build", "--prefix", "first")
    prefix = Path("first").rename("moved").resolve()
    shutil.copytree(root / "examples" / "cpp", "example")
    run("cmake", "-S", "example", "-B", "built", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "built")
    time, sin_x = map(float, run("built/torus_game").splitlines()[-1].split())

    text = Path("example/main.cpp").read_text().split('R"toml(')[1].split(')toml"')[0]
    Path("example.toml").write_text(text)
    assert time == 10
    assert sin_x == pytest.approx(sf.run("example.toml").diagnostics["sin_x"][-1], abs=1e-6)
    assert "cpu" in run(prefix / "bin" / "saddlefield", "info")


def test_public_headers_need_only_the_standard_library(root):
    headers = sorted((root / "include" / "saddlefield").glob("*.hpp"))
    needed = run("c++", "-std=c++20", "-M", "-x", "c++", "-I", root / "include", *headers)
    assert "simulation.hpp" in needed
    for library in ("cuda", "Eigen", "fmt/", "toml", "nlohmann", "CLI/", "mpi.h"):
        assert library not in needed.replace(str(root), "")
