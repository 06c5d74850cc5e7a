"""Putting an ACEBench entry to a model."""

from collections.abc import Sequence
from copy import deepcopy

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    Model,
    get_model,
    model_roles,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver

from sage_bench.datasets.external.acebench import dataset as ace
from sage_bench.datasets.external.acebench.world import World
from sage_bench.datasets.external.transcript import Reply
from sage_bench.datasets.readers.formats.call_syntax import write_call_list
from sage_bench.datasets.records import Call, Turn
from sage_bench.errors import UserError
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.external import prompts
from sage_bench.solvers.external.dialogue import Dialogue, open_dialogue, recorded
from sage_bench.solvers.models.ask import generate as ask_model
from sage_bench.solvers.parsing.reasoning import without_reasoning
from sage_bench.solvers.trace import trace, tracing

MAX_MESSAGES = 40
"""After the opening one, from the agent, the user and the executor together."""


@solver
def acebench_solver(language: ace.Language, mode: Mode) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        entry = ace.entries(state.metadata["category"], language)[str(state.sample_id)]
        if entry.category in ace.AGENT:
            with recorded(_Errand(state, mode, entry)) as errand:
                await errand.begin()
                await errand.hold()
            return state
        with open_dialogue(state, mode, language) as dialogue:
            dialogue.offer(entry.function)
            dialogue.instruct(
                prompts.ACE_NORMAL[language],
                prompts.ACE_SPECIAL[language] if entry.category in ace.SPECIAL else "",
                entry.profile and prompts.ACE_PROFILE[language].format(profile=entry.profile),
                entry.time,
            )
            dialogue.begin_turn(ChatMessageUser(content=entry.question))
            await dialogue.hold()
        return state

    return solve


class SimulatedUser:
    """A second model, which alone knows the brief and sees only what the agent says to it."""

    def __init__(self, entry: ace.AceEntry) -> None:
        if "user" not in model_roles():
            raise UserError(f"{ace.MULTI_TURN} needs a model to play the user. Add --model-role user=MODEL.")
        self._model: Model = get_model(role="user")
        manner = prompts.ACE_USER_MANNER[_setting(entry), entry.language]
        brief = prompts.ACE_USER[entry.language].format(brief=entry.question, manner=manner)
        self._messages: list[ChatMessage] = [ChatMessageSystem(content=brief)]

    async def respond(self, heard: str) -> str:
        self._messages.append(ChatMessageUser(content=heard or prompts.NOTHING_SAID))
        with tracing():  # The user's calls and truncations are not those of the model under test.
            message = await ask_model(list(self._messages), model=self._model)
        if not (said := without_reasoning(message.text)):
            raise RuntimeError(f"{self._model}, which plays the user, gave an empty reply.")
        self._messages.append(ChatMessageAssistant(content=said))
        return said


def _setting(entry: ace.AceEntry) -> str:
    return "travel" if "Travel" in entry.involved_classes else "phone"


class _Errand(Dialogue):
    """An entry of the agent categories: calls run on the backends, and a second model may play the user."""

    def __init__(self, state: TaskState, mode: Mode, entry: ace.AceEntry) -> None:
        super().__init__(state, mode, entry.language)
        self._entry, self._world = entry, World(entry)
        self._user = SimulatedUser(entry) if entry.category == ace.MULTI_TURN else None
        self._failed = False
        self._as_written: list[Call] = []

    async def begin(self) -> None:
        entry, language = self._entry, self._entry.language
        self.offer(entry.function)
        if self._user:
            self.instruct(prompts.ACE_MULTI_TURN[language], prompts.ACE_POLICY[_setting(entry), language])
        else:
            self.instruct(prompts.ACE_MULTI_STEP[language])
        opening = await self._user.respond(prompts.ACE_GREETING[language]) if self._user else entry.question
        self.begin_turn(ChatMessageUser(content=opening))

    def goes_on(self, reply: Reply) -> bool:
        self._failed, self._as_written = False, deepcopy(reply.calls)
        if self._ends(reply.text):
            self.finished = True
            return bool(reply.calls)
        if reply.calls:
            self._stop_at_the_limit()
        return True

    def result_of(self, call: Call) -> str:
        if call not in self._as_written:
            # An approver changed the call, and milestones are looked for in the text.
            self.transcript.replies[-1].text = write_call_list(self.transcript.replies[-1].calls)
        text, self._failed = self._world.answer(call, self._failed)
        return text

    async def user_turn(self, said: str) -> Sequence[Turn]:
        answer = await self._user.respond(said) if self._user else prompts.ACE_REMINDER[self._entry.language]
        if self._user and self._ends(answer):
            self.finished = True
        else:
            self._stop_at_the_limit()
        return [Turn(role="user", content=answer)]

    def _ends(self, text: str) -> bool:
        """Officially the end phrase is ignored in the first two messages after the opening one."""
        return len(self.transcript.replies) > 1 and prompts.FINISH in text

    def _stop_at_the_limit(self) -> None:
        if len(self.transcript.replies) == MAX_MESSAGES // 2:
            trace().note("step_limit_reached")
            self.finished = True
