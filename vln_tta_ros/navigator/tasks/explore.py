"""Touring the ground that has not been seen, and looking for a thing on the way."""

from vln_tta_ros.core.codes import Code
from vln_tta_ros.memory.sightings.search import LIKELY
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.search import Search
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tasks import tour
from vln_tta_ros.navigator.tour_progress import TourProgress

_MAX_ROUNDS = 10


def run(context: TaskContext) -> Result:
    """Tour until the thing is likely somewhere, and check it. If it is not there, tour on."""
    search = Search(context)
    for _ in range(_MAX_ROUNDS):
        toured = tour.run(context, TourProgress(), until=lambda: bool(search.candidates(LIKELY)))
        if toured.code is not Code.NONE:
            return toured
        context.session.look(glance=True)
        is_over = not search.candidates(LIKELY)
        if found := search.try_each(search.candidates()):
            return search.recorded(found)
        if is_over:
            break
    return search.recorded(search.give_up(may_explore=False))
