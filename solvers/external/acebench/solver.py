"""Putting an ACEBench entry to a model."""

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
from sage_bench.errors import UserError
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.external import prompts
from sage_bench.solvers.external.dialogue import Dialogue, open_dialogue
from sage_bench.solvers.models.ask import generate as ask_model
from sage_bench.solvers.parsing.reasoning import without_reasoning
from sage_bench.solvers.trace import trace, tracing

MAX_MESSAGES = 40
"""After the opening one, from the agent, the user and the executor together."""


@solver
def acebench_solver(language: ace.Language, mode: Mode) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        entry = ace.entries(state.metadata["category"], language)[str(state.sample_id)]
        with open_dialogue(state, mode, language) as dialogue:
            dialogue.offer(entry.function)
            if entry.category in ace.AGENT:
                await _act(dialogue, entry)
                return state
            dialogue.instruct(
                prompts.ACE_NORMAL[language],
                prompts.ACE_SPECIAL[language] if entry.category in ace.SPECIAL else "",
                entry.profile and prompts.ACE_PROFILE[language].format(profile=entry.profile),
                entry.time,
            )
            dialogue.begin_turn(ChatMessageUser(content=entry.question))
            await dialogue.ask()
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


async def _act(dialogue: Dialogue, entry: ace.AceEntry) -> None:
    world, language = World(entry), entry.language
    user = SimulatedUser(entry) if entry.category == ace.MULTI_TURN else None
    if user:
        dialogue.instruct(prompts.ACE_MULTI_TURN[language], prompts.ACE_POLICY[_setting(entry), language])
    else:
        dialogue.instruct(prompts.ACE_MULTI_STEP[language])
    opening = await user.respond(prompts.ACE_GREETING[language]) if user else entry.question
    dialogue.begin_turn(ChatMessageUser(content=opening))
    for exchange in range(MAX_MESSAGES // 2):
        # Officially the end phrase is ignored in the first two messages after the opening one.
        may_end = exchange > 0
        reply = await dialogue.ask()
        if reply.calls:
            dialogue.hand_back([outcome.text for outcome in world.run(reply.calls)])
        if may_end and prompts.FINISH in reply.text:
            return
        if not reply.calls:
            said = await user.respond(reply.text) if user else prompts.ACE_REMINDER[language]
            dialogue.say(said)
            if user and may_end and prompts.FINISH in said:
                return
    trace().note("step_limit_reached")
