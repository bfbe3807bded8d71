# For robot.launch.xml: every setting of the pilot and its watchdog, at its default. Copy it, and
# add any of the navigator's and the adapter's from params.yaml. Check it on the running robot with
#   vln-tta doctor --config FILE
/**:
  ros__parameters:
    policy: indoor              # or a folder; demo, for the simulated robot in its generated house
    adapt: auto                 # study+eam+recall+guard; eam+guard for a policy without a speaker
    building: building          # names the remembered places; change it with the robot's map
    state_dir: ""               # empty means $ROS_HOME/vln_tta
    autostart: true             # false leaves configure and activate to a lifecycle manager

    camera: equirectangular     # or dual_fisheye; ring, of pinholes; spin, one pinhole that turns
    camera_topic: camera/image_raw  # Image or CompressedImage; for a ring, with commas between
    camera_info_topic: ""       # for pinholes; empty means camera_info, beside each camera_topic
    camera_yaw: 0.0             # degrees to the left that a 360 picture's centre, or left lens, looks
    fisheye_field: 190.0        # degrees across each circle of a dual fisheye
    mask: ""                    # an image that is black on the robot's body; one for each camera
    cv_bridge: false            # true decodes every raw encoding with cv_bridge
    panorama_width: 2048        # the most columns that go to the navigator
    jpeg_quality: 90            # 0 sends raw pixels
    settle: 0.2                 # seconds after a motion before a picture or a scan counts

    scan_topic: scan            # a LaserScan, a PointCloud2 or an OccupancyGrid
    cloud_topic: ""             # a depth camera's PointCloud2 beside it, so that table tops count
    costmap_topic: global_costmap/costmap  # vetoes waypoints, if it is published
    graph: ""                   # a surveyed connectivity file, in place of scan_topic
    use_roadmap: true           # with a map, places come from its roadmap; false leaves it to the laser
    map_topic: map              # the map, for the roadmap or to check a surveyed graph
    map_file: ""                # or a Nav2 map's YAML file
    keepout_topic: keepout_filter_mask  # a keep-out mask, if it is published
    keepout_file: ""            # or a mask's YAML file
    roadmap_file: ""            # your own GeoJSON graph of Nav2's route server, as the roadmap
    robot_radius: 0.22          # metres, as in Nav2's costmap
    footprint: ""               # or Nav2's polygon, in quotes: "[[0.3, 0.2], [0.3, -0.2], ...]"
    robot_height: 1.0           # metres above base_frame; a cloud's higher points are ignored
    most_waypoints: 6           # proposed at a place; up to two known neighbours come on top
    place_radius: 0.75          # metres within which a place is the same place

    map_frame: map              # without localisation, name the odom_frame here
    odom_frame: odom
    base_frame: base_link
    tf_topic: tf                # and tf_static; /tf for a robot in a namespace with a global tree
    odometry_topic: ""          # poses come from this Odometry; empty means from TF

    goal_topic: ""              # goals go here as PoseStamped, and not to Nav2; empty is off
    goal_tolerance: 0.3         # with goal_topic: metres, and radians
    arrival_tolerance: 0.5      # metres; farther from a waypoint, Nav2's success is no arrival
    behavior_tree: ""           # a file on Nav2's computer, or no_recoveries; empty is Nav2's own
    dock_id: home_dock          # what "dock" asks Nav2's docking server for
    approval: false             # true waits for pilot/approve before each waypoint
    goal_timeout: 60.0          # seconds after which a goal counts as blocked
    sensor_timeout: 2.0         # seconds for which a camera, the laser or the pose may be silent
    navigator_timeout: 2.0      # seconds without the navigator's heartbeat
    heartbeat_timeout: 0.5      # the watchdog's: seconds without the pilot's heartbeat
    map_jump: 0.5               # metres; a larger jump of the map frame cancels the goal
    most_moves: 40              # in an episode: goals,
    most_metres: 100.0          # metres driven,
    most_seconds: 1800.0        # and seconds

    # The console; see docs/console.md.
    console_host: 127.0.0.1     # 0.0.0.0 admits phones, with a token
    console_port: 8080
    console_names: ""           # further host names that browsers may use, with commas
    console_certificate: ""     # a PEM file, which turns TLS on
    console_key: ""             # its private key, if that is in another file
