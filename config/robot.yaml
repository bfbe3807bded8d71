# The settings of a robot, for robot.launch.xml. vln-tta init writes such a file. To check one:
#   vln-tta doctor --config FILE
# docs/settings.md lists all other settings. Add any of them here.
/**:
  ros__parameters:
    # Look at each of these.
    building: building              # names the remembered places; give each floor its own
    camera: equirectangular         # or forward, for one ordinary camera; dual_fisheye; ring; spin
    camera_topic: camera/image_raw  # an Image or a CompressedImage; for a ring, with commas between
    scan_topic: scan                # a LaserScan, a PointCloud2 or an OccupancyGrid
    robot_radius: 0.22              # metres, as in Nav2's costmap; or set footprint
    base_frame: base_link
    dock_id: home_dock              # what "dock" asks Nav2's docking server for
    approval: false                 # true waits for an operator before each waypoint

    # These suit most robots. The launch file applies them to a config that leaves them out, too.
    policy: indoor-v2               # or a folder; or none, which follows no described routes
    adapt: auto
    look_timeout: 120.0             # a camera that must be turned is slow
    publish_every: 25               # this and the next spare the flash memory
    commit_every: 200
