"""What a release wrote opens in every later one. Never rewrite test/stored; only add to it."""

import json
import shutil

import pytest

from sim_bridge.evaluation.lockstep import Lockstep
from support import ROOT, load, require_flower
from support.episodes import follow, quick_settings, same_tensors, snapshot
from vln_tta_ros.adaptation.replay import auxiliary_logits, make_sample
from vln_tta_ros.adapter.learner import Learner
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.language.parser import describe
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.goal_search import GoalSearch
from vln_tta_ros.memory.stores.places import PlaceMemory, count_places
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.storage.episodes.journal import Journal
from vln_tta_ros.storage.fleet.checkpoints import read_personal


def samples(pattern):
    folders = sorted((ROOT / "test/stored").glob(pattern))
    return pytest.mark.parametrize("stored", folders, ids=lambda folder: folder.name)


@samples("format-*")
def test_a_policy_its_journal_and_its_weights_carry_on(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "copy")
    first, second = (entry.read() for entry in Journal(folder / "state").entries())
    eam = {"eam.entropy_threshold": 1, "eam.batch_size": 2}
    with Lockstep(quick_settings(folder / "state", policy=str(folder / "policy"), **eam)) as both:
        branches, method = both.agent.model.branches, both.learner.model.method_chain.methods["eam"]
        for step, logits in zip(first.steps, branches.frozen.rescore([first])[0], strict=True):
            assert logits.softmax(0).tolist() == pytest.approx(
                step.proposed.probabilities, abs=1e-5
            )
        assert not same_tensors(snapshot(branches.auxiliary), snapshot(branches.frozen))
        assert method.kept_episodes() == (first.id, second.id)
        assert follow(both, 2).steps[0].proposed.weights_version == 1
        assert both.learner.weights.version == 2
        assert method.state().tensors["head.1.weight/step"] == 2


@samples("building-*")
def test_a_speaker_places_a_map_and_a_verdict_carry_on(stored, cli, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "copy")
    state, facts = folder / "state", load(folder / "facts.json")
    [entry] = Journal(state).entries()
    assert entry.success() and Journal(state).labels() == [entry.number]
    episode = entry.read()
    seen = [step.observation for step in episode.steps]
    status = json.loads(cli("status", "--state", state, "--json"))
    assert (status["episodes"], status["places_known"]) == (1, len(seen))
    assert len(Buildings(state)["building"].laser_places("map")) == facts["places_on_the_map"]
    values = {"policy": str(folder / "policy"), "adapt": "auto+hindsight+feedback"}
    with Lockstep(quick_settings(state, **values)) as both:
        methods, memory = (
            both.learner.model.method_chain.methods,
            both.agent.model.buildings.graph.memory,
        )
        memory.refresh()
        for each in seen:
            remembered = memory.observation(each.building, each.place)
            assert remembered.candidates == each.candidates
            assert (remembered.views.vectors == each.views.vectors).all()
        fit = methods["recall"].speaker.log_likelihoods([episode.instruction], [seen])
        assert float(fit) == pytest.approx(facts["log_likelihood"], abs=1e-3)
        assert methods["hindsight"].state().values["heard"][0][2] == episode.instruction.text
        assert methods["feedback"].kept_episodes() == (episode.id,)
        assert both.learner.weights.version == facts["weights_version"]


@samples("light-*")
def test_light_weights_and_activations_carry_on(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "copy")
    values = {"policy": str(folder / "policy"), "light": True, "eam.entropy_threshold": 2}
    with Lockstep(quick_settings(folder / "state", **values)) as both:
        model, entry = both.agent.model, both.learner.journal.entries()[0]
        episode = entry.read(model.weights.policy_checksum)
        assert episode.activations
        logits = auxiliary_logits(model.branches, [make_sample(model.branches, episode)])
        assert logits[logits.isfinite()].tolist() == pytest.approx(
            load(folder / "facts.json")["auxiliary_logits"], abs=1e-4
        )
        assert follow(both, 3).steps[0].proposed.weights_version == 1
        assert both.learner.weights.version == 2


@samples("fleet-*")
def test_a_taught_route_a_personal_policy_and_a_round_carry_on(stored, tmp_path):
    folder, base = shutil.copytree(stored, tmp_path / "copy"), stored.parent / "format-1/policy"
    state = folder / "state"
    [entry] = Journal(state).entries()
    policy = Agent(quick_settings(state, policy=str(base))).model.branches.frozen
    recorded = load(folder / "facts.json")["logits"]
    for logits, expected in zip(policy.rescore([entry.read()])[0], recorded, strict=True):
        assert logits.tolist() == pytest.approx(expected, abs=1e-4)
    require_flower()
    from support.fleet import run_fleet

    server = run_fleet([state], folder / "server", 2, base=base, quorum=1)
    assert [each["round"] for each in server.history] == [1, 2]
    [path] = (state / "fleet").glob("*.safetensors")
    assert read_personal(path).moments["personal.fusion.0.bias/step"] == 4


