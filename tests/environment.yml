# The Python whose scripts the tests tune and which they hold the models and exports against, and
# the MPI that starts ranks on their hosts.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch=2.13.0=cpu_mkl_*  # The latest torchvision on conda-forge needs this one.
  - torchvision=0.28.0
  - transformers=5.17.0
  - accelerate=1.13.0
  - lightning=2.6.6
  - jsonargparse=4.37.0  # For LightningCLI. Later ones need a typeshed-client that conda-forge lacks.
  - docstring_parser=0.18.0
  - typeshed-client=2.4.0
  - hydra-core=1.3.7  # This and the next two are parsers in which flags are found.
  - absl-py=2.5.0
  - click=8.5.0
  - openmpi=5.0.11
