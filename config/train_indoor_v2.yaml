# Makes models/indoor-v2. config/train_indoor.yaml explains the keys.
#   ./run train --config config/train_indoor_v2.yaml --data DIR --out DIR
dataset: r2r
held_out: 8
seed: 0
limits:
  max_tokens: 80
  max_steps: 24
mix:
  start_from: indoor        # its policy is half as wide, and is widened
  floor_share: 0.85
  camera_share: 0.15
  described_routes: 100000
  described_in_epoch: 26000
network:
  width: 128
  heads: 2
  dropout: 0.15
  word_dropout: 0.1
imitation:
  epochs: 10
  batch_size: 96
  learning_rate: 0.0012
  weight_decay: 0.05
  student_share: 0.4
  mirror: true
  averaging: 0.998
speaker:
  width: 96
  dropout: 0.2
speaking:
  epochs: 1
  learning_rate: 0.0        # keeps the speaker of indoor, as a wider one was no better
goals:
  width: 64
  dropout: 0.2
  word_dropout: 0.25
  nearer: 0.15
goal_training:
  epochs: 2
  batch_size: 24
  learning_rate: 0.002
  weight_decay: 0.05
  mirror: false
  averaging: 0.998
