# Every setting of the navigator, the adapter and EAM, at its default; docs/adaptation.md has the
# other methods'. Copy it, and give it to
#   ros2 launch vln_tta_ros sim.launch.xml config:=FILE
#   ros2 run vln_tta_ros navigator --ros-args --params-file FILE
#   vln-tta eval --config FILE
/**:
  ros__parameters:
    # Both nodes. They must agree on policy, adapt and state_dir.
    policy: ""                # a folder, indoor or r2r-captions; empty means the demo policy
    adapt: eam                # none, auto, or methods joined by +; see docs/adaptation.md
    state_dir: ""             # journal, weights and places; empty means $ROS_HOME/vln_tta
    light: false              # adapt only the last cross layer and the heads; see docs/adaptation.md
    device: auto              # auto, cpu or cuda
    threads: 1                # CPU threads for torch
    seed: 0                   # for the method's random choices

    # The navigator.
    robot_name: ""            # opens each episode id; empty means the namespace, or "robot"
    encoder: ""               # siglip, blip or a plug-in; empty means the policy's default;
                              # none, if the body sends view features; see docs/camera.md
    encoder_weights: ""       # a folder or a hub name; empty means the encoder's default
    encoder_phrases: ""       # a text file of phrases to add to the caption bank
    encoder_precision: auto   # SigLIP in int8 on a CPU and in half on a GPU; or float32
    policy_precision: float32 # auto runs large policies in int8 on a CPU, and in half on a GPU
    approximate: false        # a quicker ViT, whose features are not quite the exact ones
    autostart: true           # false leaves configure and activate to a lifecycle manager
    look_timeout: 10.0        # seconds for a body to appear, and for its first observation
    move_timeout: 300.0       # seconds for the body to answer a waypoint
    sort_requests: true       # tell stops, questions and names from routes; false follows any text
    least_confidence: 0.0     # below this, it offers its choices and does not move
    journal_cap_mb: 2000.0    # past this, the oldest episodes that nothing needs are dropped
    lockstep: false           # wait for the adapter after each episode, as benchmarks do
    benchmark: false          # follow every text to its end, and refuse or ask nothing
    adapter_timeout: 120.0    # in lockstep, seconds for the adapter to appear
    ring_headings: 0          # without a body, choose among this many headings; 0 is off
    ring_distance: 2.0        # metres to that unchecked waypoint
    base_frame: base_link     # its frame

    # The adapter.
    commit_every: 20          # episodes between commits; after a crash the rest are redone
    publish_every: 1          # updates between writes of the weights; a commit writes them too
    study_share: 0.5          # the share of the idle time that it may spend on study; 0 is off
    gpu_share: 1.0            # the share of the GPU's memory that it may take

    eam:
      learning_rate: 1.0e-5   # Adam's
      entropy_threshold: 0.4  # the paper's a: confident below an entropy of a ln(actions)
      buffer_size: 32         # the paper's M: episodes in the reservoir
      batch_size: 8           # the paper's K: episodes in an update
      robots: 1               # new episodes in an update: one from each robot
      horizon: 0              # the reservoir's mean age in episodes; 0 weighs all ages alike
      frozen_branch: true     # false acts and learns with the adapting branch alone
      actions: 0              # the paper's C; 0 counts each step's valid actions
      store_first: false      # store new episodes before the draw, as Algorithm 3 does
      full_replay: false      # replay K - 1 episodes, however many robots add new ones
      soft_labels: false      # learn the combined probabilities, and not the best action
      summed_loss: false      # sum the steps' losses, in place of their mean
      micro_batch: 0          # episodes in memory at once, for the same gradient; 0 means all
