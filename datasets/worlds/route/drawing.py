"""Drawing layers of files, with several services for each, of which one always works."""

from dataclasses import dataclass, field
from functools import cached_property
from random import Random

from sage_bench.datasets.worlds.ladder.optimum import parts_of
from sage_bench.datasets.worlds.ladder.phrases import some
from sage_bench.datasets.worlds.route import wording
from sage_bench.datasets.worlds.route.problem import Service, cheapest_route

# The level from which each complication applies.
_LOOKALIKES, _BUNDLES, _DOWN, _STALE = 2, 3, 3, 4
_MAKERS = 3
# With more layers the exact optimum takes HiGHS many seconds, so higher levels grow in width.
_DEEPEST = 4


@dataclass
class RouteCase:
    """`stale` gives the old edition that a service uses. `edition` is 0 where the policy mentions none."""

    edition: int
    policy: str = ""
    request: str = ""
    held: list[str] = field(default_factory=list)
    goals: list[str] = field(default_factory=list)
    services: dict[str, Service] = field(default_factory=dict)
    down: list[str] = field(default_factory=list)
    stale: dict[str, int] = field(default_factory=dict)

    @cached_property
    def best(self) -> list[Service]:
        faulty = {*self.down, *self.stale}
        return cheapest_route(
            [s for s in self.services.values() if s.name not in faulty], self.held, self.goals
        )


def draw_route(chance: Random, level: int) -> RouteCase:
    projects, project_level = parts_of(level, largest=6)
    depth = min(project_level, _DEEPEST)
    width = -(-(2**project_level) // depth) if level > 1 else 1
    trade, edition = chance.choice(wording.TRADES), chance.randint(12, 48)
    case = RouteCase(edition if level >= _STALE else 0)
    forms = trade.forms.split()
    forms = [forms[0], *sorted(chance.sample(forms[1:], depth), key=forms.index)]
    subjects = some(chance, trade.subjects.split(), projects * width)
    for project in range(projects):
        own = subjects[project * width : (project + 1) * width]
        layers = [[f"{subject}_{form}" for subject in own] for form in forms]
        case.held += layers[0]
        case.goals += chance.sample(layers[-1], (width + 1) // 2)
        for at in range(1, len(layers)):
            for place in range(width):
                _add_makers(chance, case, layers[: at + 1], place, level)
    case.services = dict(sorted(case.services.items()))
    rules = {
        wording.GOAL if level > 1 else wording.BUY: 1,
        wording.BILL: 2,
        wording.EXACT: _LOOKALIKES,
        wording.DOWN: _DOWN,
        wording.STALE.say(chance, edition=case.edition): _STALE,
    }
    role = wording.ROLE.say(chance, office=trade.office)
    case.policy = "\n".join([role, *(rule for rule, since in rules.items() if level >= since)])
    held, wanted = (" + ".join(files) for files in (case.held, case.goals))
    case.request = f"{wording.HELD.say(chance, files=held)}\n{wording.WANTED.say(chance, files=wanted)}"
    return case


def _add_makers(chance: Random, case: RouteCase, layers: list[list[str]], place: int, level: int) -> None:
    """For the file at `place` in the last layer. Neighbours share inputs, so goals cannot be priced apart."""

    def near(layer: list[str]) -> list[str]:
        return list(dict.fromkeys(layer[(place + step) % len(layer)] for step in (0, 1, -1, 2)))

    def add(needs: list[str], makes: list[str], price: int) -> str:
        name = ""
        while not name or name in case.services:
            vendor, verb = (chance.choice(words.split()) for words in (wording.VENDORS, wording.VERBS))
            name = f"{vendor}_{verb}{chance.randint(1, 9 * 2**level)}"
        case.services[name] = Service(name, tuple(needs), tuple(makes), price)
        return name

    file, *neighbours = near(layers[-1])
    for maker, price in enumerate(chance.sample(range(10, 50), _MAKERS)):
        skips = len(layers) > 2 and maker > 0 and chance.random() < 0.2
        sources = near(layers[-3 if skips else -2])
        needs = chance.sample(sources, min(len(sources), chance.choice((1, 2, 2))))
        makes = [file]
        if level >= _BUNDLES and chance.random() < 0.25:
            makes.append(chance.choice(neighbours))
        price += 45 * skips + 15 * (len(makes) - 1) + 25 * (len(needs) == 1 and len(layers) > 2)
        faulty = level >= _DOWN and maker > 0 and chance.random() < 0.15
        # A faulty service is a bargain, so that the first route which one would choose tends to need it.
        name = add(needs, makes, price // 2 if faulty else price)
        if faulty and level >= _STALE and chance.random() < 0.5:
            case.stale[name] = case.edition - chance.randint(1, 3)
        elif faulty:
            case.down.append(name)
    if level >= _LOOKALIKES and (file in case.goals or chance.random() < 0.2):
        lookalike = f"{file}_{chance.choice(wording.LOOKALIKES)}"
        add([layers[-2][place]], [lookalike], chance.randint(3, 9))
