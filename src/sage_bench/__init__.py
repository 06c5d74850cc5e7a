"""Find where a model's tool use fails: timing, selection or planning."""

import sys
from importlib.metadata import version

from sage_bench._released import ReleasedPaths

__version__ = version("sage-bench")

sys.meta_path.insert(0, ReleasedPaths())
