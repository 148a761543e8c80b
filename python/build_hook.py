"""Has `make package` build what goes into a wheel."""

import os
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILD = "build/wheel"


class BuildHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # pip points PYTHONPATH at this build's requirements, which would break conda's own Python.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        flags = "CMAKE_FLAGS=-DHANDFUL_TESTS=OFF -DHANDFUL_WITH_CUDA=OFF -DHANDFUL_WITH_MPI=OFF"
        make = ["make", "package", f"BUILD={BUILD}", flags]
        subprocess.run(make, cwd=self.root, env=environment, check=True)

        build = Path(self.root, BUILD)
        build_data["pure_python"] = False
        build_data["tag"] = "cp311-abi3-" + (build / "platform.txt").read_text()
        build_data["force_include"] = {str(build / "package" / "handful"): "handful"}
        build_data["shared_data"] = {str(build / "share"): "share"}
