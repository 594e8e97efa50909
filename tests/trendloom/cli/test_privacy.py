"""Network and file system isolation of `demo`. tests/dashboard/test_pages.py covers every page."""

from tests.support.isolation import assert_isolated


def test_demo_contacts_no_other_host_and_leaves_no_files(demo, demo_run):
    assert_isolated(demo_run)
    assert [
        path for path in (demo[0].cache_directory / "prefect").rglob("*") if path.is_file()
    ] == []
