import pytest

from ingest.tables import read_table


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return read_content
