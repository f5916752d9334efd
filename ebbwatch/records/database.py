"""Opening a project's records: SQLite in its folder, or the cluster's PostgreSQL."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from ebbwatch.errors import DataError
from ebbwatch.files import file_digest, lock
from ebbwatch.records import schema
from ebbwatch.records.connections import connect, in_memory, new_file, url_of
from ebbwatch.records.copies import copies_in, copy_whole, keep_copy
from ebbwatch.records.migrations import format_of, migrate, migrated_copy

_log = logging.getLogger("ebbwatch")


@dataclass(frozen=True)
class Records:
    """The records in `file`, or on a `server` once they have moved there. `cache` is the project's .ebbwatch."""

    file: Path
    cache: Path
    server: sa.URL | None = field(default=None, repr=False)

    @property
    def backups(self) -> Path:
        return self.file.parent / "backups"

    def lock(self, name: str) -> FileLock:
        return lock(self.cache, name)

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        """The records as they stand, in today's format. Nothing is created, migrated or changed."""
        with self._failing_plainly(), self._readable() as records:
            yield records

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """One transaction, with no other writer from its first read to its commit. If it adds rows, a copy is kept."""
        with self._failing_plainly(), self.lock("records"), self._writable() as records:
            # An update that changes nothing takes the write lock in both databases.
            records.execute(schema.schema.update().values(serial=schema.schema.c.serial))
            before = records.info["serial"] = _last_serial(records)
            yield records
            if records.info["serial"] > before:
                records.execute(schema.schema.update().values(serial=records.info["serial"]))
                records.commit()
                self._keep_copy(records)

    def _readable(self) -> sa.Connection:
        url, version = self._locate()
        if url is None:
            return _empty().connect()
        return connect(url) if version == schema.VERSION else self._migrated_copy(url).connect()

    def _writable(self) -> sa.Connection:
        url, version = self._locate()
        if url is None:
            with new_file(self.file) as records:
                schema.metadata.create_all(records)
                records.execute(schema.schema.insert(), {"version": schema.VERSION, "serial": 0})
        elif version < schema.VERSION:
            self._migrate(url)
        if self.server and url != self.server:
            self._move_to(self.server)
        return connect(self.server or url_of(self.file))

    def _locate(self) -> tuple[sa.URL | None, int]:
        """Where the records are, and their format. Only a project that never had any is without them."""
        # Listed first: a copy that another process makes meanwhile must not make the records look old.
        copied = max(copies_in(self.backups), default=0)
        for url in filter(None, [self.server, url_of(self.file) if self.file.exists() else None]):
            with connect(url) as records:
                if not (version := format_of(records)):
                    continue
                if version > schema.VERSION:
                    raise DataError(
                        f"{self._place(url)} has format {version}, and this release reads up to {schema.VERSION}. "
                        "Upgrade ebbwatch."
                    )
                if (_last_serial(records) if version > 1 else 0) < copied:
                    raise DataError(
                        f"The records in {self._place(url)} lack rows that the project has had. If it ran on a "
                        f"cluster, put its cluster.toml back. {self._how_to_restore()}"
                    )
                return url, version
        if self.file.exists() or copied or self._mark.exists():
            state = "empty" if self.file.exists() else "missing"
            raise DataError(
                f"The records in {self.file} are {state}, and a fresh ledger would forget the months that are spent. "
                + self._how_to_restore()
            )
        return None, schema.VERSION

    def _migrate(self, url: sa.URL) -> None:
        # The file that a cluster started from is brought along, since it holds the same secrets.
        left_behind = [url_of(self.file)] if url == self.server and self.file.exists() else []
        for each in [*left_behind, url]:
            with connect(each) as records:
                if (format_of(records) or schema.VERSION) < schema.VERSION:
                    migrate(records, self.backups)
        with connect(url) as records:
            self._keep_copy(records)

    def _migrated_copy(self, url: sa.URL) -> sa.Engine:
        return _migrated_copy(url, object() if url == self.server else file_digest(self.file))

    def _move_to(self, server: sa.URL) -> None:
        """A cluster's database starts from the project's own records, so that none is forgotten."""
        with connect(url_of(self.file)) as source, connect(server) as target:
            copy_whole(source, target)
            target.commit()

    def _keep_copy(self, records: sa.Connection) -> None:
        try:
            self._mark.touch()
            keep_copy(records, self.backups)
        except (sa.exc.DBAPIError, json.JSONDecodeError, OSError) as error:
            cause = getattr(error, "orig", error)
            _log.warning("The records are written, but no copy could be kept in %s: %s.", self.backups, cause)

    @property
    def _mark(self) -> Path:
        """Lies outside the records' folder, to tell of them if that is lost."""
        return self.cache / "had-records"

    def _place(self, url: sa.URL | None) -> str:
        return "the database in cluster.toml" if url and url == self.server else str(self.file)

    def _how_to_restore(self) -> str:
        copies = list(copies_in(self.backups).values()) or sorted(self.backups.glob("format-*.db"))
        source = copies[-1] if copies else "your own backup"
        on_cluster = ", and name an empty database in cluster.toml" if self.server else ""
        return f"To restore a backup, copy {source} to {self.file}{on_cluster}."

    @contextmanager
    def _failing_plainly(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, json.JSONDecodeError) as error:
            cause = error.orig if isinstance(error, sa.exc.DBAPIError) else "a row is damaged"
            raise DataError(
                f"The records in {self._place(self.server)} cannot be used: {cause}. Nothing in them was changed. "
                f"Free some space if the disk is full; restore a backup if they are damaged. {self._how_to_restore()}"
            ) from None


def _last_serial(records: sa.Connection) -> int:
    return records.execute(sa.select(schema.schema.c.serial)).scalar_one()


@cache
def _empty() -> sa.Engine:
    engine = in_memory()
    schema.metadata.create_all(engine)
    return engine


@lru_cache(maxsize=1)
def _migrated_copy(url: sa.URL, _contents: object) -> sa.Engine:
    with connect(url) as records:
        return migrated_copy(records)
