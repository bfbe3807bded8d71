# Makes models/indoor. The data root needs floors/, from 'data derive --dataset floors':
#   ./run train --config config/train_indoor.yaml --data DIR --out DIR
# config/train_r2r.yaml explains the keys that have no comment here.
dataset: r2r
held_out: 8
seed: 0
limits:
  max_tokens: 80
  max_steps: 24
mix:
  start_from: r2r-captions  # its weights, its speaker's and its vocabulary
  floor_share: 0.8          # of the drivable tasks, on a roadmap or on laser places
  camera_share: 0.15        # with words as the camera's encoder gives them
  described_routes: 36000   # further routes, which that policy's speaker describes,
  described_in_epoch: 12000 # and how many of them an epoch of the policy draws
network:
  width: 64
  heads: 2
  dropout: 0.15
  word_dropout: 0.1
imitation:
  epochs: 10
  batch_size: 96
  learning_rate: 0.002
  weight_decay: 0.05
  student_share: 0.5
  mirror: true
  averaging: 0.995
speaker:
  width: 96
  dropout: 0.2
speaking:
  epochs: 10
  batch_size: 48
  learning_rate: 0.002
  weight_decay: 0.05
  mirror: true
  averaging: 0.995
  rivals: 1
  contrast: 10.0
goals:                      # the goal scorer's network. With these keys, one is trained
  width: 64
  dropout: 0.2
  word_dropout: 0.25
  nearer: 0.15              # nats that a place loses for each metre to it
goal_training:
  epochs: 2                 # after that it learns the training buildings by heart
  batch_size: 24
  learning_rate: 0.002
  weight_decay: 0.05
  mirror: false
  averaging: 0.998
