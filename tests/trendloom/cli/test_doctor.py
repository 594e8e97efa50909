"""`doctor`."""

from tests.support.commands import call_main, run_command
from tests.support.workspaces import corrupt_database, hash_directory
from warehouse.ledger import lock_and_migrate
from warehouse.locks import is_workspace_locked


def parse_faults(result):
    """Return the detail of each fault in the output of `doctor`, by subject."""
    lines = [line.split(maxsplit=2) for line in result.stdout.splitlines() if line[0] != " "]
    faults = {subject: detail for level, subject, detail in lines if level == "fault"}
    assert result.returncode == bool(faults) and len(lines) > 5, result.stderr
    return faults


def test_doctor_modifies_no_file_and_reports_each_fault(two_shops):
    expected = hash_directory(two_shops.root)
    assert parse_faults(call_main(two_shops, "doctor")) == {}
    assert hash_directory(two_shops.root) == expected

    photo = min(two_shops.photo_directory.rglob("*.jpg"))
    photo.write_bytes(photo.read_bytes()[:500])
    two_shops.model_directory.mkdir(exist_ok=True)
    (two_shops.model_directory / "encoder.onnx").write_bytes(b"damaged")
    corrupt_database(two_shops.inference_cache_path)
    faults = parse_faults(call_main(two_shops, "doctor", "--deep"))
    assert faults.keys() == {"Models", "Cache", "Photos"}
    assert photo.stem in faults["Photos"] and "encoder.onnx" in faults["Models"]


def test_doctor_reports_every_corrupt_fitted_model(two_shops):
    two_shops.model_directory.mkdir(exist_ok=True)
    paths = [
        two_shops.model_directory / "twins.npz",
        two_shops.cache_directory / "popularity-from-photo.npz",
    ]
    for path in paths:
        path.write_bytes(b"PK")
    assert ", ".join(map(str, paths)) in parse_faults(call_main(two_shops, "doctor"))["Models"]


def test_doctor_reports_missing_user_data_without_creating_it(two_shops):
    two_shops.user_data_path.unlink()
    assert list(parse_faults(call_main(two_shops, "doctor"))) == ["Entries"]
    assert not two_shops.user_data_path.exists()


def test_doctor_warns_about_a_held_lock_and_still_checks_the_settings(two_shops):
    assert not is_workspace_locked(two_shops)
    with lock_and_migrate(two_shops):
        two_shops.settings_path.write_text("vertical = 1")
        result = run_command(two_shops, "doctor")
        assert is_workspace_locked(two_shops) and "Another run" in result.stdout
    assert list(parse_faults(result)) == ["Settings"]