@samples("tour-*")
def test_a_roadmap_a_tour_its_study_names_and_an_export_carry_on(
    stored, cli, tmp_path, monkeypatch
):
    # The sample's places all look alike, for which a search now gives nothing.
    monkeypatch.setattr(GoalSearch, "_can_tell", lambda *_: True)
    folder = shutil.copytree(stored, tmp_path / "copy")
    state, facts = folder / "state", load(folder / "facts.json")
    building = Buildings(state)["building"]
    roadmap = building.roadmap("map")[0]
    assert (list(roadmap.places), len(roadmap.ways)) == (facts["places"], facts["ways"])
    names = building.names()
    assert names.named["Desk"].yaw == 1 and names.ruled_out("the Kitchen") == [(3, 1.5)]
    assert names.noted.keys() == {"back", "home"}
    values = quick_settings(
        state, policy=str(folder / "policy"), adapt="study+recall", **facts["study"]
    )
    with Lockstep(values) as both:
        assert list(both.learner.model.method_chain.idle_progress()) == facts["rounds"]
        model = both.agent.model
        assert model.buildings["building"].stale() == set(facts["places"][:1])
        found = both.agent.finder.search(describe("the sofa"), "building", None)
        confidence = model.calibration.confidence("goal", found.evidence)
        assert confidence == pytest.approx(facts["confidence"], abs=1e-3)
        assert both.learner.study()
    cli("places", "import", folder / "export.zip", "--state", tmp_path / "other")
    listed = [cli("places", "list", "--state", each) for each in (state, tmp_path / "other")]
    assert listed[0] == listed[1]


@samples("camera-*")
def test_a_blocked_episode_embeddings_and_a_temporary_building_carry_on(stored, tmp_path):
    state = shutil.copytree(stored / "state", tmp_path / "state")
    [episode] = (entry.read() for entry in Journal(state).entries())
    assert episode.ending is EndReason.BLOCKED
    memory, building = PlaceMemory(state, "blip-captions", "robot"), "office (temporary 0123abcd)"
    memory.refresh()
    [place] = memory.known(building)
    embeddings = memory.observation(building, place).views.embeddings
    assert (embeddings.ravel() * 512).tolist() == list(range(36 * 8))
    memory.remember(episode)  # the robot is in another building now
    assert building not in count_places(state)


@samples("long-life-*")
def test_shelved_weights_tents_norms_and_the_index_carry_on(stored, tmp_path):
    def total(holder):
        return sum(each.double().sum().item() for each in holder.model.branches.adaptable.values())

    folder = shutil.copytree(stored, tmp_path / "copy")
    facts, values = load(folder / "facts.json"), {"state_dir": str(folder / "state")}
    agent = Agent(values | {"policy": str(folder / "policy"), "adapt": "tent"})
    assert total(agent) == pytest.approx(facts["tent_sum"], abs=1e-6)
    learner = Learner(values | {"policy": str(folder / "prior"), "adapt": "feedback"})
    assert total(learner) == pytest.approx(facts["shelved_sum"], abs=1e-6)
    assert list(learner.catch_up()) == [] and learner.stats.counts["updates"] == 1
    learner.close()
    follow(agent)
    entries = learner.journal.entries()
    assert [each.number for each in entries] == list(range(1, facts["episodes"] + 2))
    assert [each.labelled for each in learner.journal.summaries(entries)] == [True, False, False]


@samples("steps-*")
def test_the_records_of_a_plans_steps_keep_their_kinds_and_moves(stored, tmp_path):
    state = shutil.copytree(stored / "state", tmp_path / "state")
    episodes = [entry.read() for entry in Journal(state).entries()]
    assert [(each.kind, each.part, each.instruction.text) for each in episodes] == [
        ("place", 0, "go to the lab"),
        ("wait", 1, "wait 2 seconds"),
        ("turn", 2, "turn left"),
        ("goal", 0, "go to the fridge"),
        ("place", 0, "dock"),
    ]
    assert {(each.code, each.building) for each in episodes} == {(Code.NONE, "building")}
    trip, _, turn, goal, dock = (each.steps[0] for each in episodes)
    assert trip.observation.between_places and not goal.observation.between_places
    assert turn.proposed.decision.turn and dock.proposed.decision.dock
    goal.observation.views.check()


@samples("carried-*")
def test_a_kept_map_an_anchor_spares_a_snapshot_and_an_export_carry_on(stored, cli, tmp_path):
    state = shutil.copytree(stored / "state", tmp_path / "state")
    cli("places", "import", stored / "export.zip", "--state", tmp_path / "other")
    (state / "anchors/building.json").write_text("")
    cli("places", "remove", "loading bay", "--state", state)
    cli("places", "restore", 1, "--state", state)  # it is of the first map
    for folder in (state, tmp_path / "other"):
        building = Buildings(folder, "words")["building"]
        bay = building.names().find("loading bay")
        assert (bay.x, bay.y) == pytest.approx(building.anchor().point(2.0, 1.5))
        assert (bay.x, bay.y) == pytest.approx((10.5, -1.0), abs=0.02)
        assert building.floor_map().cells.shape == (220, 180)
        assert [each.views.captions[21] for each in building.observations()] == ["12"] * 25
