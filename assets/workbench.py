"""What the steps of a run share, so that they read a study, its data and its records once."""

import dagster as dg

from ebbwatch.records.log import last_change
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.store import Store
from ebbwatch.workspace.stored_study import StoredStudy, records_of


class Workbench:
    """Holds one study at a time. On a cluster each step has its own."""

    def __init__(self) -> None:
        self._store: Store | None = None
        self._stored: StoredStudy | None = None
        self._as_of: object = None

    def store_of(self, project: Project, name: str) -> Store:
        if not self._store or self._store.study.name != name:
            self._store, self._stored = Store(project.cache, load_study(project, name)), None
        return self._store

    def stored(self, project: Project, store: Store) -> StoredStudy:
        """The study as it is at this moment. It is read again only if the store or the records have changed."""
        as_of = (store.writes, last_change(records_of(project)))
        if not self._stored or as_of != self._as_of:
            self._stored, self._as_of = StoredStudy(project, store.study, store), as_of
        return self._stored


WORKBENCH = dg.ResourceDefinition(lambda _: Workbench(), description="What the steps of a run have read so far.")
