"""Inspect's entry point. It is loaded during anyone's eval, so it must import nothing heavy."""

import sage_bench.solvers.agents.search  # noqa: F401
from sage_bench.tasks.declared import TASKS, task_module

for name in TASKS:
    task_module(name)
