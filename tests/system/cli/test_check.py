import subprocess

from tests.support.servers import HANDRAIL, clean_environment


def test_it_makes_no_data_folder_and_prints_in_any_locale(tmp_path):
    env = clean_environment(HANDRAIL_DATA=str(tmp_path / "data"), PYTHONIOENCODING="ascii")
    text = '{"task": "Go", "sources": {"ref": "東京", "access": "denied"}}'.encode()
    result = subprocess.run([*HANDRAIL, "check", "-"], input=text, env=env, capture_output=True, check=False)
    assert (result.returncode, result.stderr, list(tmp_path.iterdir())) == (1, b"", [])
