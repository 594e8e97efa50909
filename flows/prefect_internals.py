"""Every use of Prefect's undocumented API. Review this module before raising Prefect's pin."""

from operator import attrgetter

from prefect.events.worker import EventsWorker
from prefect.server.api.server import create_app
from prefect.server.database import provide_database_interface
from sqlalchemy.schema import CreateIndex, CreateTable
from starlette.applications import Starlette


def create_server_app(*, is_ephemeral: bool) -> Starlette:
    """Return the server's ASGI application. An ephemeral one has no scheduler or other service."""
    return create_app(ephemeral=is_ephemeral, webserver_only=is_ephemeral, final=True)


async def create_schema() -> None:
    """Create the current tables directly, because replaying the migrations takes seconds."""
    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in filter(attrgetter("unique"), table.indexes):
                await connection.execute(CreateIndex(index, if_not_exists=True))


def flush_events(timeout: float) -> None:
    """Send the client's queued events, waiting up to `timeout` seconds."""
    EventsWorker.drain_all(timeout=timeout)
