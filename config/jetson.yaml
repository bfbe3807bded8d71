# For 8 GB that CPU and GPU share, as on a Jetson Orin Nano. It has not been run on one.
# Add these lines to your copy of robot.yaml. See docs/camera.md.
/**:
  ros__parameters:
    device: cuda
    light: true           # one trunk for both branches, and small gradients
    approximate: true     # the ViT in half precision
    gpu_share: 0.3        # the adapter runs out of memory before the navigator does
    publish_every: 5      # spares the flash memory
    eam:
      micro_batch: 2
