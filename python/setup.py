"""Builds the blr binary into the package. This needs Go, and the repository around this folder.

With GOOS and GOARCH set, the wheel is for that platform. BLR_VERSION is the version of a release.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py
from setuptools.errors import SetupError

REPOSITORY = Path(__file__).resolve().parents[1]
RELEASE = os.environ.get("BLR_VERSION")
TARGET = os.environ.get("GOOS"), os.environ.get("GOARCH")

# Without cgo the binary uses no C library, so one wheel serves glibc and musl. Go needs macOS 12.
PLATFORMS = {
    ("linux", "amd64"): "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    ("linux", "arm64"): "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    ("darwin", "amd64"): "macosx_12_0_x86_64",
    ("darwin", "arm64"): "macosx_12_0_arm64",
    ("windows", "amd64"): "win_amd64",
    ("windows", "arm64"): "win_arm64",
}


class BuildWithBinary(build_py):
    def run(self):
        super().run()
        if not shutil.which("go") or not (REPOSITORY / "go.mod").exists():
            raise SetupError(
                "building blr needs Go on the PATH, and a clone of the whole repository; or install a wheel"
            )
        folder = Path("." if self.editable_mode else self.build_lib, "blr", "bin").resolve()
        # Outside a release the paths stay in, so that what Go has compiled before can be used again.
        flags = ["-trimpath", f"-ldflags=-s -w -X main.version={RELEASE}"] if RELEASE else ["-ldflags=-s -w"]
        command = ["go", "build", *flags, "-o", f"{folder}{os.sep}", "./cmd/blr"]
        subprocess.run(command, cwd=REPOSITORY, env={**os.environ, "CGO_ENABLED": "0"}, check=True)


class ForOnePlatform(Distribution):
    def has_ext_modules(self):
        return True


class ForAnyPython(bdist_wheel):
    def get_tag(self):
        if any(TARGET) and TARGET not in PLATFORMS:
            raise SetupError(f"GOOS and GOARCH are {TARGET}; unset both, or make them one of {list(PLATFORMS)}")
        return "py3", "none", PLATFORMS.get(TARGET) or super().get_tag()[2]


# Each build has a folder of its own, so that none packs what another has left, and a release's can run side by side.
with tempfile.TemporaryDirectory() as scratch:
    setup(
        version=RELEASE or "0.dev0",
        distclass=ForOnePlatform,
        cmdclass={"build_py": BuildWithBinary, "bdist_wheel": ForAnyPython},
        options={"build": {"build_base": scratch}, "egg_info": {"egg_base": scratch}},
    )
