# For Dagster's own commands, run in a clone. `ebbwatch ui` does not read this file: it writes its own settings,
# in the project's .ebbwatch folder.
telemetry:
  enabled: false
nux:
  enabled: false
run_coordinator:
  module: dagster.core.run_coordinator
  class: DefaultRunCoordinator
storage:
  sqlite:
    base_dir: .ebbwatch/dagster
