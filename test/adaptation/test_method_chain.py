import textwrap

import pytest

from sim_bridge.evaluation.lockstep import Lockstep
from support.episodes import follow, quick_settings
from vln_tta_ros.core.errors import InputError

OUTSIDE_METHOD = """
    from dataclasses import dataclass
    from vln_tta_ros.adaptation.method import Method
    from vln_tta_ros.core.options import option

    @dataclass(frozen=True)
    class Patience:
        moves: int = option(5, "Moves before it stops.")

    class Impatient(Method):
        Settings = Patience
        places = []

        def propose(self, instruction, situation):
            return [] if len(situation.trail) >= self.settings.moves else None

        def after_step(self, moment):
            self.places.append(moment.situation.observation.place)
"""


def test_an_outside_method_combines_with_eam(tmp_path, monkeypatch):
    (tmp_path / "outside_method.py").write_text(textwrap.dedent(OUTSIDE_METHOD))
    (record := tmp_path / "outside-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: outside\nVersion: 1\n")
    points = "[vln_tta_ros.methods]\nimpatient = outside_method:Impatient\n"
    (record / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    settings = quick_settings(tmp_path / "state", adapt="impatient+eam", **{"impatient.moves": 1})
    with Lockstep(settings) as both:
        steps = [step for number in range(4) for step in follow(both, number).steps]
        heard = both.agent.model.method_chain.methods["impatient"].places
    assert [step.proposed.decision.stop for step in steps] == [False, True] * 4
    assert heard == [step.observation.place for step in steps]
    assert steps[-1].proposed.weights_version == 1
    assert any(step.proposed.auxiliary_used for step in steps)


def test_a_misspelt_method_gets_the_nearest_name(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'eam'"):
        Lockstep(quick_settings(tmp_path, adapt="eamm"))
