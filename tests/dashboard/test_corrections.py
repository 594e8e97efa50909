"""Every kind of correction, and every step of a tracker, is undone in the browser."""

from queue import SimpleQueue

from playwright.sync_api import expect

from dashboard import runs
from rank.planning.shortlist import read_shortlist, set_shortlisted
from rank.styles.corrections import correct_garment, load_corrections, rename_style
from rank.styles.merges import merge_style
from rank.styles.preview import publish_preview
from tests.dashboard.browser import (
    click_element,
    expect_render,
    load_url,
    open_dashboard,
    open_page,
    submit_text,
)
from tests.support.fixtures import save_catalog, save_photo
from tests.support.workspaces import query_published
from warehouse.ledger import lock_and_migrate
from warehouse.publication import open_publication
from warehouse.user_data import open_user_data, read_user_data

NAME = "<b>Brights</b>"


def load_user_data(workspace):
    with read_user_data(workspace) as user_data:
        shortlist = read_shortlist(user_data).to_pylist()
    return load_corrections(workspace), shortlist


def start_tracking(page, name):
    click_element(page, "Track this")
    page.get_by_label("Name").fill(name)
    click_element(page, "Start tracking")
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()


def check_trackers(page, design_path):
    """Track a search, a product and a design. No analysis runs, so the members are found live."""
    open_page(page, "Products")
    submit_text(page, "Search by words", "green")
    start_tracking(page, NAME)
    members = page.get_by_role("region", name="Its products").get_by_role("article")
    expect(members.first).to_be_visible()
    member_count = members.count()
    click_element(page, members.get_by_role("button", name="Reject"))
    expect(members).not_to_have_count(member_count)
    for button in ("Undo the last answer", "Remove this tracker", f"Restore {NAME}"):
        click_element(page, button)
    expect(members).to_have_count(member_count)
    click_element(page, members.get_by_role("link"))
    start_tracking(page, "Product")
    expect(members).to_have_count(10)
    open_page(page, "Design check")
    with expect_render(page):
        page.locator("input[type=file]").set_input_files(design_path)
    start_tracking(page, "Design")
    expect(members).to_have_count(10)


def test_analysis_requested_during_a_run_starts_after_it(workspace, monkeypatch):
    commands = SimpleQueue()
    monkeypatch.setattr(runs, "start_run", lambda _, command: commands.put(command))
    with lock_and_migrate(workspace):
        runs.request_analysis(workspace)
        assert commands.empty()
    assert commands.get(timeout=60) == "analyse"


def test_every_correction_is_found_and_undone(run, workspace, tmp_path):
    run(save_catalog(tmp_path / "range.csv", {"red tee": 12, "green tee": 10}))
    red, green = (
        row[0]
        for row in query_published(workspace, "SELECT style_id FROM styles ORDER BY size DESC")
    )
    # Both are red, because the trackers must find every green tee.
    excluded, relabelled = query_published(
        workspace,
        f"SELECT garment_key, garment_id, photo_id FROM garments WHERE style_id = {red} LIMIT 2",
    )
    set_shortlisted(workspace, True, style_id=green)
    expected = load_user_data(workspace)
    with open_publication(workspace) as publication:
        merge_style(workspace, publication, green, into=red)
    rename_style(workspace, red, NAME)
    correct_garment(workspace, excluded[0], is_excluded=True)
    correct_garment(workspace, relabelled[0], colour="pink")
    correct_garment(workspace, "removed/top/1", category="dress")
    with open_user_data(workspace) as user_data:
        user_data.connection.execute(
            "INSERT INTO uploaded_looks SELECT ?, 1, unnest(['top', 'skirt']), [0, 0, 1, 1]",
            [excluded[2]],
        )
    publish_preview(workspace)

    # The lock stands for a long run, which every analysis has to wait for.
    with lock_and_migrate(workspace), open_dashboard(workspace, f"/style?id={green}") as page:
        expect(page.get_by_role("button", name="✓ Shortlisted")).to_be_visible()
        expect(page.get_by_text(f"Green t-shirts, merged into {NAME}")).to_be_visible()
        load_url(page, f"/garment?id={relabelled[1]}")
        page.get_by_text("Exclude or relabel").click()
        click_element(page, "Withdraw the correction")
        expect(page.get_by_role("combobox", name="Colour")).to_have_value("As seen")

        open_page(page, "Your corrections")
        for text in ("Left out of all styles", "No longer in any source", "Skirt, top"):
            expect(page.get_by_text(text)).to_be_visible()
        for button in ("Undo the merge of Green t-shirts", f"Undo the name {NAME}", "Remove"):
            click_element(page, button)
        for _ in range(2):
            click_element(page, "Withdraw")
        open_page(page, "Styles")
        expect(page.get_by_role("link", name="Green t-shirts", exact=True).first).to_be_visible()
        expect(page.get_by_text("Figures that depend on them are being updated")).to_be_visible()
        check_trackers(page, save_photo(tmp_path, "green tee", seed=99))
    assert load_user_data(workspace) == expected
