"""The family `bulk`."""

from sage_bench.datasets.worlds.bulk.drawing import draw_bulk
from sage_bench.datasets.worlds.bulk.reference import pay_credits
from sage_bench.datasets.worlds.bulk.world import BulkWorld
from sage_bench.datasets.worlds.ladder.world import LadderFamily

FAMILY = LadderFamily(draw_bulk, BulkWorld, pay_credits)
