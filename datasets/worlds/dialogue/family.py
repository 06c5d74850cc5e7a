"""The family `dialogue`."""

from sage_bench.datasets.worlds.dialogue.drawing import draw_dialogue
from sage_bench.datasets.worlds.dialogue.reference import serve_user
from sage_bench.datasets.worlds.dialogue.world import DialogueWorld
from sage_bench.datasets.worlds.ladder.world import LadderFamily

FAMILY = LadderFamily(draw_dialogue, DialogueWorld, serve_user)
