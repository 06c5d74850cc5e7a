"""What a rota's player is told."""

from sage_bench.datasets.worlds.ladder.phrases import Phrase

_NAMES = (
    "Ada Amir Bea Bruno Cleo Dara Dev Edda Emil Farah Finn Gus Hana Hugo Ida Imran Jo Kai Kemi Lars Lena "
    "Malik Mei Nia Noor Olga Omar Pia Quinn Ravi Rosa Sam Sven Tara Theo Uma Vera Wen Yara Zeke"
)
PEOPLE = _NAMES.split()

PLACES = (
    "the harbour pharmacy",
    "the animal hospital",
    "the mountain hostel",
    "the bottling plant",
    "the ferry terminal",
    "the care home",
)

ROLE = Phrase(
    "You book freelance staff for {place}.",
    "You keep the rota at {place}, which is staffed by freelancers.",
    "You are the scheduler for {place}. Freelancers quote a price for each shift that they could take.",
)

REQUEST = Phrase(
    "Please fill next week's rota as cheaply as the rules allow.",
    "Next week is still empty. Get every shift covered, and don't spend a penny more than we must.",
    "Finance wants the lowest possible bill for next week. Can you book the whole rota?",
    "rota for next week pls, all shifts covered, cheapest total you can get",
)

GOAL = "Book one person for each shift, from those who quoted for it. Only the lowest possible total will do."
ONE_A_DAY = "Nobody works two shifts that are listed on the same day."
CAPS = "Nobody works more shifts in the week than their limit."
REST = (
    "Whoever works a night shift may not work an early shift on the next day. Only this week counts, from "
    "Monday on: Sunday night does not restrict Monday."
)
APART = (
    "Two people who must be kept apart may not both work early, both work late, or both work night shifts on "
    "the same day."
)
UNCHECKED = "The tools do not check these rules. You may change bookings freely: only the final rota counts."
REFUSAL = (
    "People are asked to confirm once the rota is full. If someone declines a shift, they cannot have it, "
    "and the rota must become the cheapest one that is still possible."
)

DECLINED = Phrase("{person} declines {shift}, which is open again.")
