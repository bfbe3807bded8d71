# Makes models/reverie-captions. The keys are explained in train_r2r.yaml.
#   ./run train --config config/train_reverie.yaml --data DIR --out DIR
dataset: reverie
held_out: 8
instruction_word_count: 4
caption_word_count: 100
seed: 0
limits:
  max_tokens: 60
  max_steps: 15
network:
  width: 64
  heads: 2
  dropout: 0.2
  word_dropout: 0.1
imitation:
  epochs: 10
  batch_size: 64
  learning_rate: 0.003
  weight_decay: 0.05
  student_share: 0.5
  mirror: true
  averaging: 0.99
speaker:
  width: 96
  dropout: 0.2
speaking:
  epochs: 6
  batch_size: 64
  learning_rate: 0.004
  weight_decay: 0.05
  mirror: true
  averaging: 0.99
  rivals: 0
  contrast: 10.0
