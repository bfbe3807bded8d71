"""One pinhole camera, which sees the building as the robot drives."""

from vln_tta_ros.pilot.cameras.spin import SpinCamera


class ForwardCamera(SpinCamera):
    """One pinhole camera. The robot turns for a panorama only when a described route needs one."""

    glances = True
