"""Score your own agent: inspect eval sage_bench/agent --solver examples/own_agent.py --model MODEL"""

from inspect_ai.agent import Agent, agent, react
from inspect_ai.tool import think

from sage_bench.solvers import task_tools


@agent
def careful_agent() -> Agent:
    return react(prompt="Think before any call that changes something.", tools=[task_tools(), think()])
