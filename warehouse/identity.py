"""Identifies a workspace across moves, and distinguishes it from its copies."""

import socket
import uuid
from pathlib import Path

from pydantic import BaseModel

from warehouse.files import atomic_write, hash_file
from warehouse.workspace import Workspace


class WorkspaceIdentity(BaseModel, frozen=True):
    """The id of a workspace, and the attributes that distinguish its copies."""

    workspace_id: str
    """Inherited by copies and restored workspaces."""
    file_stamp: tuple[int, int]
    """Inode and ctime of the id file, which a rename keeps and no copy can reproduce."""
    host: str
    root: Path

    def matches(self, other: WorkspaceIdentity) -> bool:
        """Return whether both are one workspace, possibly moved or restored in place."""
        return self.workspace_id == other.workspace_id and (
            self.file_stamp == other.file_stamp
            or (self.host, self.root) == (other.host, other.root)
        )


def get_identity(workspace: Workspace) -> WorkspaceIdentity:
    """Return the identity of a workspace that has a ledger, without writing to it."""
    id_path = _get_id_path(workspace)
    status = (id_path if id_path.exists() else workspace.ledger_path).stat()
    return WorkspaceIdentity(
        workspace_id=get_workspace_id(workspace),
        file_stamp=(status.st_ino, status.st_ctime_ns),
        host=socket.gethostname(),
        root=workspace.root,
    )


def get_workspace_id(workspace: Workspace) -> str:
    """Return the stored id, or the one to store before the ledger is next written.

    A ledger without an id is identified by its digest, so that backups made before and after its
    migration match.
    """
    if (id_path := _get_id_path(workspace)).exists():
        return id_path.read_text("utf-8").strip()
    return hash_file(workspace.ledger_path) if workspace.ledger_path.exists() else uuid.uuid4().hex


def store_workspace_id(workspace: Workspace, workspace_id: str) -> None:
    """Write `workspace_id` unless the workspace has an id."""
    if not (id_path := _get_id_path(workspace)).exists():
        with atomic_write(id_path) as temporary_path:
            temporary_path.write_text(f"{workspace_id}\n", "utf-8")


def _get_id_path(workspace: Workspace) -> Path:
    return workspace.ledger_path.with_name("workspace-id")
