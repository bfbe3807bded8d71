"""Joining the clauses that describe one route into one step."""

from functools import partial
from itertools import groupby, pairwise

from vln_tta_ros.language.clauses import Clause, skip_fillers
from vln_tta_ros.language.leaving import only_leaves, says_how
from vln_tta_ros.language.names import name_key
from vln_tta_ros.language.plan import DOCK, HOME
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.route_evidence import Role, role_of
from vln_tta_ros.language.routes import route_step
from vln_tta_ros.language.things import QUALITIES, is_thing
from vln_tta_ros.language.vocabulary import HALTING_VERBS, PREPOSITIONS, SUBORDINATORS
from vln_tta_ros.language.words import word_set

_NO_DESTINATION = "That does not say where to go."
_ARRIVING = HALTING_VERBS | {"enter", "into"}
_WAY_WORDS = word_set(
    "through past passed via along down up across around straight ahead out passing going"
)

_ONWARD_WORDS = _WAY_WORDS | {"into", "left", "right"}


def join_routes(request: Request, clauses: list[Clause]) -> tuple[list[Clause], list[Clause]]:
    """Return the clauses with each route as one, and the foreign clauses inside those routes."""
    joined: list[Clause] = []
    foreign: list[Clause] = []
    for may_be_a_route, group in groupby(clauses, partial(_may_be_in_a_route, request)):
        run = list(group)
        # The robot knows the way to a name, so a route can only begin there.
        while run and run[0].task == "place":
            joined.append(run.pop(0))
        roles = [_role(request, clause) for clause in run]
        if not may_be_a_route or not _is_a_route(request, run, roles):
            joined += run
            continue
        inside = _trusted_part(run, roles)
        joined += run[: inside.start]
        joined += _route(request, run[inside], clauses)
        joined += run[inside.stop :]
        foreign += _foreign(run[inside], roles[inside])
    return joined, foreign


def _may_be_in_a_route(request: Request, clause: Clause) -> bool:
    if clause.repeats or clause.is_a_guess:
        return False
    if not clause.is_understood:
        return True
    if clause.task == "place":
        return _ends_the_way(request, clause)
    return clause.task in ("goal", "turn")


def _ends_the_way(request: Request, clause: Clause) -> bool:
    """Return whether a trip to a name is like "stop in the kitchen", which a policy can follow."""
    words = request.words[clause.start : clause.end]
    is_at_hand = not _ARRIVING.isdisjoint(words[:2])
    return is_at_hand and clause.step is not None and _is_plain(clause.step.subject)


def _is_plain(name: str) -> bool:
    """Return whether a name describes its place, as "Tim's desk" and "room 15" do not."""
    return all(is_thing(word) or word in QUALITIES for word in name_key(name).split())


def _hidden_name(request: Request, clause: Clause) -> str:
    """Return a name that a clause goes to, and that a policy could not find."""
    for index in range(clause.start + 1, clause.end):
        if request.words[index - 1] == "to":
            name = request.name(index, request.name_end(index))
            if name and not _is_plain(name):
                return name
    return ""


def _role(request: Request, clause: Clause) -> Role:
    if clause.is_understood:
        return Role.DETAIL
    role = role_of(request.words[clause.start : clause.end])
    if clause.step is None or role is Role.FOREIGN:
        return role
    # "Go to the kitchen from the lobby" does not describe the way, as "through the lobby" does.
    is_a_trip = clause.task in ("place", "goal")
    if not is_a_trip:
        return role
    return Role.MOVE if request.words[clause.rest] in _WAY_WORDS else Role.WEAK_MOVE


def _is_a_route(request: Request, run: list[Clause], roles: list[Role]) -> bool:
    if len(run) == 1 and request.words[run[0].start].endswith("ing"):
        return False  # "walking down the hall" is a remark
    if Role.MOVE in roles:
        return True
    known = [clause for clause, role in zip(run, roles, strict=True) if role is not Role.FOREIGN]
    for first, second in pairwise(known):
        first_words = request.words[first.start : first.end]
        turns_aside = first.task == "turn" and not {"left", "right"}.isdisjoint(first_words)
        if turns_aside and second.task == "goal":
            return True
        says_where_to_stop = request.words[second.start] in HALTING_VERBS
        if first.step and says_where_to_stop and second.task != "place":
            return True
        # "Go to the sofa and into the kitchen"
        if first.step and second.step is None and request.words[second.start] in _ONWARD_WORDS:
            return True
    return any(_turns_somewhere(request, clause) for clause in known)


def _turns_somewhere(request: Request, clause: Clause) -> bool:
    """Return whether a clause is like "turn left at the centrifuge"."""
    if clause.task != "turn" or clause.is_understood:
        return False
    return request.words[clause.rest] in PREPOSITIONS | SUBORDINATORS


def _trusted_part(run: list[Clause], roles: list[Role]) -> slice:
    """Return the clauses from the first to the last that belongs in a route."""
    known = [index for index, role in enumerate(roles) if role is not Role.FOREIGN]
    # A last clause such as "stop by the sofa at noon" still says where the route ends.
    known += [index for index, clause in enumerate(run) if clause.task == "goal"]
    return slice(min(known), max(known) + 1)


def _foreign(route: list[Clause], roles: list[Role]) -> list[Clause]:
    return [clause for clause, role in zip(route, roles, strict=True) if role is Role.FOREIGN]


def _route(request: Request, route: list[Clause], clauses: list[Clause]) -> list[Clause]:
    """Return a route as one clause, or as none if it only leaves for the trip that follows."""
    start = min(clause.start for clause in route)
    end = max(clause.end for clause in route)
    later = clauses[clauses.index(route[-1]) + 1 :]
    doubt = _doubt(request, route)
    if only_leaves([request.words[clause.start : clause.end] for clause in route]):
        if not later or later[0].task not in ("place", "goal", HOME, DOCK):
            doubt = _NO_DESTINATION
        elif len(route) == 1 and not says_how(request.words[start:end]):
            return []
    # A policy reads all of a request that is one route, as it does in a benchmark.
    is_everything = not later and start == skip_fillers(request)
    text = request.text if is_everything else request.typed(start, end)
    return [Clause(start, end, end, route_step(text), doubt=doubt)]


def _doubt(request: Request, route: list[Clause]) -> str:
    """Return why the robot asks before it follows a route, or ''."""
    for clause in route:
        name = _hidden_name(request, clause)
        if name:
            return f"A described route may not end at {name}."
        if clause.doubt and not _is_on_the_way(request.words[clause.start : clause.end]):
            return clause.doubt
    return ""


def _is_on_the_way(words: list[str]) -> bool:
    """Return whether words are like "stop by bed", for routes often leave their articles out."""
    return any(map(is_thing, words)) and role_of(words) in (Role.MOVE, Role.DETAIL)
