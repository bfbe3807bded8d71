"""A simple recall, as another package could write it from the stable names alone.

Unlike the built-in method, it chooses once, and does not check whether a place has changed.
"""

import torch

from vln_tta_ros.adaptation.memory_method import MemoryMethod
from vln_tta_ros.memory.route_search import RouteSearch


class PluginRecall(MemoryMethod):
    path = None

    def propose(self, instruction, situation):
        if self.path is None:
            self.path = self.choose(instruction, situation.observation)
        ahead = self.path[len(situation.trail) :]
        if not ahead or ahead[0] != situation.observation.place:
            return None
        return ahead[1:]

    def end_episode(self, episode):
        self.path = None

    @torch.no_grad()
    def choose(self, instruction, start):
        self.place_graph.refresh()
        policy = self.branches.frozen
        paths = self.place_graph.shortest_paths(start, min(7, policy.step_limit(instruction) - 1))
        search = RouteSearch(policy, self.place_graph, instruction, start)
        if not paths or (own := search.greedy_route()) is None:
            return ()
        others = [each for each in search.best_routes(paths, 20) if each.path != own.path]
        best = search.rerank([own, *others], self.speaker, 1.5)
        return () if best is own else best.path
