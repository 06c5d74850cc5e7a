"""How often the `diagnose` experiment names a planted fault, with no Inspect run.

python benchmarks/diagnosis_check.py [TRIALS [TASK]]

A trial draws as many samples as the experiment has, from a pool. In each sample of each of its five runs, the
fault strikes by a fresh draw, and so does a slip in the arguments. Games are deterministic given those draws,
so each distinct one is played once.
"""

import sys
from collections import Counter
from functools import cache
from random import Random

from measuring import print_header, print_row
from planted_agents import LadderPlayer, next_move

from sage_bench.analysis.reporting.findings.gains import diagnose
from sage_bench.analysis.running.experiment import load_experiment
from sage_bench.datasets.agent_requests import load_mixed
from sage_bench.datasets.load import select_split
from sage_bench.datasets.records import Call
from sage_bench.datasets.worlds.ladder.assists import ASSISTS
from sage_bench.datasets.worlds.ladder.instances import FAMILIES, Instance
from sage_bench.scorers.conduct.episodes import judge_episode
from sage_bench.scorers.ladder.verdicts import judge_game
from sage_bench.solvers import prompts
from sage_bench.solvers.agents.budget import Budget
from sage_bench.solvers.agents.tool_agent import AgentWorlds
from sage_bench.solvers.agents.toolbox import Toolbox
from sage_bench.solvers.posing import Bench

ARMS = [(), *((name,) for name in ASSISTS), ASSISTS]
RIGHT = {"timing": "timing", "selection": "selection", "planning": "planning", "arguments": None}
RATES = (1, 0.5, 0.25)
SLIPS = 0.05
POOL = 12
"""Instances of each family and level."""

RUNS = {run.task: run for run in load_experiment("diagnose")}


class OnLadder:
    def draw(self, chance):
        given = RUNS["ladder"].parameters
        cells = [(family, level) for family in FAMILIES for level in given["level"]]
        drawn = [
            Instance(*cell, seed) for cell in cells for seed in chance.sample(range(POOL), given["instances"])
        ]
        return {instance: instance for instance in drawn}

    def succeeds(self, instance, assists, fault):
        game = LadderPlayer(instance, assists, fault).play()
        return judge_game(instance, game.moves, game.calls).values["success"]


class OnAgent:
    def __init__(self):
        corpus = load_mixed("sage")
        self.bench = Bench(corpus, select_split(corpus, ["train", "dev"])[:400])
        self.worlds = AgentWorlds("bm25", 0, Budget(), 5)

    def draw(self, chance):
        drawn = chance.sample(self.bench.selected, RUNS["agent"].limit)
        return {record.sample_id: record.group or record.sample_id for record in drawn}

    def succeeds(self, sample_id, assists, fault):
        record, catalog = self.bench.records[sample_id], self.bench.corpus.catalog
        world = self.worlds.posed(self.bench, sample_id, 1, Toolbox(mode="native"), assists)
        message, results = world.opening(prompts.AGENT)[-1].text, []
        while world.episode.reply is None:
            offered = [tool.tool_id for tool in world.tools()]
            move = next_move({record.instruction: record}, catalog, fault, message, results, offered)
            if isinstance(move, str):
                world.episode.reply = move
            else:
                results.append((move[0], world.call(Call(tool_id=move[0], arguments=move[1]))))
        return judge_episode(world.episode, record, catalog).values["success"]


TASKS = {"agent": OnAgent, "ladder": OnLadder}


def trial(draw, succeeds, fault, rate, chance):
    def striking():
        return fault if chance.random() < rate else "arguments" if chance.random() < SLIPS else None

    clusters = draw(chance)
    runs = {arm: {sample: succeeds(sample, arm, striking()) for sample in clusters} for arm in ARMS}
    return diagnose(runs.pop(()), runs, clusters)


def main(trials=100, only=None):
    print_header(["Task", "Planted fault", *(f"Strikes {rate:.0%}" for rate in RATES)])
    for name in [only] if only else TASKS:
        task = TASKS[name]()
        succeeds = cache(task.succeeds)
        for fault, right in RIGHT.items():
            cells = []
            for rate in RATES:
                print(f"{name}, {fault}, {rate}    ", end="\r", file=sys.stderr)
                chances = (Random(f"{name} {fault} {rate} {seed}") for seed in range(trials))
                found = Counter(trial(task.draw, succeeds, fault, rate, each).skill for each in chances)
                wrong = sum(count for skill, count in found.items() if skill not in (right, None))
                cells.append(f"{found[right] / trials:.1%} ({wrong / trials:.1%})")
            print_row(f"`{name}`", fault, *cells)
    print(f"\nDiagnosed rightly in {trials} trials (and wrongly, other than by naming nothing).")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:])
