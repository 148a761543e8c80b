"""Runs Handful or a peer as a process of its own, and measures it."""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Without these, glibc gives every large tensor back to the system, which can halve PyTorch's speed.
TUNED_MALLOC = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(64 << 30)}


@dataclass
class Finished:
    output: str
    seconds: float
    peak_megabytes: float  # never below the caller's own, so callers import nothing large


def run(*command: object, variables: dict[str, str] | None = None) -> Finished:
    words, start = [str(word) for word in command], time.perf_counter()
    environment = os.environ | (variables or {})
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Finished(output, time.perf_counter() - start, peak)


def run_peer(script: str, *arguments: object, tuned: bool = True) -> Finished:
    path = Path(__file__).with_name(script)
    return run(sys.executable, path, *arguments, variables=TUNED_MALLOC if tuned else None)


def add_program(parser: argparse.ArgumentParser) -> None:
    """The arguments that `ask` reads."""
    parser.add_argument("program")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--device", default="cpu")


def ask(args: argparse.Namespace, *words: object, **variables: str) -> dict[str, Any]:
    options = ["--threads", args.threads, "--device", args.device, "--json", "--quiet"]
    return json.loads(run(args.program, *words, *options, variables=variables).output)
