# Makes the demo policy, vln_tta_ros/policies/demo. The keys are explained in train_r2r.yaml.
#   ./run train --config config/train_demo.yaml --out DIR
dataset: house
held_out: 8
instruction_word_count: 4
seed: 0
limits:
  max_tokens: 60
  max_steps: 15
network:
  width: 48
  heads: 2
  dropout: 0.1
  word_dropout: 0.02
imitation:
  epochs: 8
  batch_size: 32
  learning_rate: 0.003
  weight_decay: 0.05
  student_share: 0.25
  mirror: true
  averaging: 0.99
speaker:
  width: 48
  dropout: 0.1
speaking:
  epochs: 5
  batch_size: 32
  learning_rate: 0.004
  weight_decay: 0.05
  mirror: true
  averaging: 0.99
  rivals: 1
  contrast: 10.0
goals:
  width: 32
  dropout: 0.05
  word_dropout: 0.0
  nearer: 0.05
goal_training:
  epochs: 12
  batch_size: 32
  learning_rate: 0.004
  weight_decay: 0.05
  mirror: false
  averaging: 0.99
