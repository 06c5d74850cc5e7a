"""The family `policy`."""

from sage_bench.datasets.worlds.ladder.world import LadderFamily
from sage_bench.datasets.worlds.policy.drawing import draw_policy
from sage_bench.datasets.worlds.policy.reference import decide_claims
from sage_bench.datasets.worlds.policy.world import PolicyWorld

FAMILY = LadderFamily(draw_policy, PolicyWorld, decide_claims)
