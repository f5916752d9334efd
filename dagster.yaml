# For `dagster dev` in a clone. `ebbwatch ui` writes its own, in the project's .ebbwatch folder.
telemetry:
  enabled: false
nux:
  enabled: false
run_coordinator:
  module: dagster.core.run_coordinator
  class: DefaultRunCoordinator
storage:
  sqlite:
    base_dir: ebbwatch-examples/.ebbwatch/dagster
