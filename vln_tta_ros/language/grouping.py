"""Joining the clauses that describe one route into one step."""

from itertools import groupby, pairwise

from vln_tta_ros.language.clauses import Clause, skip_fillers
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.route_evidence import Role, role_of
from vln_tta_ros.language.routes import route_step
from vln_tta_ros.language.vocabulary import HALTING_VERBS, PREPOSITIONS, SUBORDINATORS
from vln_tta_ros.language.words import word_set

_TASKS_IN_ROUTES = ("place", "goal", "turn")
"""The steps that may be clauses of a route. Any other kind of step stands by itself."""
_WAY_WORDS = word_set(
    "through past passed via along down up across around straight ahead out passing going"
)

_ONWARD_WORDS = _WAY_WORDS | {"into", "left", "right"}


def join_routes(request: Request, clauses: list[Clause]) -> tuple[list[Clause], list[Clause]]:
    """Return the clauses with each route as one, and the doubtful clauses inside those routes."""
    joined: list[Clause] = []
    doubtful: list[Clause] = []
    for may_be_a_route, group in groupby(clauses, _may_be_in_a_route):
        run = list(group)
        # The robot knows the way to a name, so a route can only begin there.
        while run and _task(run[0]) == "place":
            joined.append(run.pop(0))
        roles = [_role(request, clause) for clause in run]
        if not may_be_a_route or not _is_a_route(request, run, roles):
            joined += run
            continue
        inside = _trusted_part(run, roles)
        joined += run[: inside.start]
        joined.append(_route(request, run[inside], is_last=run[inside][-1] is clauses[-1]))
        joined += run[inside.stop :]
        doubtful += _doubts(run[inside], roles[inside])
    return joined, doubtful


def _task(clause: Clause) -> str:
    return clause.step.task if clause.step else ""


def _may_be_in_a_route(clause: Clause) -> bool:
    return not clause.repeats and (not clause.is_understood or _task(clause) in _TASKS_IN_ROUTES)


def _role(request: Request, clause: Clause) -> Role:
    if clause.is_understood:
        return Role.DETAIL
    role = role_of(request.words[clause.start : clause.end])
    if clause.step is None or role is Role.FOREIGN:
        return role
    # "Go to the kitchen from the lobby" does not describe the way, as "through the lobby" does.
    is_a_trip = _task(clause) in ("place", "goal")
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
        turns_aside = _task(first) == "turn" and not {"left", "right"}.isdisjoint(first_words)
        if turns_aside and _task(second) == "goal":
            return True
        says_where_to_stop = request.words[second.start] in HALTING_VERBS
        if first.step and says_where_to_stop and _task(second) != "place":
            return True
        # "Go to the sofa and into the kitchen"
        if first.step and second.step is None and request.words[second.start] in _ONWARD_WORDS:
            return True
    return any(_turns_somewhere(request, clause) for clause in known)


def _turns_somewhere(request: Request, clause: Clause) -> bool:
    """Return whether a clause is like "turn left at the centrifuge"."""
    if _task(clause) != "turn" or clause.is_understood:
        return False
    return request.words[clause.rest] in PREPOSITIONS | SUBORDINATORS


def _trusted_part(run: list[Clause], roles: list[Role]) -> slice:
    """Return the clauses from the first to the last that belongs in a route."""
    known = [index for index, role in enumerate(roles) if role is not Role.FOREIGN]
    # A last clause such as "stop by the sofa at noon" still says where the route ends.
    known += [index for index, clause in enumerate(run) if _task(clause) == "goal"]
    return slice(min(known), max(known) + 1)


def _doubts(route: list[Clause], roles: list[Role]) -> list[Clause]:
    return [clause for clause, role in zip(route, roles, strict=True) if role is Role.FOREIGN]


def _route(request: Request, route: list[Clause], is_last: bool) -> Clause:
    start = route[0].start
    end = route[-1].end
    # A policy reads all of a request that is one route, as it does in a benchmark.
    is_everything = is_last and start == skip_fillers(request)
    text = request.text if is_everything else request.typed(start, end)
    return Clause(start, end, end, route_step(text))
