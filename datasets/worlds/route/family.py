"""The family `route`."""

from sage_bench.datasets.worlds.ladder.world import LadderFamily
from sage_bench.datasets.worlds.route.drawing import draw_route
from sage_bench.datasets.worlds.route.reference import find_route
from sage_bench.datasets.worlds.route.world import RouteWorld

FAMILY = LadderFamily(draw_route, RouteWorld, find_route)
