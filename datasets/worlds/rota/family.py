"""The family `rota`."""

from sage_bench.datasets.worlds.ladder.world import LadderFamily
from sage_bench.datasets.worlds.rota.drawing import draw_rota
from sage_bench.datasets.worlds.rota.reference import fill_rota
from sage_bench.datasets.worlds.rota.world import RotaWorld

FAMILY = LadderFamily(draw_rota, RotaWorld, fill_rota)
