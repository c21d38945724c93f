"""Run every benchmark, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

names = sorted(file.stem for file in Path(__file__).parent.glob("[a-z]*.py") if file.stem != "common")
failed = [name for name in names if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode]
sys.exit(f"These stopped with an error: {', '.join(failed)}" if failed else 0)
