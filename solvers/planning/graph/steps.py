"""Which tools make up the plan: features of a whole set of them, and the search for the best set."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sage_bench.datasets.tool import Tool
from sage_bench.routing.index import Scores, top_positions
from sage_bench.solvers.planning.graph.evidence import Evidence
from sage_bench.solvers.planning.graph.links import Links, finds, makes
from sage_bench.solvers.planning.graph.memory import Recalled
from sage_bench.solvers.planning.graph.values import KINDS, StatedValues

Sets = NDArray[np.bool_]
"""A row for each set, and a column for each candidate."""

Weights = Mapping[str, float]

MAX_STEPS = 12
_BEAM = 8
_STATUSES = ("stated", "maybe", "absent", "unknown")


class StepChoice:
    """One request's choice of tools. A feature's name starts with the part of the model that it is in."""

    def __init__(
        self,
        tools: Sequence[Tool],
        evidence: Evidence,
        links: Links,
        stated: StatedValues,
        recalled: Recalled,
    ) -> None:
        self.size = len(tools)
        self._evidence, self._links, self._stated = evidence, links, stated
        self._by_tool: dict[str, Scores] = {"size: steps": np.ones(self.size)}
        self._by_tool |= {f"match: {name}": values for name, values in evidence.by_tool.items()}
        self._by_tool |= {f"memory: {name}": values for name, values in recalled.by_tool.items()}
        self._by_pair = {"memory: used together": recalled.together}
        for piece, (fit, share, weight) in evidence.claims.items():
            won = weight[:, None] * share * fit
            self._by_tool |= {
                f"match: best {piece}": fit.max(axis=0),
                f"match: best {piece} won": won.max(axis=0),
                f"match: {piece} behind the best": (fit - fit.max(axis=1, keepdims=True)).max(axis=0),
            }
            self._by_pair[f"coverage: {piece} contested"] = won.T @ share
        self._strength = self._by_tool["match: best phrase won"] + self._by_tool["match: best word won"]
        is_id = links.kind == "id"
        self._linked = links.between(links.gives)
        self._needed = links.between(links.originates, is_id & links.required & (links.status != "stated"))
        self._by_pair["types: same id found twice"] = (self._needed.astype(float) @ self._needed.T > 0) / 2
        together = evidence.mentions["clause"].T @ evidence.mentions["clause"]
        self._by_pair |= {
            "coverage: tools alike": np.maximum(evidence.likeness - 0.5, 0) * 2,
            "types: needed, and alike": self._needed * evidence.likeness,
            "types: needed, and in one clause": self._needed * together,
            "types: linked, and in one clause": self._linked * together,
            "types: linked by a rare value": links.between(links.originates, ~is_id & ~links.common) * 1.0,
        }
        for pairs in self._by_pair.values():
            np.fill_diagonal(pairs, 0)
        self._looks_up = np.array([any(p.is_handle for p in tool.outputs) for tool in tools]) & ~(
            links.owns & is_id & links.required
        ).any(axis=1)
        self._makes_common_id = (links.gives & is_id & links.common).any(axis=1)
        self._takes_content = (links.owns & links.common & ~links.required).any(axis=1)
        self._traits = {
            "": np.ones(self.size),
            ", by match": self._strength,
            ", by clause": self._by_tool["match: best clause"] - 1.5,
            " that finds": 2 * np.array(list(map(finds, tools))),
            " that makes": 2 * np.array(list(map(makes, tools))),
        }
        is_text = links.kind == "quote"
        sorts = {
            "id": is_id & ~links.common,
            "common id": is_id & links.common,
            "text": is_text,
            "value": ~is_id & ~is_text,
        }
        self._classes = {
            f"{status} {sort}": inputs & (links.status == status) & links.required
            for sort, inputs in sorts.items()
            for status in _STATUSES
        } | {f"optional {sort}": inputs & ~links.required for sort, inputs in sorts.items()}

    def features(self, sets: Sets) -> dict[str, Scores]:
        chosen = sets.astype(np.float32)
        steps = chosen.sum(axis=1)
        found = dict(zip(self._by_tool, np.array(list(self._by_tool.values())) @ chosen.T, strict=True))
        found |= {name: ((chosen @ pairs) * chosen).sum(axis=1) for name, pairs in self._by_pair.items()}
        found |= {
            "size: one step": steps == 1,
            "size: two steps": steps == 2,
            "size: steps squared": steps**2 / 10,
            "size: steps by length": np.log(steps) * np.log(len(self._evidence.claims["phrase"].fit)),
        }
        for piece, (fit, _, weight) in self._evidence.claims.items():
            # A soft maximum over the chosen tools, as one product of matrices.
            best = fit.max(axis=1)
            near = np.exp(6 * (fit - best[:, None]))
            reached = np.minimum(chosen @ near.T.astype(np.float32), 1)
            lost = np.log(reached + 1e-6) / 3
            found[f"coverage: {piece} fit"] = lost @ weight
            found[f"coverage: strong {piece} fit"] = lost @ (weight * (best / max(best.max(), 0.1)) ** 3)
            found[f"coverage: {piece} taken"] = 2 * reached @ (weight * best)
        return found | self._input_features(chosen) | self._graph_features(chosen)

    def _input_features(self, chosen: Scores) -> dict[str, Scores]:
        """Where each input comes from, and whether the request's values all find a use."""
        links = self._links
        active = chosen @ links.owns.astype(np.float32)
        produced = active * (chosen @ links.originates.astype(np.float32) > 0)
        fed = active * (chosen @ links.gives.astype(np.float32) > 0)
        classes = np.array(list(self._classes.values()), dtype=np.float32)
        found: dict[str, Scores] = {}
        for source, inputs in (("produced", produced), ("passed on", fed - produced), ("open", active - fed)):
            found |= {
                f"types: {name} {source}": n
                for name, n in zip(self._classes, classes @ inputs.T, strict=True)
            }
        # An id that nothing supplies sinks a plan. On a larger scale, the prior holds its weight back less.
        unmet = (links.kind == "id") & links.required & (links.status == "absent")
        found["types: id with no source"] = 5 * (active - produced) @ unmet.astype(np.float32)
        for kind in KINDS:
            of_kind, given = links.kind == kind, self._stated.counts[kind]
            unproduced = (active - produced)[:, of_kind]
            found[f"values: {kind} with no input"] = np.maximum(given - active[:, of_kind].sum(axis=1), 0)
            found[f"values: {kind} left over"] = np.maximum(given - unproduced.sum(axis=1), 0)
            lacking = (active - fed)[:, of_kind & links.required].sum(axis=1) - given
            found[f"values: {kind} lacking"] = np.maximum(lacking, 0)
        return found

    def _graph_features(self, chosen: Scores) -> dict[str, Scores]:
        """A prerequisite may go unmentioned, but a goal must be asked for."""
        feeds = chosen * (chosen @ self._linked.T.astype(np.float32) > 0)
        fed = chosen * (chosen @ self._linked.astype(np.float32) > 0)
        needed = chosen * (chosen @ self._needed.T.astype(np.float32) > 0)
        roles = {
            "prerequisite": needed,
            "goal": chosen - feeds,
            "start": chosen - fed,
            "goal with an unused id": (chosen - feeds) * self._makes_common_id,
            "unfed step with optional inputs": (chosen - fed) * self._takes_content,
            "lone step": (chosen - feeds) * (chosen - fed),
            "unused look-up": (chosen - needed) * self._looks_up,
        }
        traits = np.array(list(self._traits.values()), dtype=np.float32)
        return {
            f"types: {role}{trait}": values
            for role, each in roles.items()
            for trait, values in zip(self._traits, traits @ each.T, strict=True)
        }

    def scores(self, sets: Sets, weights: Weights) -> Scores:
        found = self.features(sets)
        return np.asarray(np.array(list(weights.values())) @ np.array([found[name] for name in weights]))

    def search(self, weights: Weights, count: int = 1) -> Sets:
        """The best sets seen: a beam that adds steps, and then changes to the best set while they help."""
        seen, scores = [], []
        beam = np.zeros((1, self.size), dtype=bool)
        for _ in range(min(MAX_STEPS, self.size)):
            seen.append(self._grown(beam))
            scores.append(self.scores(seen[-1], weights))
            beam = seen[-1][top_positions(scores[-1], _BEAM)]
            if len(scores) > 3 and max(each.max() for each in scores[-3:]) < scores[-4].max():
                break
        best = -np.inf
        while (so_far := np.concatenate(scores)).max() > best + 1e-3:
            best = so_far.max()
            seen.append(self.neighbours(np.concatenate(seen)[so_far.argmax()]))
            scores.append(self.scores(seen[-1], weights))
        return distinct(np.concatenate(seen)[top_positions(so_far, count)])

    def neighbours(self, chosen: Sets) -> Sets:
        """The set, and those with a step more, fewer or changed. A step may bring its prerequisite."""
        smaller = np.vstack([chosen, chosen & ~np.eye(self.size, dtype=bool)[chosen]])
        sources, users = self._needed.nonzero()
        single = np.eye(self.size, dtype=bool)
        pairs = single[sources] | single[users]
        sets = distinct(np.vstack([smaller, self._grown(smaller), chosen | pairs, chosen & ~pairs]))
        return np.asarray(sets[sets.any(axis=1) & (sets.sum(axis=1) <= max(MAX_STEPS, chosen.sum()))])

    def _grown(self, sets: Sets) -> Sets:
        rows, added = (~sets).nonzero()
        return distinct(sets[rows] | np.eye(self.size, dtype=bool)[added])


def distinct(sets: Sets) -> Sets:
    """Without repeats, in the order given."""
    packed = np.packbits(sets, axis=1)
    _, first = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)
    return sets[np.sort(first)]
