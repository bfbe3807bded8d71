"""Robots' state folders with taught routes, and a fleet of them in this process."""

from dataclasses import replace

from sim_bridge.datasets.dataset import ReferenceTeacher
from sim_bridge.datasets.selection import Selection
from sim_bridge.fleet.dataset import Division, build_fleet_dataset
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.federated.app import client_app, server_app
from vln_tta_ros.federated.client import Client
from vln_tta_ros.federated.local_grid import LocalGrid
from vln_tta_ros.federated.plan import Plan
from vln_tta_ros.federated.robot_data import RobotData
from vln_tta_ros.federated.server import Server
from vln_tta_ros.navigator.demonstration_writer import DemonstrationWriter
from vln_tta_ros.policies.config import DEMO_POLICY, policy_checksum, read_config
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.storage.fleet.policy_store import PolicyStore

HOUSES, TAUGHT = ("unseen-0", "unseen-1", "unseen-2"), 4
SAME_ROUTES = ["--dataset", "house", "--split", "val_unseen", "--buildings", ",".join(HOUSES)]
SAME_ROUTES += ["--taught", TAUGHT, "--policy", DEMO_POLICY, "--device", "cpu"]
"""With these flags, a simulated fleet trains on what the robots of `teach_robots` train on."""


def teach_robots(folder):
    selection = Selection("house", "val_unseen", buildings=",".join(HOUSES))
    division = Division(TAUGHT + 1)
    stage = build_fleet_dataset(selection, read_config(DEMO_POLICY), None, division).taught
    teacher, tasks = ReferenceTeacher(stage.dataset), []
    for house in HOUSES:
        first, *others, extra = (each for each in stage.dataset.tasks if each.building == house)
        tasks += [first, extra, *others]  # a robot holds its second route back
    for task in tasks:
        route = [stage.world.start(task)]
        while (action := teacher.action(task, route[-1].place)) != STOP:
            route.append(stage.world.move(route[-1], action))
        DemonstrationWriter({"state_dir": str(folder / task.building)}).write(
            task.instruction.text, route
        )
    return [folder / name for name in HOUSES]


def run_fleet(
    states, out, rounds=1, tamper=lambda app: app, grid=LocalGrid, base=DEMO_POLICY, **settings
):
    client_data = [RobotData(state, base) for state in states]
    base, plan = load_policy(base), replace(Plan(local_epochs=1), **settings)
    app = client_app(
        Client(base), lambda m: client_data[m.metadata.dst_node_id].within(m.metadata.ttl)
    )
    server = Server(base, plan, out, rounds, patient=False)
    grid(tamper(app), len(client_data)).serve(server_app(server))
    return server


def policy_in_force(state, base=DEMO_POLICY):
    return PolicyStore(state, policy_checksum(base)).in_force()
