"""The TF tree answers as tf2's buffer does."""

import math

import pytest

from vln_tta_ros.core.errors import SensorError
from vln_tta_ros.core.transforms import ExtrapolationError, TransformTree, planar, yaw_of


def publish(tree, parent, child, stamps):
    """Makes a link whose x is its stamp."""
    for stamp in stamps:
        tree.set(parent, child, planar(stamp, 0, 0), stamp, stamp)


def x_of(transform):
    return pytest.approx(transform[0, 3])


@pytest.fixture
def tree():
    tree = TransformTree()
    publish(tree, "odom", "base", [10.0, 11.0, 12.0])
    tree.set("base", "camera", planar(100, 0, 0))
    return tree


def test_transforms_are_interpolated_between_their_stamps():
    tree = TransformTree()
    tree.set("odom", "base", planar(0, 0, 3.0), 10.0, 10.0)
    tree.set("odom", "base", planar(2, 0, -3.0), 11.0, 11.0)
    halfway = tree.between("odom", "base", 10.5)
    assert x_of(halfway) == 1
    assert abs(yaw_of(halfway)) == pytest.approx(math.pi)


@pytest.mark.parametrize("stamp", [10.0, 10.25, 11.0, 12.0])
def test_the_whole_history_is_known(tree, stamp):
    assert x_of(tree.between("odom", "camera", stamp)) == 100 + stamp
    assert x_of(tree.between("camera", "odom", stamp)) == -100 - stamp


@pytest.mark.parametrize(("stamp", "words"), [(12.5, "0.50 s after"), (9.0, "1.00 s before")])
def test_a_stamp_outside_the_history_is_an_error(tree, stamp, words):
    with pytest.raises(ExtrapolationError, match=f"'odom' to 'base' .* {words}"):
        tree.between("odom", "camera", stamp)


@pytest.mark.parametrize("stamp", [None, 0.0, 1e9])
def test_a_static_link_holds_for_all_time_whatever_moves_above_it(tree, stamp):
    assert x_of(tree.between("base", "camera", stamp)) == 100


def test_a_stale_localisation_does_not_concern_the_odometry(tree):
    publish(tree, "map", "odom", [1.0])
    assert x_of(tree.between("odom", "base", 11.5)) == 11.5
    assert tree.newest_stamp("odom", "camera") == 12
    with pytest.raises(ExtrapolationError, match=r"'base' are 11\.0 s ahead of those to 'odom'"):
        tree.between("map", "base")


@pytest.mark.parametrize(("stamps", "common"), [([9.0, 10.5], 10.5), ([11.0, 13.0], 12.0)])
def test_the_latest_is_the_latest_common_time(tree, stamps, common):
    publish(tree, "map", "odom", stamps)
    assert tree.newest_stamp("map", "base") == tree.newest_stamp("base", "map") == common
    assert x_of(tree.between("map", "base")) == 2 * common
    assert x_of(tree.between("map", "odom")) == stamps[-1]


def test_the_first_localisation_counts_though_it_is_dated_ahead(tree):
    publish(tree, "map", "odom", [13.0])
    assert x_of(tree.between("map", "base")) == 13 + 12


def test_a_late_transform_takes_its_place_in_the_history(tree):
    tree.set("odom", "base", planar(50, 0, 0), 12.1, 11.5)
    assert x_of(tree.between("odom", "base", 11.5)) == 50
    assert x_of(tree.between("odom", "base", 10.5)) == 10.5
    assert x_of(tree.between("odom", "base")) == 12


def test_the_history_starts_again_when_the_clock_jumps_back(tree):
    publish(tree, "odom", "base", [1.0])
    assert x_of(tree.between("odom", "base")) == 1
    with pytest.raises(ExtrapolationError):
        tree.between("odom", "base", 10.5)


def test_old_transforms_are_forgotten_but_a_slow_link_keeps_two(tree):
    publish(tree, "odom", "base", [100.0])
    assert tree.oldest_stamp("odom", "base") == 12
    assert x_of(tree.between("odom", "base", 99.0)) == 99


def test_frames_that_are_not_connected_are_listed(tree):
    assert not tree.has("map", "base")
    with pytest.raises(SensorError, match="The frames are: base, camera, odom"):
        tree.between("map", "base")
