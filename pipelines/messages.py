"""The sensors that send messages."""

import dagster as dg

from ebbwatch.live.notifications.delivery import deliver, trouble_in
from ebbwatch.live.notifications.digest import announce_digest
from ebbwatch.live.notifications.failures import announce_stopped_run
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.records import records_of


def message_sensors(project: Project) -> list[dg.SensorDefinition]:
    @dg.sensor(minimum_interval_seconds=300, default_status=dg.DefaultSensorStatus.RUNNING)
    def webhook_retry() -> dg.SkipReason:
        """Sends the monthly digest when it is due, and any message that a receiver has not taken."""
        announce_digest(project)
        deliveries = deliver(records_of(project), patient=False)
        return dg.SkipReason(trouble_in(deliveries) or "No message is waiting.")

    @dg.run_failure_sensor(default_status=dg.DefaultSensorStatus.RUNNING)
    def run_crashed(context: dg.RunFailureSensorContext) -> None:
        """Announces a run that died. A step that fails announces that itself."""
        if not context.get_step_failure_events():
            announce_stopped_run(project, context.dagster_run.job_name, context.dagster_run.run_id)

    return [webhook_retry, run_crashed]
