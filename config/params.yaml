# An example of settings for a benchmark or a lone node. Copy it, and give it to
#   ros2 launch vln_tta_ros sim.launch.xml config:=FILE
#   ros2 run vln_tta_ros navigator --ros-args --params-file FILE
#   vln-tta eval --config FILE
# docs/settings.md lists the nodes' settings, and docs/adaptation.md those of the methods.
/**:
  ros__parameters:
    policy: demo              # or a folder, indoor-v2 or r2r-captions
    adapt: eam                # none, auto, or methods joined by +
    # eam:
    #   learning_rate: 1.0e-4
