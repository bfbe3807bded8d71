# Makes models/r2r-captions:
#   ./run train --config config/train_r2r.yaml --data DIR --out DIR
dataset: r2r
held_out: 8                 # training buildings set aside; they alone pick the epoch
instruction_word_count: 4   # a word gets an id after this many uses in instructions,
caption_word_count: 100     # or this many in captions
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
  learning_rate: 0.003      # AdamW's peak, on a cosine schedule
  weight_decay: 0.05
  student_share: 0.5        # batches that follow the policy's own samples, not the teacher
  mirror: true              # half of the batches swap left and right
  averaging: 0.99           # the weights that are kept are a running mean with this decay
speaker:                    # the speaker's network, which recall and hindsight need
  width: 96
  dropout: 0.2
speaking:                   # its training; the first six keys are as under imitation
  epochs: 12
  batch_size: 64
  learning_rate: 0.004
  weight_decay: 0.05
  mirror: true
  averaging: 0.99
  rivals: 1                 # wrong routes for each instruction,
  contrast: 10.0            # and the weight of telling the right one from them
